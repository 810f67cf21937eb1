"""The code of an earlier release, taken from the repository's history, to run beside today's."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.stack import Server, scratch_dir

RELEASE = "d054ccd"
_REPOSITORY = Path(__file__).parent.parent


def is_in_history(commit: str = RELEASE) -> bool:
    found = subprocess.run(["git", "cat-file", "-e", commit], cwd=_REPOSITORY, capture_output=True)
    return found.returncode == 0


@contextmanager
def checked_out(commit: str = RELEASE) -> Iterator[Path]:
    with scratch_dir() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=_REPOSITORY)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield folder


def server_from(tree: Path | str, database_url: str, *flags: str, **env: str) -> Server:
    """`-P` keeps the working folder, which holds today's `app`, off the module path."""
    command = [sys.executable, "-P", "-m", "app.cli"]
    return Server(database_url, *flags, command=command, PYTHONPATH=str(tree), **env)
