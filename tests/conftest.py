"""One real Postgres for the whole test run, and real servers on it."""

import secrets
from contextlib import ExitStack

import httpx
import pytest

from harness.stack import ADMIN, Server, scratch_postgres


@pytest.fixture(scope="session")
def postgres():
    with scratch_postgres() as running:
        yield running


@pytest.fixture(scope="session")
def server(postgres):
    """Shared by most tests, which keep apart by session, run and dataset name."""
    with Server(postgres.new_database()) as running:
        yield running


@pytest.fixture
def start_server(postgres):
    """Starts a server of the test's own, on a new database unless one is given."""
    with ExitStack() as stack:

        def start(*flags, database=None, **env):
            return stack.enter_context(Server(database or postgres.new_database(), *flags, **env))

        yield start


@pytest.fixture
def unique():
    """A name that no other test uses."""
    return f"t{secrets.token_hex(6)}"


@pytest.fixture
def http(server, unique):
    """A player, in a session of its own."""
    headers = {"X-Session-Id": unique}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60) as client:
        yield client


@pytest.fixture
def admin(server, unique):
    """The admin, in the same session."""
    headers = {"X-Session-Id": unique, **ADMIN}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60) as client:
        yield client
