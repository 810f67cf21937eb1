"""`eval --agent-url`, against a scripted service on loopback."""

import json

import httpx
import pytest

from harness.model_server import ModelServer, completion
from tests.cli.test_eval import CLOSE, FIX, ONE_EASY, ONE_FIX, report


@pytest.fixture
def service():
    with ModelServer() as running:
        yield running


@pytest.fixture
def evaluate(server, service, unique):
    def run(*flags, **env):
        return server.cli(
            "eval", "--agent-url", service.url, "--run", unique, "--json", *flags, **env
        )

    return run


def post(url, body):
    return httpx.post(url, json=body, verify=False)


def by_rest(episode, action):
    return post(f"{episode['rest_url']}/{action['tool']}", action["arguments"])


def by_mcp(episode, method, **params):
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return post(episode["mcp_url"], call).json()["result"]


def working(*actions, then=(200, {"content": "Done."})):
    def work(episode):
        for action in actions:
            by_rest(episode, action)
        return then

    return work


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_service_reaches_its_own_episodes_tools_and_nothing_else(
    evaluate, service, server, unique, is_remote
):
    seen = {}

    def work(episode):
        seen["listed"] = [tool["name"] for tool in by_mcp(episode, "tools/list")["tools"]]
        seen["restart"] = by_mcp(episode, "tools/call", name="start_episode", arguments={})
        base = episode["rest_url"].removesuffix("/tools")
        seen["others"] = {
            post(f"{base}/{route}", {}).status_code for route in ("reset", "fork", "state")
        }
        seen["fix"] = by_mcp(episode, "tools/call", name=FIX["tool"], arguments=FIX["arguments"])
        seen["close"], seen["late"] = by_rest(episode, CLOSE).json(), by_rest(episode, FIX)
        return 200, {"content": "Done."}

    service.usual = work
    where = ("--url", server.url) * is_remote
    assert report(evaluate(*ONE_FIX, *where, AGENT_API_KEY="sk-mine"))["mean_score"] == 1
    (posted,) = service.requests
    assert posted["authorization"] == "Bearer sk-mine"
    assert seen["listed"] == [tool["function"]["name"] for tool in posted["tools"]]
    assert (seen["restart"]["isError"], seen["fix"]["isError"], seen["others"]) == (
        True,
        False,
        {404},
    )
    assert (seen["close"]["done"], seen["late"].status_code) == (True, 409)
    (row,) = server.sql("SELECT episode_id FROM analytics.episodes WHERE run = $1", unique)
    assert str(row["episode_id"]) not in json.dumps([posted, seen], default=str)
    assert posted.keys().isdisjoint(("seed", "episode_id"))


def test_a_reply_ends_the_episode_as_it_stands_and_closes_its_address(evaluate, service):
    stale = []

    def after_another(episode):
        stale.append(by_rest(service.requests[0], CLOSE).status_code)
        return working(FIX)(episode)

    service.script = [working(FIX), after_another]
    ran = report(evaluate(*ONE_FIX, "--repeats", 2, "--concurrency", 1, "--profile", "shaped"))
    assert [(it["end_reason"], it["episodes"]) for it in ran["endings"]] == [("stopped", 2)]
    assert (0 < ran["mean_score"] < 1, stale, ran["refused_episodes"]) == (True, [404], [])


@pytest.mark.parametrize(
    ("trouble", "told"),
    [
        ((500, {"error": "Broken, sk-mine"}), "answered HTTP 500"),
        ((503, {}), "answered HTTP 503"),
        ((200, {"answer": "Hi"}), "must reply with"),
        (None, "no call and gave no reply for 1 s"),
    ],
)
def test_a_failing_service_is_no_score_and_the_run_resumes(evaluate, service, trouble, told):
    service.script = [working(FIX, then=trouble)]
    failed = evaluate(
        *ONE_FIX, "--retries", 0, "--timeout", 1 if trouble is None else 60, AGENT_API_KEY="sk-mine"
    )
    assert (failed.returncode, failed.stdout, told in failed.stderr) == (1, "", True)
    assert "sk-mine" not in failed.stderr
    service.script = [(503, {}), working(CLOSE)]
    assert report(evaluate(*ONE_FIX))["mean_score"] == 1
    roles = [message["role"] for message in service.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool"]


def test_a_service_that_is_down_fails_the_run(evaluate, service):
    service.__exit__()
    failed = evaluate(*ONE_FIX, "--retries", 0)
    assert (failed.returncode, failed.stdout, "did not answer" in failed.stderr) == (1, "", True)


def test_on_a_triage_task_a_reply_is_the_answer(evaluate, service):
    service.usual = (200, {"content": '{"priority": "HIGH"}'})
    assert report(evaluate(*ONE_EASY))["mean_score"] == 1


def test_under_judged_a_reply_goes_to_the_customer(start_server, service):
    with ModelServer() as judge:
        judge.usual = completion("no")
        server = start_server(TRIAGE_JUDGE_URL=judge.url, TRIAGE_JUDGE_MODEL="referee")
        service.script = [(200, {"content": "Hello there."}), (200, {"content": ""})]
        flags = ("--env", "customer-care", "--profile", "judged", "--episodes", 1, "--json")
        ran = report(server.cli("eval", "--agent-url", service.url, *flags))
    first, second = service.requests
    *_, said, answer = second["messages"]
    assert (said["content"], answer["role"], "customer" in answer["content"]) == (
        "Hello there.",
        "user",
        True,
    )
    assert first["conversation_id"] == second["conversation_id"]
    assert ran["endings"][0]["end_reason"] == "stopped"


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (("--agent", "llm"), "can't go with --agent"),
        (("--agent-url", "localhost:8100"), "must be a URL"),
        (("--agent-listen", "127.0.0.1:port"), "Can't listen"),
    ],
)
def test_a_bad_option_is_refused(evaluate, flags, told):
    assert told in evaluate(*ONE_EASY, *flags).stderr
