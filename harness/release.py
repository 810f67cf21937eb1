"""The code of an earlier release, taken from the repository's history, to run beside today's."""

import configparser
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.stack import Server, scratch_dir

FIRST_RELEASE, LAST_RELEASE = "d054ccd", "988f341"
_REPOSITORY = Path(__file__).parent.parent


def is_in_history(commit: str) -> bool:
    found = subprocess.run(["git", "cat-file", "-e", commit], cwd=_REPOSITORY, capture_output=True)
    return found.returncode == 0


@contextmanager
def checked_out(commit: str) -> Iterator[Path]:
    with scratch_dir() as folder:
        archive = subprocess.check_output(["git", "archive", commit], cwd=_REPOSITORY)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        _list_its_environments(folder)
        yield folder


def _list_its_environments(tree: Path) -> None:
    """Found first on the path, this hides the entry points of today's package."""
    project = tomllib.loads((tree / "pyproject.toml").read_text())["project"]
    listed = configparser.ConfigParser()
    listed.read_dict(project.get("entry-points", {}))
    info = tree / "triage_gym-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: triage-gym\nVersion: 1\n")
    with (info / "entry_points.txt").open("w") as file:
        listed.write(file)


def server_from(tree: Path | str, database_url: str, *flags: str, **env: str) -> Server:
    """The released trees hold a package named `app`. Today's `app` is the source root."""
    root, package = Path(tree), "app"
    if (root / "app" / "triage_server").exists():
        root, package = root / "app", "triage_server"
    command = [sys.executable, "-P", "-m", f"{package}.cli"]
    return Server(database_url, *flags, command=command, PYTHONPATH=str(root), **env)
