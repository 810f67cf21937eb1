"""`triage-gym new --tools` writes a small world that passes, and whose faults the audit names."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from harness.stack import COMMAND, variables
from tests.acceptance.test_other_peoples_environments import install
from triage_server.cli.environments import new

pytestmark = pytest.mark.slow


@pytest.fixture
def world(tmp_path):
    assert CliRunner().invoke(new, [str(tmp_path / "lending"), "--tools"]).exit_code == 0
    install(tmp_path / "lending", tmp_path / "site")
    return tmp_path


def run(world, *command):
    env = variables(PYTHONPATH=os.fspath(world / "site"))
    return subprocess.run(command, cwd=world / "lending", env=env, capture_output=True, text=True)


def test_it_is_short_and_passes_its_tests_and_the_linter(world):
    assert len((world / "site/lending_env/environment.py").read_text().splitlines()) < 150
    for command in (("pytest", "-q"), ("ruff", "check"), ("ruff", "format", "--check")):
        result = run(world, sys.executable, "-m", *command)
        assert result.returncode == 0, result.stdout


@pytest.mark.parametrize(
    ("old", "changed", "said"),
    [
        ('"fine", 0))', '"fine", -1))', "fine, level 1, seed 42: it can't be won"),
        ("    member: str\n", '    counts_as = "nothing"\n    member: str\n', "can't be won"),
        ('    case.goals.append(loan_has(loan.id, "fine", 0))\n', "", "leaving out change_loan"),
    ],
)
def test_the_audit_says_what_is_wrong_in_plain_words(world, old, changed, said):
    source = world / "site/lending_env/environment.py"
    source.write_text(source.read_text().replace(old, changed))
    result = run(world, *COMMAND, "audit", "--env", "lending", "--quick")
    assert result.returncode == 1 and said in result.stdout
