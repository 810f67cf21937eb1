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
    """The released trees hold a package named `app`. Today's `app` is the source root."""
    root, package = Path(tree), "app"
    if (root / "app" / "triage_server").exists():
        root, package = root / "app", "triage_server"
    command = [sys.executable, "-P", "-m", f"{package}.cli"]
    return Server(database_url, *flags, command=command, PYTHONPATH=str(root), **env)
