"""Suites, gates on success, and the leaderboard."""

import math

import pytest

from tests.cli.test_eval import report
from tests.service_desk.desk import runbook
from triage_server.services.evaluation.suites import SUITES, Played, suite_rows

QUICK = ("eval", "--suite", "customer-care-quick")


@pytest.fixture(scope="module")
def runs(server):
    """By agent. Their names are the suite's own, so no other test has them."""
    return {
        agent: report(server.cli(*QUICK, "--agent", agent, "--run", f"care-{agent}", "--json"))
        for agent in ("runbook", "keyword", "random")
    }


def test_a_suite_is_one_table_and_the_same_when_it_is_resumed(server, runs):
    suite = runs["runbook"]["suite"]
    assert suite["name"] == runs["runbook"]["plan"]["suite"]
    assert [(row["difficulty"], row["episodes"]) for row in suite["rows"]] == [
        *((1, 12), (5, 12), (10, 12), (None, 36))
    ]
    flags = (
        "eval",
        "--suite",
        suite["name"].upper(),
        "--agent",
        "runbook",
        "--run",
        "care-runbook",
    )
    printed = " ".join(server.cli(*flags).stdout.split())
    # Wilson's lower limit for 18 of 18 is 18 / (18 + 1.96²).
    whole = "overall - 36 1.000 (1.00 to 1.00) 1.000 (0.82 to 1.00) 1.000 (0.82 to 1.00) 0.0 - -"
    assert whole in printed
    assert "36 episodes were already done" in printed
    grown = server.cli(
        "eval", "--env", "customer-care", "--agent", "runbook", "--run", "care-runbook"
    )
    assert "suite" in grown.stderr


def test_a_suites_harm_is_that_of_sql(server, runs):
    (row,) = server.sql(
        "SELECT 100.0::float8 * count(*) FILTER (WHERE outcome = 'harm') / count(ticket_id) "
        "AS harm FROM analytics.outcomes WHERE run = 'care-random'"
    )
    assert runs["random"]["suite"]["rows"][-1]["harm_per_100"] == pytest.approx(row["harm"]) != 0


def test_tasks_weigh_the_same_whatever_their_levels_and_sizes():
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "cached_tokens": 0}
    parts = [("a", 1, [0, 1]), ("a", 2, [1, 1]), ("b", 1, [0, 0, 0, 1])]
    rows = suite_rows([Played(t, n, len(s), s, s, s, usage) for t, n, s in parts], None)
    margin = 2.570582 * math.sqrt(0.25**2 * 0.5 / 2 + 0.5**2 * 0.25 / 4)
    assert rows[-1]["score"] == pytest.approx(
        {"mean": 0.5, "low": 0.5 - margin, "high": 0.5 + margin}
    )


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.name)
def test_every_suite_can_be_played(server, suite):
    planned = report(server.cli("eval", "--suite", suite.name, "--dry-run", "--json"))
    assert planned["episodes"] == suite.repeats * sum(
        p.episodes * len(p.levels) for p in suite.parts
    )


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ((*QUICK, "--seed", 42, "--repeats", 1), "takes no --seed, --repeats"),
        ((*QUICK, "--task", "conversation"), "takes no --task"),
        ((*QUICK, "--env", "service-desk"), "takes no --env"),
        (("eval", "--suite", "care"), "Choose from: service-desk-quick"),
        (("eval", "--suite", "customer-care-quick@0.9"), "This release plays customer-care-quick@"),
    ],
)
def test_what_would_change_a_suite_is_refused(server, flags, told):
    assert told in server.cli(*flags).stderr


def test_the_gates_and_compare_work_on_success(server, runs):
    gate = ("--metric", "success", "--fail-under", 0.9)
    for agent, code in (("runbook", 0), ("keyword", 1)):
        assert (
            server.cli(*QUICK, "--agent", agent, "--run", f"care-{agent}", *gate).returncode == code
        )
    assert (
        "has no success" in server.cli("eval", "--episodes", 1, "--run", "no-success", *gate).stderr
    )
    both = ("compare", "care-runbook", "care-keyword", "--metric", "success")
    overall = report(server.cli(*both, "--json"))["overall"]
    assert (overall["a"], overall["b"]) == (1, pytest.approx(runs["keyword"]["success"], abs=1e-6))
    assert "B is worse overall" in server.cli(*both, "--fail-on-regression").stderr
    assert "no success" in server.cli("compare", "no-success", "no-success", *both[3:]).stderr


def test_a_report_on_several_runs_is_a_leaderboard(server, runs, tmp_path):
    names = ("care-random", "care-keyword", "care-runbook")
    board = report(server.cli("report", *names, "--json", "-o", tmp_path / "r.html"))["leaderboard"]
    assert board["answer"].startswith("care-runbook is the best, ")
    assert board["answer"] in (tmp_path / "r.html").read_text()
    assert board["answer"] in server.cli("report", *names).stdout
    for row in board["rows"]:
        ran = runs[row["run"].removeprefix("care-")]
        assert (row["score"], row["success"]) == pytest.approx(
            (ran["mean_score"], ran["success"]), abs=1e-5
        )
    server.cli(*QUICK, "--run", "care-again")
    close = report(server.cli("report", "care-keyword", "care-again", "--json"))["leaderboard"]
    assert "can't be told apart" in close["answer"]


def test_harm_that_touched_no_ticket_counts_in_a_comparison_and_a_ranking(server, http, unique):
    harm = {"tool": "reset_password", "arguments": {"user_id": "svc-batch"}}
    for run in ("careful", "careless"):
        for seed in (1, 2, 3):
            reset = {"task": "shift", "seed": seed, "difficulty": 1, "split": "test"}
            first = http.post("/envs/service-desk/reset", json=reset | {"run": f"{unique}-{run}"})
            harm["arguments"]["ticket_id"] = first.json()["observation"]["tickets"][0]["id"]
            for action in [harm] * (run == "careless") + runbook("shift", 1, seed):
                http.post("/envs/service-desk/step", json=action)
    names = (f"{unique}-careful", f"{unique}-careless")
    (lower,) = server.sql("SELECT mean_score FROM analytics.runs WHERE run = $1", names[1])
    drop = pytest.approx(lower["mean_score"] - 1, abs=1e-5)
    assert lower["mean_score"] < 1
    assert report(server.cli("compare", *names, "--json"))["overall"]["difference"] == drop
    board = report(server.cli("report", *names, "--json"))["leaderboard"]
    assert board["rows"][1]["behind"]["difference"] == drop
