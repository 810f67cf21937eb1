"""One overall answer from the rankings of several tasks."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from triage_gym_sdk import Json
from triage_server.services.reports.score_text import three_places

Behind = Callable[[str, str], Json]
"""In one group, the second run's score less the first's."""


def leaderboard(groups: Sequence[tuple[Json, Behind]]) -> Json | None:
    """Of the whole runs, on the tasks that they all played, each of which weighs the same."""
    runs = list(dict.fromkeys(r["run"] for g, _ in groups for r in g["rows"] if r["is_whole"]))
    common = [(g, found) for g, found in groups if {r["run"] for r in g["rows"]} >= set(runs)]
    if len(runs) < 2 or not common:
        return None
    rows = [_row([r for g, _ in common for r in g["rows"] if r["run"] == run]) for run in runs]
    rows.sort(key=lambda row: -row["score"])
    # A world's tasks have their own tickets. Elsewhere they may grade the same ones.
    are_apart = all(group["rows"][0]["work"] for group, _ in common)
    best, *others = rows
    for row in others:
        row["behind"] = _overall([found(best["run"], row["run"]) for _, found in common], are_apart)
    return {
        "tasks": [group["task"] for group, _ in common],
        "rows": rows,
        "answer": _answer(best["run"], others),
    }


def _row(tasks: list[Json]) -> Json:
    works, costs = [it["work"] for it in tasks if it["work"]], [it["cost"]["total"] for it in tasks]
    harm = [(work["per_100"]["harm"], work["tickets"]) for work in works]
    return {
        "run": tasks[0]["run"],
        "agent": tasks[0]["agent"],
        "score": fmean(task["shared_score"] for task in tasks),
        "success": fmean(task["shared_success"] for task in tasks)
        if len(works) == len(tasks)
        else None,
        "harm_per_100": fmean(*zip(*harm, strict=True)) if harm else None,
        "cost": None if None in costs else sum(costs),
        "behind": None,
    }


def _overall(tasks: list[Json], are_apart: bool) -> Json:
    difference = fmean(task["difference"] for task in tasks)
    if any(task["low"] is None for task in tasks):
        return {"difference": difference, "low": None, "high": None}
    margins = [max(it["high"] - it["difference"], it["difference"] - it["low"]) for it in tasks]
    margin = (math.hypot(*margins) if are_apart else sum(margins)) / len(tasks)
    return {"difference": difference, "low": difference - margin, "high": difference + margin}


def _answer(best: str, others: list[Json]) -> str:
    close = [
        it["run"] for it in others if it["behind"]["high"] is None or it["behind"]["high"] >= 0
    ]
    if close:
        return f"No run is surely the best: {best} can't be told apart from {', '.join(close)}."
    lead = three_places(-others[0]["behind"]["difference"])
    return f"{best} is the best, {lead} ahead of {others[0]['run']}."
