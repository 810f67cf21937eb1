"""A scaffolded environment, installed beside the wheel, as somebody with no checkout has it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from click.testing import CliRunner
from openenv.core import GenericEnvClient

from harness.stack import ADMIN, Server, variables
from triage_server.cli.environments import new

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
BROKEN = {
    "cannot-import": "import no_such_module",
    "exits": "raise SystemExit(1)",
    "not-one": "ENVIRONMENT = 7",
    "no-data": "from bug_desk_env.environment import *\nimport dataclasses\n"
    "ENVIRONMENT = dataclasses.replace(ENVIRONMENT, name='no-data', data=Data(package='json'))",
    "it-triage": "from bug_desk_env.environment import ENVIRONMENT",
}


def install(project, target):
    flags = ("--quiet", "--no-deps", "--no-build-isolation", "--no-compile", "--target", target)
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, project], check=True)


@pytest.fixture(scope="module")
def home(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    assert CliRunner().invoke(new, [str(folder / "Bug_Desk")]).exit_code == 0
    install(ROOT, folder / "gym")
    install(folder / "Bug_Desk", folder / "plugin")
    record = folder / "plugin" / "broken-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: broken\nVersion: 1\n")
    lines = [f"{name} = broken_{at}:ENVIRONMENT" for at, name in enumerate(BROKEN)]
    (record / "entry_points.txt").write_text("\n".join(["[triage_gym.environments]", *lines]))
    for at, source in enumerate(BROKEN.values()):
        (folder / "plugin" / f"broken_{at}.py").write_text(source)
    path = f"{folder / 'gym'}:{folder / 'plugin'}"
    with (
        Server(postgres.new_database(), PYTHONPATH=path) as server,
        httpx.Client(base_url=server.url, headers=ADMIN) as http,
    ):
        yield SimpleNamespace(folder=folder, path=path, server=server, http=http)


def test_its_own_tests_and_the_linter_pass(home):
    for command in (("pytest", "-q"), ("ruff", "check"), ("ruff", "format", "--check")):
        result = subprocess.run(
            [sys.executable, "-m", *command],
            cwd=home.folder / "Bug_Desk",
            env=variables(PYTHONPATH=home.path),
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stdout


def test_it_has_routes_a_socket_mcp_and_the_console(home):
    with GenericEnvClient(base_url=f"{home.server.url}/envs/bug-desk").sync() as client:
        assert "emoji" in client.reset(ticket_id="B1").observation["report"]
        assert client.step({"severity": "blocker"}).reward == 1
    assert "/step" in home.http.get("/envs/bug-desk/openapi.json").json()["paths"]
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    tool = home.http.post("/envs/bug-desk/mcp", json=listing).json()["result"]["tools"][0]
    assert tool["inputSchema"]["properties"]["severity"]["enum"] == ["minor", "major", "blocker"]
    assert "whose area it is in" in home.http.get("/console/play?env=bug-desk").text


def test_its_answers_are_not_public(home):
    asked = {"ticket_id": "B1", "severity": "minor"}
    assert httpx.post(f"{home.server.url}/envs/bug-desk/grader", json=asked).status_code == 401


def test_the_audit_plays_it(home):
    report = json.loads(home.server.cli("audit", "--quick", "--env", "bug-desk", "--json").stdout)
    assert report["passed"]
    assert [row["scores"]["oracle"] for row in report["rows"]] == [1, 1]


def test_a_broken_one_is_reported_and_skipped(home):
    listed = home.http.get("/api/v1/environments").json()
    assert sorted(listed["broken"]) == sorted(BROKEN)
    assert "No module named 'no_such_module'" in home.server.log()
    assert "could not be loaded" in home.http.post("/envs/exits/reset").json()["detail"]
    assert "ticket_title" in home.http.post("/envs/it-triage/reset").json()["observation"]


def test_its_run_is_read_and_exported_the_same_once_it_is_removed(home):
    def read(server):
        with httpx.Client(base_url=server.url, headers=ADMIN) as http:
            listing = http.get("/api/v1/episodes?run=bugs").json()["episodes"]
            paths = [f"/api/v1/runs/export?run=bugs&format={form}" for form in ("jsonl", "chat")]
            page = http.get(f"/api/v1/episodes/{listing[0]['episode_id']}").json()
            http.get("/api/v1/runs/report?run=bugs").raise_for_status()
            http.get("/api/v1/datasets").raise_for_status()
            return [page["steps"], *(http.get(path).raise_for_status().text for path in paths)]

    result = home.server.cli("eval", "--env", "bug-desk", "--run", "bugs", "--json")
    score = json.loads(result.stdout)["mean_score"]
    (run,) = home.server.sql("SELECT mean_score FROM analytics.runs WHERE run = 'bugs'")
    assert 0 < score == pytest.approx(run["mean_score"], abs=1e-6)
    before = read(home.server)
    assert "Bug report:" in before[2]
    with Server(home.server.database_url, PYTHONPATH=str(home.folder / "gym")) as without:
        assert httpx.post(f"{without.url}/envs/bug-desk/reset").status_code == 404
        assert read(without) == before
        assert "Skipped 4" in without.cli("replay", "bugs").stdout


@pytest.mark.parametrize(
    ("name", "cause"),
    [("9lives", "can't name"), ("it_triage", "already installed"), ("full", "not an empty folder")],
)
def test_new_refuses_and_writes_nothing(tmp_path, name, cause):
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "mine.txt").touch()
    assert cause in str(CliRunner().invoke(new, [str(tmp_path / name)]).exception)
    assert [path.name for path in tmp_path.rglob("*")] == ["full", "mine.txt"]


def test_one_that_hangs_holds_no_other(home, postgres, tmp_path):
    """Its step waits at a pipe, which opens only once another environment has answered."""
    os.mkfifo(gate := tmp_path / "gate")
    (tmp_path / "hangs.py").write_text(
        "import dataclasses\nfrom bug_desk_env.environment import ENVIRONMENT as BASE\n"
        "class Rules(type(BASE.rules)):\n"
        f"    def decide(self, *given):\n        open({str(gate)!r}).read()\n"
        "        return super().decide(*given)\n"
        "BASE.rules.__class__ = Rules\nENVIRONMENT = BASE\n"
    )
    (record := tmp_path / "hangs-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: hangs\nVersion: 1\n")
    (record / "entry_points.txt").write_text(
        "[triage_gym.environments]\nbug-desk = hangs:ENVIRONMENT"
    )
    with (
        Server(postgres.new_database(), PYTHONPATH=f"{tmp_path}:{home.path}") as server,
        httpx.Client(base_url=f"{server.url}/envs", timeout=30) as http,
        ThreadPoolExecutor(1) as thread,
    ):
        http.post("/bug-desk/reset").raise_for_status()
        step = thread.submit(http.post, "/bug-desk/step", json={"severity": "minor"})
        with gate.open("w"):
            assert http.post("/it-triage/reset").is_success
        assert step.result().is_success
