"""The fixtures of tests/, for tools that are too large to install for every test run."""

import os
import sys
from pathlib import Path

import pytest

from harness.model_server import ModelServer
from tests.conftest import admin, http, postgres, server, start_server, unique

__all__ = ["admin", "http", "postgres", "server", "start_server", "unique"]

os.environ |= {
    "DO_NOT_TRACK": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "WANDB_MODE": "disabled",
    # The tools' commands. Without uv among them, verifiers would install one for the whole user.
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running
