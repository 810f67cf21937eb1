"""A ranking, a gate or an interval says no more than the episodes behind it."""

import pytest

from tests.deciding.desk import printed
from tests.importing.exports import upload
from tests.reports.runs import get, play

PRIORITIES = ("High", "Low")


@pytest.fixture
def answer(admin, unique):
    """Plays tickets of a dataset of 80, and is right on those in `right`."""
    rows = "".join(f"{n},Ticket number {n},{PRIORITIES[n % 2]}\n" for n in range(80))
    upload(admin, unique, f"id,title,priority\n{rows}", split="test")

    def run(name, tickets, right, unfinished=()):
        for n in tickets:
            step = [] if n in unfinished else [{"priority": PRIORITIES[(n + (n not in right)) % 2]}]
            play(admin, f"{unique}-{name}", *step, dataset=unique, ticket_id=str(n))
        return f"{unique}-{name}"

    return run


def test_runs_are_ranked_on_the_tickets_that_they_share(server, answer):
    small = answer("small", range(10), range(8))
    middle = answer("middle", range(20), range(9))
    large = answer("large", range(80), range(3, 80))
    (group,) = printed(server.cli("report", small, middle, large, "--json"))["groups"]
    assert [(row["run"], row["shared_score"]) for row in group["rows"]] == [
        (middle, 0.9),
        (small, 0.8),
        (large, 0.7),
    ]
    assert [row["behind"]["difference"] for row in group["rows"][1:]] == pytest.approx([-0.1, -0.2])
    paired = printed(server.cli("compare", middle, small, "--json"))["overall"]
    assert group["rows"][1]["behind"]["low"] == pytest.approx(paired["low"], abs=1e-3)
    assert "on the 10 shared" in server.cli("report", small, large).stdout


def test_runs_with_no_ticket_in_common_are_not_ranked(server, answer):
    runs = answer("a", range(3), range(3)), answer("b", range(3, 6), ())
    found = printed(server.cli("report", *runs, "--json"))
    assert (len(found["groups"]), len(found["not_comparable"])) == (2, 1)


def test_runs_at_different_levels_are_not_comparable(server, unique, tmp_path):
    runs = [f"{unique}-{level}" for level in (1, 10)]
    for run, level in zip(runs, (1, 10), strict=True):
        desk = ("--env", "service-desk", "--task", "fix", "--episodes", 2, "--agent", "random")
        server.cli("eval", *desk, "--difficulty", level, "--run", run)
    said = server.cli("report", *runs, "-o", tmp_path / "report.html").stdout
    for text in (said, (tmp_path / "report.html").read_text()):
        assert "Not comparable" in text
        assert f"{runs[1]} used difficulty 10" in text
    assert len(printed(server.cli("report", *runs, "--json"))["groups"]) == 2
    assert "used difficulty 10" in server.cli("compare", *runs).stdout


def test_a_run_that_lacks_the_others_tickets_fails_the_gate(server, answer):
    whole, part = answer("whole", range(10), range(10)), answer("part", range(3), range(3))
    for gate in (("--fail-on-regression",), ("--max-drop", 0.5)):
        assert "B lacks 7 of A's" in server.cli("compare", whole, part, *gate).stderr
        assert "A lacks 7 of B's" in server.cli("compare", part, whole, *gate).stderr


def test_pruning_does_not_make_a_run_whole(server, answer):
    runs = [answer(name, range(10), range(3), unfinished=range(3, 10)) for name in "ab"]
    for run in runs:
        server.cli("db", "prune", "--unfinished", "--run", run)
    gate = server.cli("compare", *runs, "--fail-on-regression")
    assert (gate.returncode, "lost 7 episodes" in gate.stderr) == (1, True)


def test_a_pruned_evaluation_is_whole_once_it_is_played_again(server, unique):
    command = ("eval", "--task", "EASY", "--episodes", 3, "--run", unique)
    server.cli(*command)
    aged = "UPDATE episodes SET updated_at = '2001-01-01' WHERE run = $1 AND seed = 42"
    server.sql(aged, unique)
    server.cli("db", "prune", "--older-than", "52w", "--run", unique)
    assert server.cli("compare", unique, unique, "--fail-on-regression").returncode == 1
    server.cli(*command)
    assert server.cli("compare", unique, unique, "--fail-on-regression").returncode == 0


def test_a_repeated_text_counts_once_in_every_interval(server, admin, unique):
    rows = [f"R{n},Password reset,High" for n in range(30)]
    rows += [f"N{n},Another fault {n},Low" for n in range(3)]
    upload(admin, unique, "\n".join(["id,title,priority", *rows]), split="test")
    upload(admin, unique, "id,title,priority\nT1,Password help,High\n", split="train")
    command = (
        "eval",
        "--dataset",
        unique,
        "--task",
        "EASY",
        "--agent",
        "majority",
        "--run",
        unique,
    )
    assert "29 tickets repeat another's text" in server.cli(*command).stdout
    ran = printed(server.cli(*command, "--json"))
    # Student's t, with three degrees of freedom, over one cluster of 30 and three of one.
    expected = pytest.approx((0.558, 1), abs=1e-3)
    (reported,) = get(admin, "runs/report", run=unique)["tasks"]
    (viewed,) = server.sql("SELECT * FROM analytics.run_scores WHERE run = $1", unique)
    for task in (ran["tasks"][0], ran["decision"][0], reported, viewed):
        assert (task["low"], task["high"]) == expected
    assert ran["decision"][0]["alone"]["share"] is None
    by_label = {row["value"]: row for row in ran["decision"][0]["slices"][0]["rows"]}
    assert by_label["High"]["low"] == pytest.approx(0.207, abs=1e-3), "Wilson's, for one of one"


def test_one_text_alone_has_no_interval(server, admin, unique):
    rows = "".join(f"R{n},Password reset,{PRIORITIES[n % 2]}\n" for n in range(6))
    upload(admin, unique, f"id,title,priority\n{rows}", split="test")
    ran = printed(
        server.cli("eval", "--dataset", unique, "--task", "EASY", "--run", unique, "--json")
    )
    (viewed,) = server.sql("SELECT low FROM analytics.run_scores WHERE run = $1", unique)
    compared = get(admin, "runs/compare", a=unique, b=unique)["overall"]
    assert [each["low"] for each in (ran["tasks"][0], viewed, compared)] == [None] * 3
