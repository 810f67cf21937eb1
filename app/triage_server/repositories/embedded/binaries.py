"""Fetches conda-forge's Postgres into the cache, once."""

import fcntl
import logging
import subprocess
import sys
from pathlib import Path

from triage_server.inputs.errors import Unavailable

logger = logging.getLogger(__name__)

POSTGRES_MAJOR = 18


def postgres_bin(cache: Path) -> Path:
    """The folder that holds `postgres`, `psql` and `pg_dump`."""
    try:
        return conda_bin(cache, "postgresql", POSTGRES_MAJOR)
    except Unavailable as error:
        raise Unavailable(
            f"{error} `db shell`, `db backup` and `db restore` need its programs. "
            "For all else, set DATABASE_URL to a Postgres of your own."
        ) from None


def conda_bin(cache: Path, package: str, major: int) -> Path:
    prefix = cache / f"{package}-{major}"
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    make_public_dir(cache)
    with (cache / "download.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not complete.exists():
            logger.info("Downloading %s %s into %s, once.", package, major, cache)
            # In a process of its own, so that its memory and threads don't stay with the server.
            fetch = [sys.executable, "-P", __file__, str(prefix), str(cache / "packages")]
            fetch.append(f"{package} {major}.*")
            result = subprocess.run(fetch, capture_output=True, text=True, umask=0o022)
            if result.returncode:
                cause = result.stderr.strip().rpartition("\n")[2]
                raise Unavailable(
                    f"{package} {major} could not be downloaded from conda-forge ({cause})."
                )
            complete.touch()
    return prefix / "bin"


def make_public_dir(path: Path) -> None:
    """Create a folder that the Postgres user can pass through. Existing ones stay as they are."""
    for folder in (*reversed(path.parents), path):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)


async def _download(prefix: Path, packages: Path, wanted: str) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"],
        [wanted],
        gateway=Gateway(cache_dir=packages / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=packages, show_progress=False)


if __name__ == "__main__":
    import asyncio
    import os

    try:
        asyncio.run(_download(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]))
    except Exception as error:
        sys.exit(" ".join(str(error).split()))
    # The downloader's threads can crash an interpreter that is shutting down.
    os._exit(0)
