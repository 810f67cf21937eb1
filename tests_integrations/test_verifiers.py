import json
import subprocess

import pytest

from harness.model_server import HARD_ANSWER, completion
from harness.proxy import FaultyProxy
from harness.snippets import snippet
from harness.stack import variables
from tests_integrations.desk import TOOLS, as_the_runbook, ends_of


@pytest.fixture
def evaluate(server, model, tmp_path):
    """Runs the docs' command with the docs' file that holds this text, and gives the traces."""

    def run(holding, url=server.url, more="", **changes):
        command = snippet("integrations.md", "vf-eval", url)
        config = snippet("integrations.md", holding, url)
        for old, new in {"http://localhost:8000/v1": model.url, **changes}.items():
            config = config.replace(old, new)
        (tmp_path / "triage.toml").write_text(config.replace("\nepisodes", f"\n{more}\nepisodes"))
        assert "--no-push" in command
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=tmp_path,
            env=variables(API_KEY="none"),
            capture_output=True,
            text=True,
        )
        logs = list(tmp_path.glob("outputs/*/traces.jsonl"))
        assert logs, done.stdout + done.stderr
        return [json.loads(line)["traces"][0] for line in logs[0].read_text().splitlines()]

    return run


def test_the_taskset_plays_the_service_desk_with_its_tools(evaluate, server, model):
    model.usual = as_the_runbook(server, 2, "test")
    traces = evaluate("triage-gym-taskset")
    assert [trace["rewards"]["episode_score"]["score"] for trace in traces] == [1, 1]
    assert ends_of(server, "vf-desk") == [("done", 1)] * 2
    assert {len(request["tools"]) for request in model.requests} == {len(TOOLS)}


def test_a_model_that_stops_early_is_ended_as_truncated(evaluate, server, model, unique):
    traces = evaluate("triage-gym-taskset", **{"vf-desk": unique})
    assert [trace["rewards"]["episode_score"]["score"] for trace in traces] == [0, 0]
    assert [trace["metrics"]["finished"] for trace in traces] == [0, 0]
    ended = server.sql("SELECT end_reason, profile FROM analytics.episodes WHERE run = $1", unique)
    assert ended == [{"end_reason": "truncated", "profile": "shaped"}] * 2


def test_the_taskset_plays_with_no_server(evaluate, server, model, unique):
    model.usual = as_the_runbook(server, 2, "test")
    changes = {f"{server.url}/envs/service-desk": "local", "vf-desk": unique}
    traces = evaluate("triage-gym-taskset", more='environment = "service-desk"', **changes)
    assert [trace["rewards"]["episode_score"]["score"] for trace in traces] == [1, 1]
    assert ends_of(server, unique) == []


def test_an_outage_is_an_error_and_no_score(evaluate, server, model, unique):
    runbook = as_the_runbook(server, 1, "test")
    with FaultyProxy(f"{server.url}/") as proxy:

        def after_the_server_went(request):
            proxy.hang()
            proxy.refuse()
            return runbook(request)

        model.usual = after_the_server_went
        changes = {"vf-desk": unique, "episodes = 2": "episodes = 1"}
        (trace,) = evaluate("triage-gym-taskset", proxy.url.rstrip("/"), "retry_for = 0", **changes)
    assert trace["errors"]
    assert not trace["rewards"].get("episode_score")


def test_its_own_openenv_taskset_plays_with_no_adapter(evaluate, server, model):
    model.usual = completion(HARD_ANSWER)
    traces = evaluate('id = "openenv"')
    episodes = server.sql("SELECT * FROM analytics.episodes WHERE run = 'vf' ORDER BY task")
    assert [(e["status"], e["step_count"]) for e in episodes] == [("done", 1), ("done", 3)]
    paid = sorted(trace["rewards"]["openenv_reward"]["score"] for trace in traces)
    assert paid == pytest.approx(sorted(each["total_reward"] for each in episodes))
