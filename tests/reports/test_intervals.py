"""Tickets of one problem, and the replies of one GRPO group, are not independent."""

import json
import math
from collections import defaultdict
from statistics import fmean

import pytest

from tests.reports.runs import answer, get
from triage_server.services.reports.statistics import t_critical

GENERATED = {"task": "MEDIUM", "dataset": "generated", "split": "test"}


def knowing_half_the_problems(admin, run, *, knows=True):
    """Right on every ticket of some problems, and on none of the others."""
    scores = defaultdict(list)
    for seed in range(120):
        admin.post("/reset", json=GENERATED | {"run": run, "seed": seed})
        truth = admin.get("/state").json()["ground_truth"]
        action = truth if knows and len(truth["problem"]) % 2 else {}
        scores[truth["problem"]].append(
            admin.post("/step", json={"action": action}).json()["reward"]
        )
    return list(scores.values())


def test_a_score_that_the_problem_decides_gets_an_interval_over_problems(admin, server, unique):
    problems = knowing_half_the_problems(admin, unique)
    mean, count = fmean(each for one in problems for each in one), len(problems)
    excess = sum((sum(one) - len(one) * mean) ** 2 for one in problems)
    margin = t_critical(count - 1) * math.sqrt(count / (count - 1) * excess) / 120
    assert margin > 2 * 1.98 * math.sqrt(mean * (1 - mean) / 120)
    expected = pytest.approx((mean - margin, mean + margin))

    (task,) = get(admin, "runs/report", run=unique)["tasks"]
    assert ((task["low"], task["high"]), task["problems"]) == (expected, count)
    (row,) = server.sql("SELECT low, high FROM analytics.run_scores WHERE run = $1", unique)
    assert (row["low"], row["high"]) == expected

    knowing_half_the_problems(admin, f"{unique}-idle", knows=False)
    compared = get(admin, "runs/compare", a=f"{unique}-idle", b=unique)
    for difference in (compared["overall"], *compared["tasks"]):
        assert (difference["low"], difference["high"]) == expected


def test_eval_prints_the_same_interval(admin, server, unique):
    flags = ("--dataset", "generated", "--task", "MEDIUM", "--episodes", 200, "--run", unique)
    (printed,) = json.loads(server.cli("eval", "--agent", "keyword", *flags, "--json").stdout)[
        "tasks"
    ]
    (task,) = get(admin, "runs/report", run=unique)["tasks"]
    assert (printed["low"], printed["high"]) == pytest.approx((task["low"], task["high"]), abs=1e-6)


@pytest.mark.parametrize("bound", [{}, {"newest_steps": 1}])
def test_the_curve_counts_a_group_once(admin, unique, bound):
    for group in range(20):
        ticket = ("TKT-001", "TKT-010")[group % 2]
        for _ in range(2):
            answer(admin, unique, ticket, "HIGH", seed=group % 2)
    block = get(admin, "runs/report", run=unique, **bound)["breakdown"]["curve"][0]
    # Five episodes in two groups, which score 1, 1, 1 and 0.5, 0.5.
    assert (block["episodes"], block["margin"]) == (5, pytest.approx(12.706 * 0.24))
