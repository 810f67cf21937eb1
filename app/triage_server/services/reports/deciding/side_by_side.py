"""Lines up the results of several runs, task by task."""

from triage_gym_sdk import Json

# Versions with one fingerprint hold the same tickets, and differ only in their policy.
_SHARED = (
    *("environment", "dataset", "fingerprint", "task", "split"),
    *("profile", "reward_version", "judge"),
)


def side_by_side(runs: list[Json]) -> list[Json]:
    groups: dict[tuple[object, ...], list[Json]] = {}
    for run in runs:
        for task in run["tasks"]:
            row = {"run": run["run"], "agent": run["agent"], "is_whole": not run["warnings"]} | task
            groups.setdefault(tuple(task[key] for key in _SHARED), []).append(row)
    return [_group(rows) for rows in groups.values()]


def _group(rows: list[Json]) -> Json:
    rows.sort(key=lambda row: (not row["is_whole"], -row["score"]))
    widest = max(rows, key=lambda row: row["tickets"])
    return {key: widest[key] for key in (*_SHARED, "tickets", "majority_accuracy")} | {
        "is_uneven": len({row["tickets"] for row in rows}) > 1,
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
