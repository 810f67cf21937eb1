"""The server with no DATABASE_URL."""

import json
import os
import shutil
import signal
import socket
import time

import asyncpg
import httpx
import pytest

from harness.stack import Server, free_port, query, scratch_dir
from triage_server.repositories.embedded.server import EmbeddedPostgres
from triage_server.runtime.settings import read_settings


@pytest.fixture
def data_dir():
    with scratch_dir() as folder:
        yield folder
        embedded(folder).stop()


def embedded(folder):
    return EmbeddedPostgres(folder, read_settings().cache_path)


def take_a_step(server):
    return httpx.post(f"{server.url}/api/v1/step", json={}).json()["observation"]["step_count"]


def kill_postgres_and_await_the_next(folder):
    """Until then `/ready` can pass on a backend that has yet to notice the kill."""
    killed = embedded(folder).postmaster()
    killed.kill()
    deadline = time.monotonic() + 120
    while embedded(folder).postmaster() in (None, killed):
        assert time.monotonic() < deadline, "The server did not start Postgres again."
        time.sleep(0.02)


@pytest.mark.slow
def test_an_episode_outlives_ctrl_c_and_kill_9_and_postgres_stops_with_the_server(data_dir):
    with Server(None, TRIAGE_DATA_DIR=str(data_dir)) as server:
        httpx.post(f"{server.url}/api/v1/reset", json={"task": "HARD"})
        assert take_a_step(server) == 1
        assert server.stop(signal.SIGINT) == 0
        assert embedded(data_dir).postmaster() is None

        server.start()
        assert take_a_step(server) == 2
        server.stop(signal.SIGKILL)
        server.start()

        kill_postgres_and_await_the_next(data_dir)
        server.wait_until_ready()
        assert take_a_step(server) == 3
        assert server.stop(signal.SIGTERM) == 0
    assert embedded(data_dir).postmaster() is None


def test_commands_share_a_postgres_that_asks_for_its_password_on_loopback(data_dir):
    idle = Server(None, TRIAGE_DATA_DIR=str(data_dir))
    assert json.loads(idle.cli("db", "migrate", "--json").stdout)["revision"]
    assert embedded(data_dir).postmaster() is None

    url = idle.cli("db", "url").stdout.strip()
    assert query(url, "SHOW listen_addresses") == [{"listen_addresses": "127.0.0.1"}]
    with pytest.raises(asyncpg.InvalidPasswordError):
        query(url.replace("triage:", "triage:x", 1), "SELECT 1")
    assert (data_dir / "postgres.password").stat().st_mode & 0o777 == 0o600

    with idle as server:
        count = "SELECT count(*) FROM analytics.tickets WHERE environment = 'it-triage'"
        assert (
            server.cli("db", "shell", "-Atc", f"{count} AND dataset = 'builtin'").stdout == "15\n"
        )
        assert "is using the database" in server.cli("db", "stop").stderr
        assert httpx.get(f"{server.url}/ready").is_success


def test_a_private_data_folder_stays_private(tmp_path):
    tmp_path.chmod(0o700)
    result = Server(None, TRIAGE_DATA_DIR=str(tmp_path / "data")).cli("db", "migrate")
    assert (result.returncode, tmp_path.stat().st_mode & 0o777) == (0, 0o700)
    home = tmp_path / "data" / "postgres"
    assert home.is_symlink() == (os.geteuid() == 0)
    shutil.rmtree(home.resolve())


def test_offline_the_error_says_to_set_database_url(data_dir):
    nobody_there = f"http://127.0.0.1:{free_port()}"
    proxies = dict.fromkeys(("HTTPS_PROXY", "https_proxy"), nobody_there) | {
        "NO_PROXY": "",
        "no_proxy": "",
    }
    folders = {"TRIAGE_DATA_DIR": str(data_dir), "TRIAGE_CACHE_DIR": str(data_dir / "cache")}
    result = Server(None, **folders, **proxies).cli("db", "migrate")
    assert (result.returncode, "set DATABASE_URL" in result.stderr) == (1, True)
    assert "Traceback" not in result.stderr


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = Server(None).cli("serve", "--port", port)
    assert f"Can't listen on 127.0.0.1:{port}" in result.stderr
