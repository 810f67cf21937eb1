"""One real Postgres for the whole test run, and real servers on it."""

import secrets
import shutil
from contextlib import ExitStack

import httpx
import pytest

from harness.stack import ADMIN, Server, query, scratch_postgres

BROWSERS = ("chromium", "chromium-browser", "google-chrome")

Server.may_fork = True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames or item.path.parent.name == "release":
            item.add_marker("slow")


@pytest.fixture(scope="session")
def postgres():
    with scratch_postgres() as running:
        # No test cuts the machine's power, and syncing all its databases took half a minute.
        query(running.url, "ALTER SYSTEM SET fsync = off")
        query(running.url, "SELECT pg_reload_conf()")
        yield running


@pytest.fixture(scope="session")
def server(postgres):
    """Shared by most tests, which keep apart by session, run and dataset name."""
    with Server(postgres.migrated_database()) as running:
        yield running


@pytest.fixture
def start_server(postgres):
    """Starts a server of the test's own, on a new database unless one is given."""
    with ExitStack() as stack:

        def start(*flags, database=None, **env):
            database = database or postgres.migrated_database()
            return stack.enter_context(Server(database, *flags, **env))

        yield start


@pytest.fixture
def unique():
    """A name that no other test uses."""
    return f"t{secrets.token_hex(6)}"


def _client(server, headers):
    # There is no TLS here, and loading the certificates takes longer than most tests.
    return httpx.Client(base_url=server.url, headers=headers, timeout=60, verify=False)


@pytest.fixture
def http(server, unique):
    """A player, in a session of its own."""
    with _client(server, {"X-Session-Id": unique}) as client:
        yield client


@pytest.fixture
def admin(server, unique):
    """The admin, in the same session."""
    with _client(server, {"X-Session-Id": unique, **ADMIN}) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """For one module, since Playwright's event loop would get in the way of async tests."""
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, BROWSERS)), None)
    if found is None:
        pytest.skip(f"Browser tests were skipped: none of {', '.join(BROWSERS)} is on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()
