"""Keeps a run's agent with what it promises: the threshold that its report chose."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_gym_sdk.help_desk import SIMILAR
from triage_server.inputs.errors import Conflict, NotFound
from triage_server.installed.registry import environment_named
from triage_server.playing.wording import wording_of
from triage_server.repositories.datasets import stored_dataset
from triage_server.repositories.kept_agents import KeptAgentRepository, Stored
from triage_server.repositories.tables import DatasetRow
from triage_server.services.datasets.importing.recipe import Recipe, recipe_of
from triage_server.services.predicting.kept import Keeping, KeptAgent, Promise, Shown
from triage_server.services.reports.deciding.service import Decisions
from triage_server.services.reports.deciding.targets import Targets
from triage_server.services.reports.queries import DecisionQuery

_RUNS_NAMED = 10


class Kept(Struct, frozen=True):
    stored: Stored
    agent: KeptAgent
    shown: Shown
    promise: Promise
    recipe: Recipe
    """The dataset's as it is now, so that a redaction holds for agents from before it."""


class Promises:
    def __init__(self, repository: KeptAgentRepository, decisions: Decisions) -> None:
        self._repository, self._decisions = repository, decisions

    async def keep(self, keeping: Keeping) -> Promise:
        run, earlier = keeping.run, await self._repository.find(keeping.run)
        asked = keeping.targets or DecisionQuery(run=run)
        if earlier and not keeping.targets:
            asked = msgspec.convert(earlier.row.promise, Promise).asked
        task = await self._labelling_task(asked := replace(asked, run=run, newest=None))
        version = task["environment"], task["dataset"], task["dataset_version"]
        row, own_ids = await self._repository.version(*version)
        environment = environment_named(row.environment)
        if row.origin != "imported":
            raise Conflict("Only an agent that was run on an imported dataset is kept.")
        fields = environment.rules.task(task["task"]).fields
        if keeping.agent.reads_prompts and SIMILAR in fields and row.answers:
            raise Conflict(
                f"{task['task']}'s prompt depends on how a ticket ended, which nobody knows of a "
                "new one. Run the agent with --task MEDIUM."
            )
        source = _source_of(row, task["split"])
        shown = Shown(
            task=task["task"],
            profile=task["profile"],
            wording=wording_of(environment, stored_dataset(row).dataset, {}),
            mapping=source.get("mapping", {}),
            vendor=source.get("vendor"),
            own_ids=own_ids,
        )
        promise = _promise(asked, task)
        parts = {"agent": keeping.agent, "shown": shown, "promise": promise}
        await self._repository.keep(
            run, dataset_id=row.id, weights=keeping.weights, **msgspec.to_builtins(parts)
        )
        return promise

    async def kept(self, run: str) -> Kept:
        if (stored := await self._repository.find(run)) is None:
            others = ", ".join(map(repr, await self._repository.names(_RUNS_NAMED)))
            raise NotFound(
                f"There is no agent kept by a run {run[:80]!r}. `triage-gym eval` keeps one when "
                "it finishes a run on an imported dataset, and resumes a run that kept none."
                + (f" These have one: {others}." if others else ""),
                field="run",
            )
        row = stored.row
        return Kept(
            stored,
            msgspec.convert(row.agent, KeptAgent),
            msgspec.convert(row.shown, Shown),
            msgspec.convert(row.promise, Promise),
            recipe_of(stored.newest),
        )

    async def revise(self, asked: DecisionQuery) -> Promise:
        await self.kept(asked.run)
        promise = _promise(asked, await self._labelling_task(asked))
        await self._repository.set_promise(asked.run, msgspec.to_builtins(promise))
        return promise

    async def withdraw(self, run: str) -> None:
        await self.kept(run)
        await self._repository.withdraw(run)

    async def _labelling_task(self, asked: DecisionQuery) -> Json:
        """The one that asks for the most labels, and for the least else."""
        tasks = [task for task in (await self._decisions.of_run(asked))["tasks"] if task["fields"]]
        if not tasks:
            raise Conflict(f"Run {asked.run!r} graded no labels, so it has none to predict.")

        def rank(task: Json) -> tuple[object, ...]:
            asks = environment_named(task["environment"]).rules.task(task["task"]).fields
            return (
                task["split"] == "test",
                task["split"] != "train",
                len(task["fields"]),
                -len(asks),
            )

        best: Json = max(tasks, key=rank)
        return best


def _source_of(row: DatasetRow, split: str) -> Json:
    return dict((row.details or {}).get("sources", {}).get(split, {}))


def _promise(asked: DecisionQuery, task: Json) -> Promise:
    targets, alone = msgspec.convert(task["targets"], Targets), task["alone"]
    alone = alone or {"method": "hand_over", "share": 1.0, "accuracy": task["accuracy"]}
    aim = f"{100 * targets.accuracy:g}%"
    threshold, takes_all = None, False
    if task["split"] == "train":
        sentence = "It was measured only on what it may have learnt, so it hands over every ticket."
    elif alone["method"] == "hand_over":
        meets = all(each["is_met"] for each in task["by_label"] if each["target"])
        takes_all = meets and (alone["accuracy"] or 0) >= targets.accuracy
        outcome = "takes all that it does not hand over" if takes_all else "hands over every ticket"
        verb = "met" if takes_all else "missed"
        sentence = f"It gives no confidence and {verb} its targets, so it {outcome}."
    elif alone["share"] is None or alone["threshold"] is None:
        sentence = f"No threshold is known to give {aim} accuracy, so it hands over every ticket."
    else:
        threshold = alone["threshold"]
        sentence = f"From a confidence of {threshold:.12g}, it promises {aim} accuracy."
        if alone["handled"] and alone["high"] < targets.accuracy:
            sentence += f" On {task['split']} it missed that, with {alone['accuracy']:.1%}."
    for each in targets.labels:
        sentence += (
            f" Of {each.field} {each.label!r}, {100 * each.target:g}% must be right or handed over."
        )
    for field, label in targets.hand_over:
        sentence += f" It always hands over {field} {label!r}."
    is_made = takes_all or threshold is not None
    return Promise(
        asked=asked,
        targets=targets,
        fields=[each["field"] for each in task["fields"]],
        threshold=threshold,
        takes_all=takes_all,
        share=alone["share"] if is_made else None,
        accuracy=alone["accuracy"] if is_made else None,
        sentence=sentence,
    )
