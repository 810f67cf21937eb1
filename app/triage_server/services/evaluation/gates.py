"""Whether a run, or the difference between two, should fail a build. What is unknown fails it."""

from triage_gym_sdk import Json

METRICS = ("score", "success", "accuracy", "macro-f1")
# Scores are kept to six places.
_NOISE = 5e-7


def shortfalls(report: Json, metric: str, least: float) -> list[str]:
    """Of `eval`'s report. Accuracy and macro-F1 must hold for each field of each task."""
    causes = []
    figures = [("The mean score", report["mean_score"])]
    if metric == "success":
        figures = [] if report["success"] is None else [("The success rate", report["success"])]
    elif metric != "score":
        figures = [
            (f"The {metric} of {field['field']} in {task['task']}", field[metric.replace("-", "_")])
            for task in report["decision"] or ()
            for field in task["fields"]
        ]
    if not figures:
        causes.append(f"This run has no {metric} to check.")
    return causes + [
        f"{name} is {value:.6g}, under {least:g}."
        for name, value in figures
        if value < least - _NOISE
    ]


def regressions(comparison: Json, max_drop: float | None) -> list[str]:
    """A drop beyond the noise, overall or on a task. With `max_drop`, any that is larger."""
    if not comparison["comparable"]:
        return ["The runs are not comparable."]
    causes = ["A run is incomplete."] if comparison["warnings"] else []
    for lacks, holds, key in (("B", "A", "only_a"), ("A", "B", "only_b")):
        if count := sum(task[key] for task in comparison["tasks"]):
            causes.append(f"{lacks} lacks {count:,} of {holds}'s {comparison['paired_by']}.")
    rows = [
        ("overall", comparison["overall"]),
        *((f"on {t['task']}", t) for t in comparison["tasks"] if t["tickets"]),
    ]
    for where, row in rows:
        at_best = row["difference"] if row["high"] is None else row["high"]
        if (at_best if max_drop is None else row["difference"] + max_drop) < -_NOISE:
            causes.append(f"B is worse {where}, by {-row['difference']:.3f}.")
    return causes
