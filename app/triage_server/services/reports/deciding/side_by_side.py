"""Lines up the results of several runs, task by task."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from statistics import fmean

from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.repositories.reports.answers import Answer
from triage_server.services.reports.comparisons import mismatches
from triage_server.services.reports.deciding.leaderboard import leaderboard
from triage_server.services.reports.statistics import (
    cluster_margin,
    clustered_mean,
    difference_bounds,
)

# Versions with one fingerprint hold the same tickets, and differ only in their policy.
_SHARED = (
    *("environment", "dataset", "fingerprint", "task", "split"),
    *("profile", "reward_version", "judge", "options"),
)


class _Entry(Struct):
    row: Json
    tickets: dict[str, list[Answer]]

    def score_on(self, ticket: str) -> float:
        return fmean(answer.score for answer in self.tickets[ticket])


def side_by_side(
    runs: Sequence[tuple[Json, list[list[Answer]]]],
) -> tuple[list[Json], list[str], Json | None]:
    """A ranking for each set of runs that can be compared, why others can't be, and one overall."""
    alike: dict[tuple[object, ...], list[_Entry]] = defaultdict(list)
    for run, answers in runs:
        for task, answered in zip(run["tasks"], answers, strict=True):
            row = {"run": run["run"], "agent": run["agent"], "is_whole": not run["warnings"]} | task
            entry = _Entry(row, defaultdict(list))
            for answer in answered:
                entry.tickets[answer.ticket_id].append(answer)
            alike[tuple(task[key] for key in _SHARED)].append(entry)
    sets = [each for entries in alike.values() for each in _overlapping(entries)]
    groups = [_group(*each) for each in sets]
    together = {
        (a["run"], b["run"]) for group in groups for a in group["rows"] for b in group["rows"]
    }
    reasons = []
    for (a, _), (b, _) in combinations(runs, 2):
        found = mismatches(a["tasks"], b["tasks"], (a["run"], b["run"]))
        if not found and a["tasks"] and b["tasks"] and (a["run"], b["run"]) not in together:
            found = [f"{a['run']} and {b['run']} have no tickets to be ranked on."]
        reasons += found
    ranked = [(group, partial(_between, *each)) for group, each in zip(groups, sets, strict=True)]
    return groups, reasons, None if reasons else leaderboard(ranked)


def _between(entries: list[_Entry], shared: set[str], best: str, other: str) -> Json:
    by_run = {entry.row["run"]: entry for entry in entries}
    return _behind(by_run[best], by_run[other], shared)


def _overlapping(entries: list[_Entry]) -> Iterator[tuple[list[_Entry], set[str]]]:
    """Runs with the tickets that all the whole ones among them played."""
    waiting = sorted(entries, key=lambda it: (not it.row["is_whole"], -len(it.tickets)))
    while waiting:
        first, *others = waiting
        members, shared, waiting = [first], set(first.tickets), []
        for entry in others:
            common = shared.intersection(entry.tickets)
            (members if common else waiting).append(entry)
            if common and entry.row["is_whole"] == first.row["is_whole"]:
                shared = common
        yield members, shared


def _behind(best: _Entry, entry: _Entry, tickets: set[str]) -> Json:
    """Its score less the best's."""
    differences, clusters = [], defaultdict(list)
    for ticket in sorted(tickets):
        differences.append([difference := entry.score_on(ticket) - best.score_on(ticket)])
        clusters[entry.tickets[ticket][0].cluster or ticket].append(difference)
    texts = len({entry.tickets[ticket][0].text for ticket in tickets})
    bounds = difference_bounds([entry.row["profile"]])
    found = clustered_mean(differences, bounds)
    found = found.widened(cluster_margin(clusters.values()), texts, bounds)
    return {"tickets": len(tickets), "difference": found.mean, "low": found.low, "high": found.high}


def _group(entries: list[_Entry], shared: set[str]) -> Json:
    for entry in entries:
        own = shared.intersection(entry.tickets)
        entry.row["shared_score"] = fmean(map(entry.score_on, own))
        wins = (fmean(answer.score == 1 for answer in entry.tickets[each]) for each in own)
        entry.row["shared_success"] = fmean(wins) if entry.row["work"] else None
    entries.sort(key=lambda it: (not it.row["is_whole"], -it.row["shared_score"]))
    best, *others = entries
    best.row["behind"] = None
    for entry in others:
        entry.row["behind"] = _behind(best, entry, shared.intersection(entry.tickets))
    rows = [entry.row for entry in entries]
    widest = max(rows, key=lambda row: row["tickets"])
    return {key: widest[key] for key in (*_SHARED, "tickets", "majority_accuracy")} | {
        "is_uneven": any(entry.tickets.keys() != shared for entry in entries),
        "shared_tickets": len(shared),
        "rows": rows,
        "fields": [_field(rows, field) for field in widest["fields"]],
        "slices": [_slice(rows, each) for each in widest["slices"]],
    }


def _field(rows: list[Json], widest: Json) -> Json:
    """`runs` has an entry for each row, which is None where that run lacks it."""
    scores = [
        next((f for f in row["fields"] if f["field"] == widest["field"]), None) for row in rows
    ]
    by_label = [{it["label"]: it for it in each["by_label"]} if each else {} for each in scores]
    held = {each["label"]: each["tickets"] for each in widest["by_label"]}
    labels = dict.fromkeys(label for each in by_label for label in each)
    return {key: widest[key] for key in ("field", "majority")} | {
        "runs": scores,
        "labels": [
            {
                "label": label,
                "tickets": held.get(label, 0),
                "runs": [e.get(label) for e in by_label],
            }
            for label in labels
        ],
    }


def _slice(rows: list[Json], widest: Json) -> Json:
    key = widest["kind"], widest["by"]
    by_value = [
        {it["value"]: it for s in row["slices"] if (s["kind"], s["by"]) == key for it in s["rows"]}
        for row in rows
    ]
    return widest | {
        "rows": [
            it | {"runs": [each.get(it["value"]) for each in by_value]} for it in widest["rows"]
        ]
    }
