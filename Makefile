PYTHON ?= python3
BIN := .venv/bin

.PHONY: run install install-dev test lint bench chaos requirements

run: install
	exec $(BIN)/triage-gym serve $(ARGS)

install: .venv/.installed
install-dev: .venv/.installed-dev

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed. Name one with PYTHON=python3.12.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	touch $@

test: install-dev
	$(BIN)/pytest $(ARGS)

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
