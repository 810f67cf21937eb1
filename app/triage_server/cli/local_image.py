"""Runs a Triage Gym image for the length of an evaluation."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from triage_server.inputs.errors import Unavailable

_PORT = "7860"
_START_SECONDS = 90


def _docker(*arguments: str) -> str:
    try:
        result = subprocess.run(["docker", *arguments], capture_output=True, text=True)
    except FileNotFoundError:
        raise Unavailable("LOCAL_IMAGE_NAME is set, but docker is not installed.") from None
    if result.returncode:
        raise Unavailable(f"docker {arguments[0]} failed: {result.stderr.strip()}")
    return result.stdout.strip()


@contextmanager
def running_image(image: str) -> Iterator[str]:
    """Yield the URL of a container, which is removed afterwards, with its episodes."""
    container = _docker("run", "--detach", "--rm", "--publish", f"127.0.0.1::{_PORT}", "--", image)
    try:
        url = f"http://{_docker('port', container, _PORT).splitlines()[0]}"
        deadline = time.monotonic() + _START_SECONDS
        while not _is_ready(url):
            if time.monotonic() > deadline:
                raise Unavailable(f"{image} was not ready within {_START_SECONDS} seconds.")
            time.sleep(0.25)
        yield url
    finally:
        with suppress(Unavailable):
            _docker("stop", container)


def _is_ready(url: str) -> bool:
    try:
        return httpx.get(f"{url}/ready", trust_env=False).is_success
    except httpx.TransportError:
        return False
