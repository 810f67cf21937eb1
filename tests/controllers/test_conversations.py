"""A step may be a model's message, and what it is told back only ever adds to the transcript."""

import json

import pytest

from tests.environments import offline
from tests.service_desk.desk import fix_and_close

DESK = "/envs/service-desk"
RESET = {"task": "fix", "seed": 5, "difficulty": 1, "faults": "spooler_stopped", "tools": True}
FIX, CLOSE = fix_and_close()


def calling(*calls, **more):
    listed = [
        {"id": f"c{at}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for at, (name, arguments) in enumerate(calls)
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed, **more}


def made(action):
    return action["tool"], json.dumps(action["arguments"])


def test_each_call_of_a_message_is_a_step_and_gets_its_result(http, server, admin, unique):
    messages = http.post(f"{DESK}/reset", json=RESET | {"run": unique}).json()["metadata"][
        "messages"
    ]
    turns = [
        calling(("list_tickets", ""), ("service_status", "{}"), reasoning_content="Look first."),
        {"role": "assistant", "content": "Let me think."},
        calling(made(FIX), made(CLOSE), ("list_tickets", "{}")),
    ]
    for number, message in enumerate(turns):
        body = {"message": message, "finish_reason": "tool_calls", "request_id": number}
        reply = http.post(f"{DESK}/step", json=body).json()
        assert http.post(f"{DESK}/step", json=body).json() == reply
        messages += [message, *reply["metadata"]["messages"]]
    roles = "system user assistant tool tool assistant user assistant tool tool tool"
    assert [message["role"] for message in messages] == roles.split()
    assert "was not made" in messages[-1]["content"]
    assert (reply["reward"], [step["reward"] for step in reply["info"]["steps"]]) == (1, [0, 1])

    state = http.get(f"{DESK}/state", params={"transcript": True}).json()
    told = [message for message in messages if message["role"] != "assistant"]
    assert [each for each in state["transcript"] if each["role"] != "assistant"] == told
    assert (state["step_count"], state["replies"]["unparsed"]) == (5, 1)
    kept = "SELECT reasoning, finish_reason FROM analytics.messages WHERE run = $1 AND step = 1"
    assert server.sql(kept, unique) == [{"reasoning": "Look first.", "finish_reason": "tool_calls"}]
    assert server.sql(
        "SELECT status, score FROM analytics.episode_tickets WHERE run = $1", unique
    ) == [{"status": "closed", "score": 1}]

    export = admin.get("/api/v1/runs/export", params={"run": unique, "format": "conversation"})
    record = export.json()
    assert [message["role"] for message in record["messages"]] == roles.split()[:8]
    assert record["messages"][-1]["tool_calls"][0]["function"]["arguments"] == FIX["arguments"]
    assert (len(record["tools"]), "x-triage-warning" in export.headers) == (33, False)


@pytest.mark.parametrize(
    ("name", "arguments", "ending", "reading", "told"),
    [
        (
            "search_handbook",
            json.dumps(json.dumps({"query": "vpn"})),
            "stop",
            "repaired",
            "articles",
        ),
        ("search_handbook", "{'query': 'vpn',}", "stop", "repaired", "articles"),
        ("search_handbook", {"query": "vpn"}, "stop", None, "articles"),
        ("search_handbook", None, "stop", None, "articles"),
        ("search_handbook", '{"query": "vp', "length", "cut_off", "cut off"),
        ("search_handbook", '{"query": "vp', "stop", "unparsed", "not one whole JSON object"),
        ("search_handbook", "[1]", "stop", "unparsed", "not one whole JSON object"),
        ("search_handbok", "{}", "stop", None, "Did you mean search_handbook?"),
        ("get_user", "", "stop", None, "missing required field `user_id`"),
    ],
)
def test_a_slip_in_a_call_gets_a_result_to_recover_from(
    http, name, arguments, ending, reading, told
):
    http.post(f"{DESK}/reset", json=RESET)
    body = {"message": calling((name, arguments)), "finish_reason": ending}
    reply = http.post(f"{DESK}/step", json=body).json()
    (answer,) = reply["metadata"]["messages"]
    assert (answer["tool_call_id"], told in answer["content"]) == ("c0", True)
    assert [kind for kind in ("repaired", "cut_off", "unparsed") if kind in reply["info"]] == [
        reading
    ] * bool(reading)
    assert http.post(f"{DESK}/step", json=calling(made(FIX), made(CLOSE))).json()["reward"] == 1


@pytest.mark.parametrize(
    "message",
    [
        {"tool_calls": [None, 7, {"function": "x"}, {"function": {"name": ["a"]}}]},
        {"tool_calls": {"a": 1}, "content": {"b": 2}},
        {"content": [{"type": "thinking", "thinking": [{"text": "hm"}]}, None, {"text": 3}]},
        {"content": None, "refusal": "I can't."},
    ],
)
def test_any_message_is_a_step(http, message):
    http.post(f"{DESK}/reset", json=RESET)
    reply = http.post(f"{DESK}/step", json={"message": {"role": "assistant"} | message})
    assert "error" in reply.json()["observation"]["result"]


def test_every_environment_takes_tool_calls(http):
    opened = http.post("/reset", json={"task": "EASY", "seed": 42, "tools": True}).json()[
        "metadata"
    ]
    assert [tool["function"]["name"] for tool in opened["tools"]] == ["triage"]
    answer = calling(("triage", '{"priority": "HIGH", "session_id": "somebody else"}'))
    assert http.post("/step", json={"message": answer}).json()["reward"] == 1

    http.post("/envs/support-workflow/reset", json={"tools": True})
    label = ("categorize", '{"ticket_id": "T1", "payload": "technical"}')
    reply = http.post("/envs/support-workflow/step", json=calling(("sort", "{}"), label)).json()
    assert 'There is no tool "sort"' in reply["metadata"]["messages"][0]["content"]
    assert reply["reward"] == 0.15


def test_an_action_may_still_have_fields_named_like_the_new_controls(http):
    http.post("/reset", json={"task": "EASY", "seed": 42})
    action = {
        "priority": "HIGH",
        "message": "Hi",
        "role": "admin",
        "finish_reason": 7,
        "request_id": 1,
    }
    assert http.post("/step", json=action).json()["reward"] == 1


def test_a_preference_goes_by_the_return_and_not_by_the_steps_own_reward(http, admin, unique):
    base, reset = (
        "/envs/support-workflow",
        {"profile": "strict", "dataset": "generated", "split": "test"},
    )
    environment, state = offline.start("support-workflow", seed=1, **reset)
    right = list(offline.finish(environment, state, environment.baselines.oracle).actions)
    first_close = next(at for at, each in enumerate(right) if each["action_type"] == "close")
    for actions in (right, [right[0], *right[first_close:]]):
        http.post(f"{base}/reset", json=reset | {"seed": 1, "run": unique})
        for action in actions:
            http.post(f"{base}/step", json=action)
    export = admin.get("/api/v1/runs/export", params={"run": unique, "format": "preference"})
    pair = export.json()
    assert json.loads(pair["chosen"][0]["content"]) == right[1]
    assert pair["chosen_reward"] < pair["rejected_reward"]
    assert pair["chosen_return"] > pair["rejected_return"]
    assert "test split" in export.headers["x-triage-warning"]
