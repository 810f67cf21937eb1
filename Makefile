PYTHON ?= python3
BIN := .venv/bin
# A file's tests stay on one worker, since they share its fixtures.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: run install install-dev test test-slow test-all test-integrations lint bench chaos requirements

run: install
	exec $(BIN)/triage-gym serve $(ARGS)

install: .venv/.installed
install-dev: .venv/.installed-dev

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one with PYTHON=python3.12.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt client/pyproject.toml
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable client
	touch $@

test: install-dev
	$(PYTEST) -m 'not slow' $(ARGS)

test-slow: install-dev
	$(PYTEST) -m slow $(ARGS)

test-all: install-dev
	$(PYTEST) $(ARGS)

# Venvs of their own: these tools are large, and disagree on the versions of openenv and openai.
# They are inside .venv, as `openenv validate` refuses a source tree with links anywhere else.
HEAVY := .venv/integrations
$(HEAVY)/.installed: tests_integrations/requirements.txt pyproject.toml client/pyproject.toml
	test -x $(HEAVY)/bin/pip || $(PYTHON) -m venv $(HEAVY)
	$(HEAVY)/bin/pip install --quiet $$(grep '^torch==' $<)
	$(HEAVY)/bin/pip install --quiet --requirement $< --editable . --editable client
	touch $@

# Inspect finds `triage_gym/triage` only in an install that is not editable.
INSPECT := .venv/inspect
$(INSPECT)/.installed: tests_integrations/requirements-inspect.txt $(shell find client -name '*.py' -o -name '*.toml')
	test -x $(INSPECT)/bin/pip || $(PYTHON) -m venv $(INSPECT)
	$(INSPECT)/bin/pip install --quiet --requirement $< ./client
	touch $@

test-integrations: $(HEAVY)/.installed $(INSPECT)/.installed
	$(HEAVY)/bin/mypy --python-executable $(INSPECT)/bin/python --cache-dir $(INSPECT)/mypy client/triage_gym
	$(HEAVY)/bin/pytest tests_integrations $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install-dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

chaos: install-dev
	$(BIN)/python -m benchmarks.chaos $(ARGS)

# Pins the dependencies of pyproject.toml again. Needs uv.
COMPILE := $(or $(UV),uv) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
requirements:
	$(COMPILE) pyproject.toml --output-file requirements.txt
	$(COMPILE) pyproject.toml --extra dev --constraints requirements.txt --output-file requirements-dev.txt
