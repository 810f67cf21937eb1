"""Whatever is sent is graded and stored, or refused by name with nothing changed."""

import json

import pytest
from websockets.sync.client import connect

from triage_server.inputs.limits import MAX_BATCH_SIZE, MAX_BODY_BYTES, MAX_NESTING, MAX_TEXT_LENGTH


def nested(depth):
    return '{"reasoning":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


REFUSED_STEPS = {
    "broken JSON": ('{"priority": ', 400, "not valid JSON"),
    "not an object": ("[1]", 422, "JSON object"),
    "too large": (json.dumps({"a": ["x"] * MAX_BODY_BYTES}), 413, "1,048,576 bytes"),
    "too long a text": (json.dumps({"a": "x" * (MAX_TEXT_LENGTH + 1)}), 413, "262,144"),
    "too deep": (nested(MAX_NESTING + 1), 422, "32 levels"),
    "far too deep": (nested(50_000), 422, "32 levels"),
    "unknown episode": ('{"episode_id": "nope"}', 404, "no episode 'nope'"),
    "completion not text": ('{"completion": 5}', 422, "completion"),
}
ODD_VALUES = {
    "NUL": (r'"a\u0000b"', "a\ufffdb"),
    "half an emoji": (r'"\ud83d!"', "\ufffd!"),
    "a whole emoji": (r'"\ud83d\ude00"', "\U0001f600"),
    "an escaped backslash": (r'"\\u0000"', r"\u0000"),
    "NUL in a key": (r'{"\u0000": 1}', {"\ufffd": 1}),
    "NaN": ("NaN", "NaN"),
    "infinity": ("1e999", "1e999"),
    "a huge integer": ("9" * 5000, "9" * 5000),
    "100 KB": (json.dumps("word " * 20_000), "word " * 20_000),
    "SQL": ('"\'); DROP TABLE steps; --"', "'); DROP TABLE steps; --"),
}


@pytest.mark.parametrize("case", REFUSED_STEPS)
def test_a_bad_step_is_refused_by_name_over_http(http, case):
    body, status, cause = REFUSED_STEPS[case]
    http.post("/reset")
    refused = http.post("/step", content=body)
    assert (refused.status_code, refused.json()["status"]) == (status, status)
    assert refused.headers["content-type"] == "application/problem+json"
    assert cause in refused.json()["detail"]
    assert http.get("/state").json()["step_count"] == 0


@pytest.mark.parametrize("case", REFUSED_STEPS)
def test_a_bad_step_is_refused_by_name_on_a_socket_that_stays_open(server, case):
    body, _, cause = REFUSED_STEPS[case]
    with connect(f"{server.ws_url}/ws") as socket:
        for message in ('{"type":"reset"}', f'{{"type":"step","data":{body}}}', '{"type":"state"}'):
            socket.send(message)
        _, refused, state = (json.loads(socket.recv()) for _ in range(3))
    assert (refused["type"], cause in refused["data"]["message"]) == ("error", True)
    assert state["data"]["step_count"] == 0


def test_a_body_with_no_announced_length_is_cut_off_at_the_limit(http):
    for route in ("/step", "/grader"):
        assert http.post(route, content=(b" " * 2**16 for _ in range(20))).status_code == 413


def test_bytes_that_are_not_utf8_are_refused(http):
    assert "utf-8" in http.post("/step", content=b'{"a": "\xff"}').json()["detail"]


def test_nesting_at_the_limit_is_graded(http):
    http.post("/reset")
    assert http.post("/step", content=nested(MAX_NESTING)).status_code == 200


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        ({"task": "IMPOSSIBLE"}, 422, "task"),
        ({"seed": -1}, 422, "seed"),
        ({"seed": 2**70}, 422, "seed"),
        ({"seed": "soon"}, 422, "seed"),
        ({"episode_id": "x" * 256}, 422, "episode_id"),
        ({"ticket_id": "TKT-999"}, 404, "ticket_id"),
        ({"dataset": "nope"}, 404, "dataset"),
        ({"split": "test"}, 422, "split"),
        ({"profile": "lenient"}, 422, "profile"),
    ],
)
def test_a_bad_reset_names_its_field_and_starts_nothing(http, body, status, field):
    refused = http.post("/reset", json=body)
    assert (refused.status_code, refused.json()["field"]) == (status, field)
    assert "Send a reset first" in http.post("/step", json={}).json()["detail"]


def test_a_step_after_the_end_is_refused(http):
    http.post("/reset")
    http.post("/step", json={})
    refused = http.post("/step", json={})
    assert (refused.status_code, "ended at step 1" in refused.json()["detail"]) == (409, True)


@pytest.mark.parametrize("route", ["reset", "step", "batch/step"])
def test_an_unknown_environment_is_told_the_known_ones(http, route):
    refused = http.post(f"/envs/nope/{route}", json={"requests": []})
    assert (refused.status_code, "smart-inbox" in refused.json()["detail"]) == (404, True)


def test_the_wrong_method_is_refused(http):
    refused = http.get("/step")
    assert (refused.status_code, "POST" in refused.headers["allow"]) == (405, True)


def test_a_batch_over_the_limit_starts_nothing(http):
    refused = http.post("/batch/reset", json={"requests": [{}] * (MAX_BATCH_SIZE + 1)})
    assert (refused.status_code, http.get("/state").status_code) == (413, 409)


@pytest.mark.parametrize("case", ODD_VALUES)
@pytest.mark.parametrize("as_completion", [False, True])
def test_whatever_a_model_emits_is_graded_and_stored(http, server, case, as_completion):
    sent, kept = ODD_VALUES[case]
    episode = http.post("/reset", json={"task": "HARD", "seed": 42}).json()["episode_id"]
    fields = ("category", "resolution_suggestion", "estimated_resolution_hours")
    action = '{"priority": "HIGH", ' + ", ".join(f'"{name}": {sent}' for name in fields[:2]) + "}"
    body = json.dumps({"completion": f"\x00\ud83d {action}"}) if as_completion else action
    assert http.post("/step", content=body).json()["info"]["reward_breakdown"]["components"][
        "priority"
    ] == pytest.approx(0.25)
    assert http.post("/step", content=f'{{"{fields[2]}": {sent}}}').status_code == 200
    stored = server.sql(
        "SELECT action FROM analytics.steps WHERE episode_id = $1 ORDER BY step", episode
    )
    assert json.loads(stored[0]["action"])["category"] == kept
    assert http.get("/state").json()["step_count"] == 2
