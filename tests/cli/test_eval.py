import json
import os
import re

import httpx
import pytest

from app.registry import ENVIRONMENTS
from harness.model_server import ModelServer, completion
from harness.stack import ADMIN

TROUBLE = {"error": {"message": "Trouble with sk-secret."}}


@pytest.fixture
def model():
    with ModelServer() as running:
        yield running


@pytest.fixture
def ask_model(server, model, unique):
    def run(*flags):
        common = ("eval", "--agent", "llm", "--run", unique, "--concurrency", 1)
        return server.cli(*common, *flags, API_BASE_URL=model.url, API_KEY="sk-secret")

    return run


def report(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_table_and_the_stored_run_agree(server, unique):
    table = server.cli("eval", "--task", "easy", "--run", unique).stdout
    (run,) = server.sql("SELECT * FROM analytics.runs WHERE run = $1", unique)
    assert (run["agent"], run["status"], run["finished"]) == ("keyword", "finished", 15)
    assert re.search(rf"EASY +15 +{run['mean_score']:.3f} +0\.\d+ to 0\.\d+", table)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_keywords_beat_chance_in_every_environment(server, name):
    flags = ("eval", "--env", name, "--episodes", 15, "--json", "--agent")
    keyword, chance = (report(server.cli(*flags, agent)) for agent in ("keyword", "random"))
    assert keyword["mean_score"] > chance["mean_score"] > 0


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_model_is_shown_the_servers_own_prompt(ask_model, model, http, name):
    task = ENVIRONMENTS[name].rules.tasks[0].name
    result = report(ask_model("--env", name, "--task", task, "--episodes", 1, "--json"))
    shown = http.post(f"/envs/{name}/reset", json={"task": task, "seed": 42, "prompt": True}).json()
    first = model.requests[0]
    assert first["messages"] == shown["metadata"]["messages"]
    assert (first["model"], first["temperature"], first["seed"]) == ("gpt-4o-mini", 0.2, 42)
    assert result["tasks"][0]["prompt_tokens"] == 100 * len(model.requests)


def test_a_passing_api_fault_is_retried(ask_model, model):
    model.script = [(429, TROUBLE), (503, TROUBLE), None, (200, {"choices": []})]
    result = report(ask_model("--task", "EASY", "--episodes", 1, "--timeout", 2, "--json"))
    assert (result["mean_score"], len(model.requests)) == (1, 5)


@pytest.mark.parametrize("text", [None, "", "Very urgent \x00\ud83d"])
def test_an_empty_or_unparseable_answer_is_a_stored_zero(ask_model, model, server, unique, text):
    model.usual = completion(text)
    assert report(ask_model("--task", "EASY", "--episodes", 1, "--json"))["mean_score"] == 0
    (step,) = server.sql("SELECT completion FROM analytics.steps WHERE run = $1", unique)
    assert step["completion"] == ("Very urgent \ufffd\ufffd" if text else "")


def test_an_api_failure_is_no_score_and_the_run_resumes_where_it_stopped(
    ask_model, model, server, unique
):
    model.script = [model.usual] * 4 + [(401, TROUBLE)]
    failed = ask_model("--task", "HARD", "--episodes", 3)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "401" in failed.stderr
    assert f"--run {unique}" in failed.stderr
    (run,) = server.sql("SELECT * FROM analytics.runs WHERE run = $1", unique)
    assert (run["status"], run["finished"]) == ("failed", 1)
    assert "sk-secret" not in failed.stderr + run["error"]

    resumed = report(ask_model("--task", "HARD", "--episodes", 3, "--json"))
    assert (resumed["episodes"], resumed["already_done"], len(model.requests)) == (3, 1, 10)
    assert "another agent" in server.cli("eval", "--run", unique).stderr


def test_repeats_give_pass_k(ask_model, model):
    model.script = [completion("{}")]
    flags = ("--task", "EASY", "--episodes", 1, "--repeats", 2, "--json")
    assert report(ask_model(*flags))["tasks"][0]["pass_k"] == {"1": 0.5, "2": 0}
    assert [request["seed"] for request in model.requests] == [42, 43]


def test_the_contest_log_has_its_format_and_ends_even_after_an_error(ask_model, model):
    model.script = [model.usual, (400, TROUBLE)]
    assert ask_model("--task", "EASY", "--log").stdout.splitlines() == [
        "[START] task=EASY env=it-triage model=gpt-4o-mini",
        '[STEP] step=1 action={"priority":"HIGH"} reward=1.00 done=true error=null',
        "[END] success=true steps=1 score=1.000 rewards=1.00",
        "[START] task=EASY env=it-triage model=gpt-4o-mini",
        "[END] success=false steps=0 score=0.000 rewards=",
    ]


def test_a_remote_server_gives_the_same_scores_with_no_database_here(server):
    here = report(server.cli("eval", "--env", "email-triage", "--json"))
    remote = {"ENV_BASE_URL": f"{server.url}/envs/email-triage/", "DATABASE_URL": "unusable"}
    there = report(server.cli("eval", "--json", **remote))
    assert (there["environment"], there["scores"]) == ("email-triage", here["scores"])


def test_a_local_image_is_started_played_and_stopped(server, tmp_path):
    docker = tmp_path / "docker"
    docker.write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n'
        f'[ "$1" = port ] && echo 127.0.0.1:{server.port} || echo container\n'
    )
    docker.chmod(0o755)
    env = {"LOCAL_IMAGE_NAME": "gym:1", "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert report(server.cli("eval", "--episodes", 1, "--json", **env))["episodes"] == 3
    calls = (tmp_path / "calls").read_text().splitlines()
    assert (calls[0].endswith("gym:1"), calls[-1]) == (True, "stop container")


def test_the_baseline_route_spends_a_key_only_for_the_admin(start_server, model):
    server = start_server(OPENAI_API_KEY="sk-secret", API_BASE_URL=model.url)
    route = f"{server.url}/api/v1/baseline/run?taskTypes=EASY"
    assert (httpx.post(route).status_code, model.requests) == (401, [])
    assert httpx.post(f"{route}&agent=keyword").json()["agent"] == "keyword"
    assert httpx.post(route, headers=ADMIN, timeout=60).json()["agent"] == "llm:gpt-4o-mini"
    model.usual = (401, TROUBLE)
    failed = httpx.post(route, headers=ADMIN, timeout=60)
    assert (failed.status_code, "sk-secret" in failed.text) == (502, False)
