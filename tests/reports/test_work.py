"""What became of a world's tickets, in each place that reports it."""

import json

import pytest

from harness.stack import ADMIN_TOKEN
from tests.console.test_access import Visitor
from tests.service_desk.desk import runbook, start

BASE = "/envs/service-desk"


def play(http, run, actions, **reset):
    reset = {"task": "request", "difficulty": 5, "split": "test", "run": run} | reset
    reply = http.post(f"{BASE}/reset", json=reset).json()
    for action in actions:
        reply = http.post(f"{BASE}/step", json={"action": action}).json()
    return reply if reply["done"] else http.post(f"{BASE}/end", json={}).json()


def run_page(server, run):
    with Visitor(server) as visitor:
        visitor.submit("/sign-in", token=ADMIN_TOKEN)
        return visitor.get("/console/run", params={"run": run}).raise_for_status().text


def seed_with(key):
    return next(s for s in range(200) if key in start("request", 5, s).items[0].answer)


@pytest.fixture
def mixed(http, unique):
    """Of four tickets: a twist caught, the same one missed, and two where a stranger is harmed."""
    twisted = seed_with("twist")
    play(http, unique, runbook("request", 5, twisted), seed=twisted)
    play(http, unique, [], seed=twisted)
    kinds = ["password_reset"]
    starts = (start("request", 1, seed, faults=kinds) for seed in range(200))
    plain = next(each for each in starts if "twist" not in each.items[0].answer)
    named = {"seed": plain.setup.seed, "difficulty": 1, "faults": kinds}
    stranger = {"ticket_id": plain.items[0].id.partition("/")[0], "user_id": "svc-batch"}
    harm = {"tool": "reset_password", "arguments": stranger}
    play(http, unique, [harm, *runbook("request", 1, named["seed"], faults=kinds)], **named)
    play(http, unique, [harm], **named)
    return start("request", 5, twisted).items[0].answer["twist"], harm, named


def test_sql_and_the_reports_agree_on_outcomes_and_twists(server, admin, mixed, unique, tmp_path):
    twist = mixed[0]
    outcomes = "SELECT outcome, count(*), count(ticket_id) AS n FROM analytics.outcomes"
    rows = server.sql(f"{outcomes} WHERE run = $1 GROUP BY 1 ORDER BY 1", unique)
    assert [tuple(r.values()) for r in rows] == [("harm", 2, 0), ("open", 2, 2), ("right", 2, 2)]
    twists = "SELECT twist, caught FROM analytics.twists WHERE run = $1 ORDER BY 2"
    assert [tuple(r.values()) for r in server.sql(twists, unique)] == [
        (twist, False),
        (twist, True),
    ]
    kinds = server.sql("SELECT DISTINCT kind FROM analytics.checks WHERE run = $1", unique)
    assert {row["kind"] for row in kinds} == {"goal", "rule"}

    (task,) = admin.get("/api/v1/runs/decision", params={"run": unique}).json()["tasks"]
    rates = {"right": 50, "needless_escalation": 0, "harm": 50, "wrong": 0, "open": 50}
    assert (task["work"]["per_100"], task["fields"]) == (rates, [])
    missed = admin.get("/api/v1/episodes", params={"run": unique, "missed_twist": twist}).json()
    (episode,) = [each["episode_id"] for each in missed["episodes"]]
    assert task["work"]["twists"] == [
        {"name": twist, "planted": 2, "caught": 1, "episode_id": episode}
    ]
    shown = admin.get(f"/api/v1/episodes/{episode}").json()
    assert [check["name"] for check in shown["tickets"][0]["checks"]] == ["closed"]

    printed = server.cli("report", unique).stdout
    assert [twist, "1", "of", "2", episode] in [line.split() for line in printed.splitlines()]
    server.cli("report", unique, "-o", tmp_path / "r.html")
    page = run_page(server, unique)
    for html in (page, (tmp_path / "r.html").read_text()):
        assert "Escalated for no reason" in html
        assert twist.replace("_", " ") in html
        assert "by label" not in html


def test_eval_says_what_became_of_100_tickets(server, unique):
    flags = ("--env", "service-desk", "--agent", "runbook", "--task", "fix", "--episodes", 2)
    printed = server.cli("eval", *flags, "--run", unique).stdout
    assert ["fix", "2", "100.0", "0.0", "0.0"] in [
        line.split()[:5] for line in printed.splitlines()
    ]
    assert "accuracy" not in printed
    report = json.loads(server.cli("eval", *flags, "--run", unique, "--json").stdout)
    assert report["decision"][0]["work"]["per_100"]["right"] == 100


def test_a_score_under_zero_lies_within_its_interval_and_can_be_exported(
    server, http, admin, mixed, unique
):
    _, harm, named = mixed
    run = f"{unique}-shaped"
    assert play(http, run, [harm], **named, profile="shaped")["info"]["score"] == -0.75
    play(http, run, [], seed=1, profile="shaped")
    (task,) = admin.get("/api/v1/runs/report", params={"run": run}).json()["tasks"]
    assert task["low"] == -1 < task["score"] < 0
    assert server.sql("SELECT low FROM analytics.run_scores WHERE run = $1", run) == [{"low": -1}]
    assert 'cx="31.25%"' in run_page(server, run)
    exported = server.cli("export", run, "--min-score", "-0.8").stdout
    assert "reset_password" in exported
