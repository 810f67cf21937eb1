"""Why a run's score may not be the whole of it."""

from collections.abc import Sequence

from triage_gym_sdk import Json


def doubts_about(run: Json, tasks: Sequence[Json]) -> list[str]:
    """They never quote the run's error, which may quote a ticket."""
    name, status, doubts = run["run"], run["status"], []
    finished = sum(task["finished"] for task in tasks)
    unfinished = sum(task["episodes"] for task in tasks) - finished
    # A run that only resets have named is never closed.
    if status in ("failed", "interrupted") or (status == "open" and run["agent"]):
        ending = {"failed": "failed", "interrupted": "was interrupted", "open": "is unfinished"}
        doubts.append(
            f"Run {name!r} {ending[status]}, so its score is only of the {finished:,} episodes "
            "that ended."
        )
    elif unfinished > 0:
        doubts.append(f"Run {name!r} has {unfinished:,} unfinished episodes, outside its score.")
    if run["pruned"]:
        doubts.append(f"Run {name!r} has lost {run['pruned']:,} episodes, which were deleted.")
    return doubts
