"""Compares two runs on the tickets that they share."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from triage_gym_sdk.data import Json
from triage_server.inputs.errors import Invalid
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.repositories.reports.comparisons import ComparisonRepository
from triage_server.services.reports.queries import CompareQuery
from triage_server.services.reports.runs import RunReports, task_order
from triage_server.services.reports.standing import doubts_about
from triage_server.services.reports.statistics import Bounds, difference_bounds, interval

_MUST_MATCH = {
    # Versions with one fingerprint hold the same tickets, and differ only in their policy.
    "datasets": ("{dataset} {fingerprint}", "{dataset} v{dataset_version}"),
    "rewards": ("{profile} v{reward_version}{by_judge}",) * 2,
    "options": ("{options}",) * 2,
}


class Comparisons:
    def __init__(self, comparisons: ComparisonRepository, runs: RunReports) -> None:
        self._comparisons = comparisons
        self._runs = runs

    async def compare(self, query: CompareQuery) -> Json:
        """Each difference is B's score less A's."""
        a, b = [await self._runs.described(run) for run in (query.a, query.b)]
        worlds = [name for name, it in ENVIRONMENTS.items() if it.presentation.conversational]
        by_success = query.metric == "success"
        of_a, of_b, paired = await asyncio.gather(
            self._runs.tasks(query.a),
            self._runs.tasks(query.b),
            self._comparisons.paired(query.a, query.b, query.limit, worlds, by_success=by_success),
        )
        others = {task["environment"] for task in of_a + of_b}.difference(worlds)
        if by_success and others:
            raise Invalid(f"{min(others)} has a score, and no success to compare.", field="metric")
        reasons = mismatches(of_a, of_b)
        if not paired["overall"]["tickets"]:
            reasons.append("The runs finished no ticket in common under the same task.")
        bounds = difference_bounds(task["profile"] for task in of_a + of_b)
        return {
            "a": query.a,
            "b": query.b,
            "metric": query.metric,
            "paired_by": "tickets" if others else "episodes",
            "comparable": not reasons,
            "reasons": reasons,
            "warnings": list(dict.fromkeys(doubts_about(a, of_a) + doubts_about(b, of_b))),
            "overall": _with_interval(paired["overall"], bounds),
            "tasks": [
                _with_interval(task, bounds) for task in sorted(paired["tasks"], key=task_order)
            ],
            "better": [ticket for ticket in paired["changed"] if ticket["difference"] > 0],
            "worse": [ticket for ticket in paired["changed"] if ticket["difference"] < 0],
        }


def _with_interval(row: Json, bounds: Bounds) -> Json:
    by_ticket = interval(row["difference"], row.pop("deviation"), row["tickets"], bounds)
    estimate = by_ticket.widened(row.pop("by_problem"), row.pop("texts"), bounds)
    return row | {"low": estimate.low, "high": estimate.high}


def mismatches(of_a: list[Json], of_b: list[Json], names: Sequence[str] = "AB") -> list[str]:
    """Why the scores of a task that both runs played don't mean the same."""
    reasons = []
    for what, forms in _MUST_MATCH.items():
        used_by_a, used_by_b = _used(of_a, *forms), _used(of_b, *forms)
        for (environment, task), a in used_by_a.items():
            b = used_by_b.get((environment, task), a)
            if a.keys() != b.keys():
                reasons.append(
                    f"The {what} of {environment} differ: "
                    f"{names[0]} used {', '.join(sorted(a.values()))}, "
                    f"and {names[1]} used {', '.join(sorted(b.values()))}."
                )
    return list(dict.fromkeys(reasons))


def _used(tasks: list[Json], key: str, name: str) -> dict[tuple[str, str], dict[str, str]]:
    used: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for task in tasks:
        if task["finished"]:
            named = task | {"by_judge": f" by {task['judge']}" if task["judge"] else ""}
            named["options"] = task["options"] or "none"
            used[task["environment"], task["task"]][key.format_map(named)] = name.format_map(named)
    return used
