import secrets

import httpx
import pytest

from harness.model_server import ModelServer
from harness.stack import ADMIN
from tests.deciding.desk import upload_desk


@pytest.fixture(scope="module")
def desk(server):
    """The name of a dataset that no test changes."""
    name = f"t{secrets.token_hex(6)}"
    with httpx.Client(base_url=server.url, headers=ADMIN, timeout=60) as admin:
        upload_desk(admin, name)
    return name


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running
