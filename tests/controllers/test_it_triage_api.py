"""The original's /api/v1 routes."""

import httpx
import pytest

PHISHING = {
    "priority": "CRITICAL",
    "category": "SECURITY",
    "assigned_team": "SECURITY_OPS",
    "similar_ticket_ids": ["TKT-011", "TKT-012"],
    "estimated_resolution_hours": 2,
}


def test_the_originals_four_calls_work_with_no_session_or_id(server):
    api = f"{server.url}/api/v1"
    first = httpx.post(f"{api}/reset", json={"task_type": "EASY", "seed": 42}).json()
    assert (first["ticket_id"], first["step_count"], first["max_steps"]) == ("TKT-001", 0, 1)

    step = httpx.post(f"{api}/step", json={"priority": "HIGH", "reasoning": "A deadline."}).json()
    assert (step["reward"], step["done"]) == (1.0, True)
    assert step["info"]["reward_breakdown"]["components"] == {"priority": 1.0}

    baseline = httpx.post(f"{api}/baseline/run?taskTypes=EASY,MEDIUM,HARD", timeout=60).json()
    assert baseline["agent"] == "keyword"
    assert list(baseline["scores"]) == ["EASY", "MEDIUM", "HARD"]
    assert baseline["mean_score"] == pytest.approx(sum(baseline["scores"].values()) / 3, abs=1e-6)

    state = httpx.get(f"{api}/state").json()
    assert state["episode_id"] == first["episode_id"]
    assert state["ground_truth"]["priority"] == "HIGH"


def test_a_reset_needs_no_body(http):
    assert http.post("/api/v1/reset").json()["task_type"] == "EASY"


@pytest.mark.parametrize("field", ["task", "task_id", "task_type"])
def test_a_task_is_named_in_any_of_three_fields_and_any_case(http, field):
    assert http.post("/api/v1/reset", json={field: " hard"}).json()["task_type"] == "HARD"


def test_a_reset_takes_its_options_from_the_query_too(http):
    first = http.post("/api/v1/reset?task_type=MEDIUM&seed=43").json()
    assert (first["task_type"], first["ticket_id"]) == ("MEDIUM", "TKT-002")


def test_hard_runs_three_steps_and_scores_their_mean(http):
    http.post("/api/v1/reset", json={"task_type": "HARD", "ticket_id": "TKT-010"})
    steps = [http.post("/api/v1/step", json=body).json() for body in ({}, PHISHING, PHISHING)]
    assert [(step["reward"], step["done"]) for step in steps] == [
        (0.0, False),
        (0.7, False),
        (0.7, True),
    ]
    state = http.get("/api/v1/state").json()
    assert (state["cumulative_reward"], state["score"]) == (1.4, pytest.approx(1.4 / 3, abs=1e-6))


@pytest.mark.parametrize(
    "body",
    [
        {"priority": " high "},
        {"action": {"priority": "HIGH"}},
        {"completion": '{"priority": "HIGH"}'},
        {"completion": 'Sure!\n```json\n{"priority": "HIGH"}\n```\nAnything else?'},
        {"action": {"completion": 'Not {"priority": "LOW"} but {"priority": "HIGH"}.'}},
    ],
)
def test_a_step_is_flat_or_enveloped_or_a_raw_reply(http, body):
    http.post("/api/v1/reset", json={"seed": 42})
    assert http.post("/api/v1/step", json=body).json()["reward"] == 1.0


def test_a_reply_with_no_action_in_it_is_a_stored_step_that_earns_nothing(http, server):
    episode = http.post("/api/v1/reset").json()["episode_id"]
    step = http.post("/api/v1/step", json={"completion": "It sounds urgent."}).json()
    assert step["reward"] == 0
    assert "No JSON object" in step["info"]["parse_error"]
    stored = server.sql("SELECT completion FROM analytics.steps WHERE episode_id = $1", episode)
    assert stored == [{"completion": "It sounds urgent."}]


def test_prompts_come_with_every_reply_only_on_request(http):
    assert "messages" not in http.post("/api/v1/reset").json()["metadata"]
    first = http.post("/api/v1/reset", json={"task": "HARD", "prompt": True}).json()
    second = http.post("/api/v1/step", json={"priority": "urgent"}).json()
    assert [message["role"] for message in first["metadata"]["messages"]] == ["system", "user"]
    assert first["ticket_description"] in first["metadata"]["messages"][1]["content"]
    assert '"urgent" is not valid' in second["metadata"]["messages"][1]["content"]


def test_info_gives_the_tasks_and_both_schemas(http):
    info = http.get("/api/v1/info").json()
    assert (info["name"], info["version"][:2]) == ("it-triage", "2.")
    assert [(task["name"], task["max_steps"]) for task in info["tasks"]] == [
        ("EASY", 1),
        ("MEDIUM", 1),
        ("HARD", 3),
    ]
    assert "CRITICAL" in info["action_schema"]["properties"]["priority"]["enum"]
    assert "ticket_title" in info["observation_schema"]["properties"]
