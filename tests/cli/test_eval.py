import itertools
import json
import os
import re

import httpx
import pytest

from harness.model_server import ModelServer, calling, completion
from harness.stack import ADMIN, ADMIN_TOKEN
from tests.console.test_access import Visitor
from tests.importing.exports import upload
from tests.service_desk.desk import fix_and_close
from triage_server.installed.registry import ENVIRONMENTS

TROUBLE = {"error": {"message": "Trouble with sk-secret."}}
ONE_EASY = ("--task", "EASY", "--episodes", 1)
ANSWER = '{"priority": "HIGH"}'
ONE_FIX = (
    *("--env", "service-desk", "--task", "fix", "--split", "train", "--episodes", 1),
    *("--seed", 5, "--difficulty", 1, "--fault", "spooler_stopped"),
)
FIX, CLOSE = fix_and_close()
LOOK = {"tool": "look_around", "arguments": {}}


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
    if name == "service-desk":
        # Beyond this, neither gets anywhere.
        flags = (*flags[:-1], "--task", "fix", "--difficulty", 1, "--split", "train", "--agent")
    keyword, chance = (report(server.cli(*flags, agent)) for agent in ("keyword", "random"))
    assert keyword["mean_score"] > chance["mean_score"]
    assert chance["mean_score"] > 0 or ENVIRONMENTS[name].presentation.conversational


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_model_is_shown_the_servers_own_prompt(ask_model, model, http, name):
    task = ENVIRONMENTS[name].rules.tasks[0].name
    result = report(ask_model("--env", name, "--task", task, "--episodes", 1, "--json"))
    reset = {"task": task, "seed": 42, "prompt": True, "split": result["split"]}
    shown = http.post(
        f"/envs/{name}/reset",
        json=reset | {"tools": ENVIRONMENTS[name].presentation.conversational},
    ).json()
    first = model.requests[0]
    assert first.get("tools") == shown["metadata"].get("tools")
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


@pytest.mark.parametrize(
    ("reply", "score", "reading"),
    [
        (completion([{"type": "text", "text": ANSWER}]), 1, None),
        (calling({"tool": "triage", "arguments": {"priority": "HIGH"}}), 1, None),
        (completion(None, function_call={"name": "triage", "arguments": ANSWER}), 1, None),
        (completion("\U0001f4a5" * 300_000 + ANSWER, reasoning="\u00e9" * 300_000), 1, None),
        (completion("{'priority': 'HIGH',}"), 1, "repaired"),
        (completion(None, "length", reasoning_content="Hmm"), 0, "cut_off"),
        (completion(ANSWER[:-2], "model_length"), 0, "cut_off"),
        (completion("It is urgent."), 0, "unparsed"),
        (completion(None, refusal="I can't help."), 0, "refused"),
    ],
    ids=range(9),
)
def test_each_shape_of_reply_is_read_and_counted(ask_model, model, server, reply, score, reading):
    model.usual = reply
    ran = ask_model(*ONE_EASY, "--json", "--url", server.url)
    assert report(ran)["mean_score"] == score
    assert [kind for kind, n in report(ran)["replies"].items() if n] == [reading] * bool(reading)
    assert ("raise --max-tokens" in ran.stderr) == (reading == "cut_off")


def test_a_model_plays_the_desk_by_function_calling(ask_model, model, server, unique):
    signed = calling(FIX, reasoning_details=[{"data": "sealed"}], reasoning_content="The spooler.")
    signature = {"google": {"thought_signature": "signed"}}
    signed[1]["choices"][0]["message"]["tool_calls"][0]["extra_content"] = signature
    misnamed = calling({"tool": "desk.look", "arguments": {}})
    model.script = [completion(""), signed, misnamed, calling(CLOSE)]
    table = ask_model(*ONE_FIX).stdout
    assert "Mean score 1.000\nReplies: 0 cut off, 1 unparsed, 0 repaired, 0 refused." in table
    sent = [request["messages"] for request in model.requests]
    assert all(later[: len(earlier)] == earlier for earlier, later in itertools.pairwise(sent))
    silent, fixing, looking = (each for each in sent[-1] if each["role"] == "assistant")
    assert (silent["content"], fixing["content"]) == ("(no reply)", None)
    assert fixing["reasoning_details"] == [{"data": "sealed"}]
    assert fixing["tool_calls"][0]["extra_content"] == signature
    assert looking["tool_calls"][0]["function"]["name"] == "desk_look"
    kept = "SELECT reasoning, finish_reason FROM analytics.messages WHERE run = $1 AND step = 2"
    assert server.sql(kept, unique) == [
        {"reasoning": "The spooler.", "finish_reason": "tool_calls"}
    ]


@pytest.mark.parametrize("flag", ["--tools", "--no-tools"])
def test_a_conversation_resumes_with_the_same_messages(ask_model, model, flag):
    say = calling if flag == "--tools" else lambda action: completion(json.dumps(action))
    model.script = [say(FIX), (401, TROUBLE), say(CLOSE)]
    assert ask_model(*ONE_FIX, flag).returncode == 1
    assert report(ask_model(*ONE_FIX, flag, "--json"))["mean_score"] == 1
    assert model.requests[1] == model.requests[2]
    assert ("tools" in model.requests[0]) == (flag == "--tools")


def test_any_environment_can_be_played_with_tools(ask_model, model):
    model.usual = calling({"tool": "triage", "arguments": {"priority": "HIGH"}})
    assert report(ask_model(*ONE_EASY, "--tools", "--json"))["mean_score"] == 1
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["triage"]


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        ((400, {"error": {"message": "Long.", "code": "context_length_exceeded"}}), "truncated"),
        (completion(None, "content_filter"), "refused"),
    ],
)
def test_an_overflow_or_a_filter_ends_the_episode_which_counts(
    ask_model, model, server, unique, refusal, reason
):
    plays = [[calling(FIX), calling(CLOSE)]] * 9 + [[calling(LOOK), refusal]] * 11
    model.script = [reply for play in plays for reply in play]
    flags = (*ONE_FIX, "--repeats", 20)
    first = ask_model(*flags, "--fail-under", 0.9)
    assert (first.returncode, "Mean score 0.450" in first.stdout) == (1, True)
    assert f"Ended as {reason}" in first.stdout
    again = report(ask_model(*flags, "--json", "--url", server.url))
    assert (again["mean_score"], again["already_done"], len(model.requests)) == (0.45, 20, 40)
    assert [each["end_reason"] for each in again["refused_episodes"]] == [reason] * 11
    (run,) = server.sql("SELECT finished, mean_score FROM analytics.runs WHERE run = $1", unique)
    assert run == {"finished": 20, "mean_score": pytest.approx(0.45)}


def test_a_filter_that_is_down_is_an_outage_and_no_score(ask_model, model):
    model.usual = (400, {"error": {"message": "The moderation service is unavailable."}})
    failed = ask_model(*ONE_EASY)
    assert (failed.returncode, failed.stdout) == (1, "")


def test_a_run_never_mixes_two_versions(ask_model, model, server, admin, unique):
    def labelled(priority):
        rows = "".join(f"Ticket {n},{priority if n else 'Urgent'}\n" for n in range(4))
        upload(admin, unique, f"title,priority\n{rows}", split="test")

    def import_meanwhile(_):
        labelled("Low")
        return completion(ANSWER)

    labelled("High")
    model.script, flags = [import_meanwhile], ("--dataset", unique, "--task", "EASY", "--json")
    assert report(ask_model(*flags))["dataset_versions"] == [1]
    played = "SELECT DISTINCT dataset_version FROM analytics.episodes WHERE run = $1"
    for where in ((), ("--url", server.url)):
        again = ask_model(*flags, "--fail-under", 0.5, *where)
        assert (again.returncode, f"would now be version 2 of '{unique}'" in again.stderr) == (
            1,
            True,
        )
    assert server.sql(played, unique) == [{"dataset_version": 1}]


def test_a_run_is_not_resumed_under_other_rewards(ask_model, server, unique):
    ask_model(*ONE_EASY)
    server.sql("UPDATE episodes SET reward_version = 0 WHERE run = $1", unique)
    assert "version 0 of the published rewards" in ask_model(*ONE_EASY).stderr


def test_what_was_sent_is_recorded_and_a_run_with_no_steps_may_change_it(ask_model, model):
    def only_its_own_temperature(request):
        objection = (400, {"error": {"message": "Unsupported value.", "param": "temperature"}})
        return objection if "temperature" in request else completion(ANSWER)

    model.usual = only_its_own_temperature
    assert "Unsupported value. (temperature)" in ask_model(*ONE_EASY, "--temperature", 0).stderr
    flags = (*ONE_EASY, "--param", "effort=low", "--param", 'extra={"a": 1}', "--json")
    sent = {"seed": 42, "effort": "low", "extra": {"a": 1}}
    assert [report(ask_model(*flags))["sent"] for _ in range(2)] == [sent, sent]
    assert model.requests[-1].items() >= sent.items()
    assert "another params" in ask_model(*ONE_EASY).stderr


@pytest.mark.parametrize("param", ["effort", "=1", "stream=true", "extra={broken"])
def test_a_bad_param_is_refused(ask_model, param):
    assert "Invalid value for '--param'" in ask_model("--param", param).stderr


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
    server = start_server(OPENAI_API_KEY="sk-secret", OPENAI_BASE_URL=model.url)
    route = f"{server.url}/api/v1/baseline/run?taskTypes=EASY"
    assert (httpx.post(route).status_code, model.requests) == (401, [])
    assert httpx.post(f"{route}&agent=keyword").json()["agent"] == "keyword"
    assert httpx.post(route, headers=ADMIN, timeout=60).json()["agent"] == "llm:gpt-4o-mini"
    model.usual = (401, TROUBLE)
    failed = httpx.post(route, headers=ADMIN, timeout=60)
    assert (failed.status_code, "sk-secret" in failed.text) == (502, False)


def test_only_the_admin_can_have_the_server_play_from_the_truth(server):
    route = f"{server.url}/envs/service-desk/baseline/run?taskTypes=fix&agent=runbook"
    assert httpx.post(route).status_code == 401
    assert httpx.post(route, headers=ADMIN, timeout=60).json()["tasks"][0]["score"] == 1


def test_the_command_the_console_and_sql_count_replies_alike(ask_model, model, server, unique):
    readings = [completion("Well,", "length")] + [completion("Urgent")] * 2
    readings += [completion("{'priority': 'HIGH'}")] * 3 + [completion(None, refusal="No.")] * 3
    model.script = [*readings, completion(None, "content_filter")]
    ran = report(ask_model("--task", "EASY", "--episodes", 10, "--json"))
    assert ran["replies"] == {"cut_off": 1, "unparsed": 2, "repaired": 3, "refused": 4}
    (row,) = server.sql("SELECT * FROM analytics.run_replies WHERE run = $1", unique)
    assert row.items() >= ran["replies"].items()
    assert json.loads(row["sent"]) == {"temperature": 0.2, "seed": 42}
    assert list(json.loads(row["refused_episodes"])) == [ran["refused_episodes"][0]["episode_id"]]
    with Visitor(server) as visitor:
        visitor.submit("/sign-in", token=ADMIN_TOKEN)
        page = visitor.get("/console/run", params={"run": unique}).text
    assert "1 cut off · 2 unparsed · 3 repaired · 4 refused" in page
