import json
import os
import subprocess
import sysconfig
from pathlib import Path
from statistics import fmean

import pytest

from harness.model_server import HARD_ANSWER, calling, completion
from harness.snippets import snippet
from harness.stack import variables
from tests_integrations.desk import TOOLS, as_the_runbook, ends_of
from triage_server.inputs.limits import MAX_TEXT_LENGTH

# It holds Inspect and the client, and none of the server.
VENV = Path(__file__).parent.parent / ".venv" / "inspect"
ONE_FIX = "-T env=service-desk -T task=fix -T difficulty=1 -T episodes=1"


@pytest.fixture
def evaluate(server, model, tmp_path):
    """Runs the docs' command, or that with other options, and gives Inspect's log."""

    def run(options=None, **more):
        command = snippet("integrations.md", "inspect eval", server.url)
        if options:
            head, _, tail = command.partition("-T env")
            command = f"{head} {options} {tail[tail.index('--model') :]}"
        path = f"{VENV / 'bin'}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(
            ["sh", "-c", command.replace("http://localhost:8000/v1", model.url)],
            cwd=tmp_path,
            env=variables(PATH=path, LOCAL_API_KEY="none", INSPECT_LOG_FORMAT="json", **more),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        (log,) = (json.loads(file.read_text()) for file in tmp_path.glob("logs/*.json"))
        assert log["status"] == "success", log["error"]
        (scores,) = log["results"]["scores"]
        return log, scores["metrics"]["mean"]["value"], scores["unscored_samples"]

    return run


def test_it_plays_the_service_desk_with_its_tools(evaluate, server, model):
    model.usual = as_the_runbook(server, 5, "test")
    log, mean, unscored = evaluate()
    assert (mean, unscored, ends_of(server, "inspect")) == (1, 0, [("done", 1)] * 5)
    assert {len(request["tools"]) for request in model.requests} == {len(TOOLS)}
    last = log["samples"][0]["messages"][-1]
    assert last["tool_calls"][0]["function"] == "resolve_ticket"


@pytest.mark.parametrize(("tools", "run"), [("false", "1"), ("true", "2026-12-26")])
def test_it_plays_every_task_of_the_test_split_as_eval_does(evaluate, server, model, tools, run):
    model.usual = completion(HARD_ANSWER)
    _, mean, _ = evaluate(f"-T dataset=generated -T episodes=2 -T tools={tools} -T run={run}")
    episodes = server.sql("SELECT * FROM analytics.episodes WHERE run = $1", run)
    assert sorted(each["task"] for each in episodes) == sorted(["EASY", "MEDIUM", "HARD"] * 2)
    assert {(each["split"], each["status"]) for each in episodes} == {("test", "done")}
    assert 0 < mean == pytest.approx(fmean(each["score"] for each in episodes))
    assert {bool(request.get("tools")) for request in model.requests} == {tools == "true"}


def test_each_prompt_of_a_triage_episode_stands_alone(evaluate, model):
    model.usual = completion(HARD_ANSWER)
    evaluate("-T task=HARD -T episodes=1")
    assert [len(request["messages"]) for request in model.requests] == [2, 2, 2]
    assert model.requests[0]["messages"] != model.requests[1]["messages"]


def test_the_models_own_failures_enter_the_mean(evaluate, server, model, unique):
    overflow = {"error": {"message": "Too long.", "code": "context_length_exceeded"}}
    model.script = [
        completion('{"priority": "HIGH"}'),
        (400, overflow),
        completion("x" * (MAX_TEXT_LENGTH + 1)),
    ]
    log, mean, unscored = evaluate(f"-T task=EASY -T episodes=3 -T run={unique} --max-samples 1")
    assert (mean, unscored) == (pytest.approx(1 / 3), 0)
    assert log["samples"][1]["scores"]["episode_score"]["metadata"]["end_reason"] == "truncated"
    assert log["samples"][2]["scores"]["episode_score"]["metadata"]["cut_off"] == 1
    assert len(server.sql("SELECT 1 FROM analytics.steps WHERE run = $1", unique)) == 3


def test_a_sample_that_reaches_a_limit_is_graded_as_it_stands(evaluate, server, model):
    model.usual = as_the_runbook(server, 1, "test")
    assert evaluate(f"{ONE_FIX} --message-limit 3")[1:] == (0, 0)


@pytest.mark.parametrize(("reply", "unscored"), [((503, {"error": "Down."}), 1), (None, 0)])
def test_a_time_limit_scores_a_slow_model_but_not_an_outage(evaluate, model, reply, unscored):
    model.usual = reply
    assert evaluate("-T task=EASY -T episodes=1 --time-limit 10")[2] == unscored


def test_strict_tools_are_as_openai_wants_them_and_a_null_is_no_argument(evaluate, server, model):
    runbook = as_the_runbook(server, 1, "test")

    def strict(request):
        shapes = {it["function"]["name"]: it["function"]["parameters"] for it in request["tools"]}
        assert all(tool["function"]["strict"] for tool in request["tools"])
        for name, shape in shapes.items():
            if shape.get("additionalProperties") is not False or set(shape["required"]) != set(
                shape["properties"]
            ):
                words = f"Invalid schema for function '{name}': 'required' is required to be "
                return 400, {"error": {"message": words + "an array including every key."}}
        call = runbook(request)[1]["choices"][0]["message"]["tool_calls"][0]["function"]
        given = dict.fromkeys(shapes[call["name"]]["properties"]) | json.loads(call["arguments"])
        return calling({"tool": call["name"], "arguments": given})

    model.usual = strict
    assert evaluate(ONE_FIX)[1:] == (1, 0)


def test_a_model_that_makes_no_call_is_ended_as_stalled(evaluate, model):
    (sample,) = evaluate(ONE_FIX)[0]["samples"]
    ending = sample["scores"]["episode_score"]["metadata"]["end_reason"]
    assert (ending, len(model.requests)) == ("stalled", 3)


def test_it_plays_with_no_server(evaluate, server, model, tmp_path, unique):
    """The server's package comes from this venv, after Inspect's own."""
    (tmp_path / "site").mkdir()
    adding = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    (tmp_path / "site" / "sitecustomize.py").write_text(adding)
    model.usual = as_the_runbook(server, 3, "test")
    options = f"{ONE_FIX} -T episodes=3 -T url=local -T run={unique}"
    assert evaluate(options, PYTHONPATH=str(tmp_path / "site"))[1:] == (1, 0)
    assert ends_of(server, unique) == []
