import json

import pytest

from tests.reports.runs import answer, get, play, play_by_keywords
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.services.reports.statistics import t_critical


@pytest.mark.parametrize(
    "path", ["runs", "runs/report", "runs/compare", "runs/export", "episodes", "episodes/any"]
)
def test_every_route_needs_the_admin_token(http, path):
    assert http.get(f"/api/v1/{path}").status_code == 401


def test_a_report_counts_the_repeats_of_a_ticket_as_one_cluster(admin, unique):
    for priority in ("HIGH", "HIGH", "HIGH"):
        answer(admin, unique, "TKT-001", priority)
    answer(admin, unique, "TKT-010", "HIGH")
    play(admin, unique)

    report = get(admin, "runs/report", run=unique)
    assert (report["episodes"], report["finished"], report["mean_score"]) == (5, 4, 0.875)
    (task,) = report["tasks"]
    assert (task["clusters"], task["score"], task["pass_rate"]) == (2, 0.75, 0.5)
    breakdown = report["breakdown"]
    assert [block["score"] for block in breakdown["curve"]] == [1, 1, 1, 0.5]
    (confusion,) = breakdown["confusions"]
    assert (confusion["field"], confusion["accuracy"]) == ("priority", 0.75)
    assert confusion["cells"] == [
        {"truth": "HIGH", "answer": "HIGH", "tickets": 3},
        {"truth": "CRITICAL", "answer": "HIGH", "tickets": 1},
    ]
    assert [(part["name"], part["per_episode"]) for part in breakdown["credit"]] == [
        ("priority", 0.875)
    ]
    assert [(row["ticket_id"], row["score"]) for row in breakdown["worst_tickets"]] == [
        ("TKT-010", 0.5)
    ]


def test_newest_steps_narrows_the_score_but_not_the_curve(admin, unique):
    answer(admin, unique, "TKT-010", "LOW")
    newest = answer(admin, unique, "TKT-001", "HIGH")
    report = get(admin, "runs/report", run=unique, newest_steps=1)
    assert [(t["counted"], t["finished"], t["score"]) for t in report["tasks"]] == [(1, 2, 1)]
    assert (len(report["breakdown"]["curve"]), report["breakdown"]["from_id"]) == (2, newest)


def test_a_fork_is_marked_and_enters_no_score(admin, server, unique):
    parent = answer(admin, unique, "TKT-001", "HIGH")
    fork = admin.post(f"/api/v1/episodes/{parent}/fork", json={"run": unique}).json()["episode_id"]
    answer(admin, unique, "TKT-010", "HIGH")
    expected = {"episodes": 2, "forks": 1, "mean_score": 0.75}
    assert expected.items() <= get(admin, "runs/report", run=unique).items()
    assert expected.items() <= get(admin, "runs", text=unique)["runs"][0].items()
    in_sql = "SELECT episodes, forks, mean_score FROM analytics.runs WHERE run = $1"
    assert server.sql(in_sql, unique) == [expected]
    shown = get(admin, f"episodes/{fork}")
    assert (shown["forked_from"], shown["steps"][0]["inherited"]) == (parent, True)


def test_runs_of_any_name_are_paged_without_gaps_even_with_no_row(admin, server, unique):
    names = [f"{unique}{tail}" for tail in ("/../a?b#c", " ünï 票", "<b>'\"%_\\", "\n:x")]
    for name in names:
        play(admin, name)
    server.sql("DELETE FROM runs WHERE name = $1", names[1])
    first = get(admin, "runs", text=unique, limit=3)
    second = get(admin, "runs", text=unique, limit=3, cursor=first["next_cursor"])
    assert [run["run"] for run in first["runs"] + second["runs"]] == names[::-1]
    assert second["next_cursor"] is None
    assert [get(admin, "runs/report", run=name)["episodes"] for name in names] == [1] * 4
    assert server.sql("SELECT episodes FROM analytics.runs WHERE run = $1", names[1])


def test_the_report_gives_the_scores_that_eval_printed(admin, server, unique):
    flags = ("--agent", "random", "--repeats", 2, "--run", unique, "--json")
    printed = json.loads(server.cli("eval", *flags).stdout)["tasks"]
    reported = get(admin, "runs/report", run=unique)["tasks"]
    for one, other in zip(printed, reported, strict=True):
        for key in ("task", "score", "low", "high"):
            assert other[key] == pytest.approx(one[key], abs=1e-6)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_views_hold_the_same_figures_as_the_report(admin, server, unique, name):
    for seed in (1, 1, 2, 3, 4, 5, 6):
        play_by_keywords(admin, ENVIRONMENTS[name], unique, dataset="generated", seed=seed)
    report = get(admin, "runs/report", run=unique)
    breakdown = report["breakdown"]

    def agree(view, rows, *columns, rest=""):
        query = f"SELECT {', '.join(columns)} FROM analytics.{view} WHERE run = $1 {rest}"
        found = server.sql(query, unique)
        assert len(found) == len(rows) > 0
        for row in rows:
            assert pytest.approx({column: row[column] for column in columns}, abs=2e-4) in found

    agree(
        "run_scores", report["tasks"], "finished", "clusters", "score", "low", "high", "pass_rate"
    )
    agree("run_curve", breakdown["curve"], "score")
    agree("run_credit", breakdown["credit"], "kind", "name", "total", "steps", "unpaid_steps")
    cells = [cell | {"field": m["field"]} for m in breakdown["confusions"] for cell in m["cells"]]
    agree("run_confusions", cells, "field", "truth", "answer", "tickets")
    worst = "AND score < 0.999 ORDER BY score, plays DESC, ticket_id LIMIT 10"
    agree("run_tickets", breakdown["worst_tickets"], "ticket_id", "plays", "score", rest=worst)


def test_the_margin_in_sql_is_students(server):
    rows = server.sql("SELECT n, analytics.margin(sqrt(n), n) AS t FROM generate_series(1, 40) n")
    expected = [None, *(pytest.approx(t_critical(n), rel=2e-4) for n in range(1, 40))]
    assert [row["t"] for row in rows] == expected


def test_a_comparison_pairs_only_the_shared_tickets(admin, server, unique):
    a, b = f"{unique}/a", f"{unique}/b"
    for run, ticket, priority in (
        *((a, "TKT-001", "HIGH"), (a, "TKT-010", "LOW"), (a, "TKT-002", "LOW")),
        *((b, "TKT-001", "MEDIUM"), (b, "TKT-010", "CRITICAL")),
    ):
        answer(admin, run, ticket, priority)
    result = get(admin, "runs/compare", a=a, b=b)
    assert result["comparable"]
    expected = {"tickets": 2, "only_a": 1, "only_b": 0, "a": 0.5, "b": 0.75, "difference": 0.25}
    assert expected.items() <= result["tasks"][0].items()
    assert (result["overall"]["low"], result["overall"]["high"]) == (-1, 1)
    assert [(t["ticket_id"], t["difference"]) for t in result["better"] + result["worse"]] == [
        ("TKT-010", 1),
        ("TKT-001", -0.5),
    ]
    assert json.loads(server.cli("compare", a, b, "--json").stdout) == result
    assert "+0.250" in server.cli("compare", a, b).stdout


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ({"profile": "strict"}, "A used published v1, and B used strict v"),
        ({"dataset": "generated"}, "A used builtin v1, and B used generated v1"),
        ({"task": "MEDIUM"}, "no ticket in common"),
    ],
)
def test_unlike_runs_are_flagged(admin, unique, other, reason):
    play(admin, f"{unique}a", {}, seed=1)
    play(admin, f"{unique}b", {}, seed=1, **other)
    result = get(admin, "runs/compare", a=f"{unique}a", b=f"{unique}b")
    assert not result["comparable"]
    assert reason in " ".join(result["reasons"])


@pytest.mark.parametrize(
    ("path", "status", "field"),
    [
        ("runs?cursor=nonsense", 422, "cursor"),
        ("runs?limit=0", 422, "limit"),
        ("runs/report", 422, "run"),
        ("runs/report?run=a%00b", 422, "run"),
        ("runs/report?run=never-played", 404, "run"),
        ("runs/compare?a=never-played&b=x", 404, "run"),
        ("runs/export?run=x&format=xlsx", 422, "format"),
        ("episodes?min_score=nan", 422, "min_score"),
        ("episodes?status=lost", 422, "status"),
        ("episodes?truth=HIGH", 422, "field"),
        ("episodes?cursor=7", 422, "cursor"),
        ("episodes?enviroment=it-triage", 422, None),
        ("episodes/7", 404, "episode_id"),
    ],
)
def test_bad_input_is_refused_by_name(admin, path, status, field):
    reply = admin.get(f"/api/v1/{path}")
    assert (reply.status_code, reply.json().get("field")) == (status, field)
