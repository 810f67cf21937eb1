"""The resets that make one pass over a dataset."""

from typing import Annotated

from msgspec import Meta, Struct

from triage_gym_sdk import Dataset, Environment, Json
from triage_server.inputs.errors import Invalid
from triage_server.inputs.limits import MAX_TASKS_LISTED
from triage_server.playing.commands import Count, Name, Reset
from triage_server.playing.setups import setup_for

FIRST_SEED = 42

Index = Annotated[int, Meta(ge=-(2**62), le=2**62)]
Counts = list[tuple[Json, int]]
"""For each task that the dataset can grade: its reset, and the seeds in one pass."""


class TaskQuery(Struct, frozen=True, kw_only=True):
    """A question to OpenEnv's Task API. `dataset` and `task` narrow it."""

    split: Name | None = None
    dataset: Name | None = None
    dataset_version: Count | None = None
    task: Name | None = None
    index: Index | None = None
    start: Index | None = None
    stop: Index | None = None


def counts_of(environment: Environment, dataset: Dataset, query: TaskQuery) -> Counts:
    names = [query.task] if query.task else [task.name for task in environment.rules.tasks]
    counts, refusal = [], None
    for name in names:
        setup = setup_for(environment, dataset, Reset(task=name, split=query.split, seed=0))
        reset: Json = {"task": setup.task, "dataset": dataset.name, "split": setup.split}
        if dataset.origin == "imported":
            # A later import must not change what a list of tasks plays.
            reset["dataset_version"] = dataset.version
        try:
            counts.append((reset, environment.rules.episode_count(setup)))
        except Invalid as nothing_to_grade:
            refusal = nothing_to_grade
    if refusal and not counts:
        raise refusal
    return counts


def resets_in(counts: Counts, query: TaskQuery) -> list[Json]:
    wanted = range(sum(count for _, count in counts))[query.start : query.stop]
    if len(wanted) > MAX_TASKS_LISTED:
        raise Invalid(
            f"That is {len(wanted):,} tasks, over the limit of {MAX_TASKS_LISTED:,} a call. "
            "Ask task_range for a part, with start and stop.",
            field="stop",
        )
    return [reset_at(counts, index) for index in wanted]


def reset_at(counts: Counts, index: int) -> Json:
    for reset, count in counts:
        if index < count:
            return reset | {"seed": FIRST_SEED + index}
        index -= count
    raise IndexError(index)
