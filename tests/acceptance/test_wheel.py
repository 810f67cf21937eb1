"""The built wheel, as somebody with no checkout has it."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from harness.stack import Server

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=Path(__file__).parents[2], check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def from_the_wheel(site, database, *path):
    run_it = f"import triage_server.cli.main as m; assert {str(site)!r} in m.__file__; m.main()"
    path = os.pathsep.join(map(str, (*path, site)))
    return Server(database, command=[sys.executable, "-P", "-c", run_it], PYTHONPATH=path)


def test_it_installs_only_packages_of_its_own_name(site):
    installed = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert installed == {"triage_server", "triage_gym_sdk"}


def test_it_serves_from_outside_the_checkout(site, postgres):
    with from_the_wheel(site, postgres.new_database()) as server:
        reset = httpx.post(f"{server.url}/reset", json={"seed": 42})
        assert reset.json()["ticket_id"] == "TKT-001"
        assert httpx.get(f"{server.url}/swagger-assets/swagger-ui.css").is_success


@pytest.mark.parametrize("is_on_the_path", [True, False])
def test_a_users_own_package_named_app_is_an_agent(
    site, server, tmp_path, monkeypatch, is_on_the_path
):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").touch()
    (tmp_path / "app/bot.py").write_text("def answer(seen): return {'priority': 'HIGH'}")
    monkeypatch.chdir(tmp_path.parent if is_on_the_path else tmp_path)
    installed = from_the_wheel(site, server.database_url, *[tmp_path] * is_on_the_path)
    assert "triage-gym, version" in installed.cli("--version").stdout
    ran = installed.cli(
        "eval", "--task", "EASY", "--episodes", 1, "--agent", "app.bot:answer", "--json"
    )
    assert json.loads(ran.stdout)["mean_score"] == 1
