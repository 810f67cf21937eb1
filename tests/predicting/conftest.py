import json
import secrets

import httpx
import pytest

from harness.model_server import ModelServer
from harness.stack import ADMIN
from tests.importing.exports import as_csv, upload
from tests.predicting.desk import HEADER, MAP, rows


@pytest.fixture(scope="session")
def new_desk():
    """Imports January, tested from its 21st on, and gives the dataset's name."""

    def imported(server, **options):
        name, january = f"t{secrets.token_hex(6)}", rows(240)
        with httpx.Client(base_url=server.url, headers=ADMIN, timeout=60) as admin:
            content = as_csv([HEADER, *january])
            upload(admin, name, content, map=MAP, test_from="2025-01-21", hold_out=35, **options)
        return name

    return imported


@pytest.fixture(scope="session")
def shipped(server, new_desk):
    """A run of `linear` on a redacted desk of the same name, and what its `eval` printed."""
    name = new_desk(server, redact=True)
    done = server.cli("eval", "--dataset", name, "--agent", "linear", "--run", name, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running
