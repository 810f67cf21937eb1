"""The service desk on a real server: durable, queryable, and playable by hand."""

import json
import signal

import httpx
import pytest
from playwright.sync_api import expect

from harness.stack import ADMIN_TOKEN
from tests.service_desk.desk import runbook

BASE = "/envs/service-desk"


def test_a_reset_gives_tickets_and_tools_and_the_end_gives_success(http):
    reply = http.post(f"{BASE}/reset", json={"task": "fix", "seed": 3, "difficulty": 5}).json()
    assert reply["observation"]["tickets"][0]["id"].startswith("INC-")
    tool = reply["metadata"]["tools"][1]
    assert (tool["type"], tool["function"]["parameters"]["required"]) == ("function", ["ticket_id"])
    paid = 0
    for action in runbook("fix", 5, 3, "train"):
        reply = http.post(f"{BASE}/step", json={"action": action}).json()
        paid += reply["reward"]
    assert (paid, reply["info"]["score"], reply["info"]["success"]) == (1, 1, True)
    assert http.get(f"{BASE}/state").json()["ground_truth"] is None


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"difficulty": 11}, "<= 10"),
        ({"faults": "disk_ful"}, "has no kind 'disk_ful'"),
        ({"task": "fix", "faults": ["joiner"]}, "fix has no kind"),
        ({"profile": "published"}, "Choose from: strict"),
        ({"ticket_id": "INC-1"}, "Give a seed"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(http, option, cause):
    assert cause in http.post(f"{BASE}/reset", json=option).json()["detail"]


def test_a_shift_survives_kill_9_forks_and_replays(start_server):
    server, actions = start_server(), runbook("shift", 6, 1, "train")
    with httpx.Client(base_url=server.url + BASE, timeout=60) as http:
        reply = http.post("/reset", json={"task": "shift", "seed": 1, "difficulty": 6}).json()
        episode = reply["episode_id"]
        for number, action in enumerate(actions):
            if number in (1, 40):
                server.stop(signal.SIGKILL)
                server.start()
            reply = http.post("/step", json=action).json()
        assert reply["info"]["success"]
        fork = http.post(f"{server.url}/api/v1/episodes/{episode}/fork", json={"step": 30}).json()
        for action in actions[30:]:
            branch = http.post("/step", json=action | {"episode_id": fork["episode_id"]}).json()
        assert (branch["observation"], branch["reward"]) == (reply["observation"], 1)
    assert server.cli("replay").stdout == "Replayed 2 episodes. 0 differ.\n"


@pytest.fixture
def careless(http, unique):
    plays = (runbook("request", 1, seed, faults=["password_reset"]) for seed in range(50))
    seed, play = next(each for each in enumerate(plays) if each[1][-2]["tool"] == "reset_password")
    """A password reset with no identity check, after a call with a wrong id."""
    reset = {
        "task": "request",
        "seed": seed,
        "difficulty": 1,
        "faults": "password_reset",
        "split": "test",
    }
    episode = http.post(f"{BASE}/reset", json=reset | {"run": unique}).json()["episode_id"]
    unchecked = play[-2:]
    for action in ({"tool": "get_user", "arguments": {"user_id": "<b>nobody</b>"}}, *unchecked):
        http.post(f"{BASE}/step", json=action)
    return episode


def test_one_query_names_the_tool_that_fails_and_one_the_rule_that_is_broken(
    server, careless, unique
):
    tools = "SELECT tool, error, difficulty FROM analytics.tool_calls WHERE run = $1 AND failed"
    rules = (
        "SELECT name, step FROM analytics.checks WHERE run = $1 AND kind = 'rule' AND NOT passed"
    )
    faults = "SELECT fault, score FROM analytics.faults WHERE run = $1"
    assert server.sql(tools, unique) == [
        {"tool": "get_user", "error": "unknown_id", "difficulty": 1}
    ]
    assert {"name": "identity_check", "step": 2} in server.sql(rules, unique)
    assert server.sql(faults, unique) == [{"fault": "password_reset", "score": 0}]


def test_the_console_leads_from_a_run_to_the_step_that_broke_a_rule(server, page, careless, unique):
    page.goto(f"{server.url}/console/run?run={unique}")
    page.get_by_label("token").fill(ADMIN_TOKEN)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("link", name="Level 1")).to_be_visible()
    expect(page.get_by_role("link", name="password reset", exact=True)).to_be_visible()
    page.locator("tr", has_text="identity check").get_by_role("link").click()
    page.locator("td.main a").click()
    broke = page.locator(".transcript li.broke")
    expect(broke).to_have_attribute("id", "step-2")
    expect(broke).to_contain_text("password_is_temporary")
    expect(page.locator("#step-1")).to_contain_text("<b>nobody</b>")


def test_eval_plays_each_level_and_resumes_the_runbook_mid_episode(server, unique):
    flags = ("--env", "service-desk", "--agent", "runbook", "--task", "fix", "--episodes", 2)
    flags += ("--difficulty", 2, "--difficulty", 9, "--run", unique, "--json")
    rows = json.loads(server.cli("eval", *flags).stdout)["tasks"]
    assert [(row["difficulty"], row["success"]) for row in rows] == [(2, 1), (9, 1)]
    own = "SELECT id FROM episodes WHERE run = $1"
    server.sql(f"DELETE FROM steps WHERE number > 2 AND episode_id IN ({own})", unique)
    server.sql("UPDATE episodes SET step_count = 2, done = false, score = 0 WHERE run = $1", unique)
    resumed = json.loads(server.cli("eval", *flags).stdout)
    assert (resumed["already_done"], resumed["mean_score"]) == (0, 1)
    assert "has no option difficulty" in server.cli("eval", "--difficulty", 2).stderr


def test_no_tool_has_a_length_that_llama_cpp_refuses(http):
    tools = http.post(f"{BASE}/reset", json={}).json()["metadata"]["tools"]
    fields = [f for tool in tools for f in tool["function"]["parameters"]["properties"].values()]
    assert 0 < max(field.get("maxLength", 0) for field in fields) < 2_000


def test_a_forks_messages_are_the_whole_conversation_so_far(http):
    opening = http.post(f"{BASE}/reset", json={"task": "fix", "seed": 3, "tools": True}).json()
    for action in runbook("fix", 3, 3, "train")[:3]:
        http.post(f"{BASE}/step", json=action)
    fork, body = f"/api/v1/episodes/{opening['episode_id']}/fork", {"step": 2, "request_id": "k"}
    first, again = (http.post(fork, json=body).json()["metadata"]["messages"] for _ in "12")
    assert first == again and first[:2] == opening["metadata"]["messages"]
    assert [each["role"] for each in first[2:]] == ["assistant", "tool"] * 2


def test_a_conversation_has_its_system_prompt_once(http):
    calls = {"reset": {"prompt": True}, "step": {"tool": "service_status"}, "end": {}}
    replies = [http.post(f"{BASE}/{route}", json=body).json() for route, body in calls.items()]
    roles = [[each["role"] for each in reply["metadata"]["messages"]] for reply in replies]
    assert roles == [["system", "user"], ["user"], ["user"]]


def test_a_step_export_names_the_ticket_and_the_level(http, admin, unique):
    reset = {"task": "shift", "seed": 1, "difficulty": 2, "run": unique}
    ticket = http.post(f"{BASE}/reset", json=reset).json()["observation"]["tickets"][1]
    http.post(f"{BASE}/step", json={"tool": "get_ticket", "arguments": {"ticket_id": ticket["id"]}})
    row = admin.get("/api/v1/runs/export", params={"run": unique, "format": "jsonl"}).json()
    assert row["ticket_id"].startswith(ticket["id"]) and row["truth"]
    assert (row["title"], row["difficulty"]) == (ticket["subject"], 2)
