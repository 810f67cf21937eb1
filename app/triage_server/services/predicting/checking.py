"""Scores a kept agent and its threshold on the tickets that came after it was measured."""

import math
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from triage_gym_sdk import Item, Json
from triage_server.agents.tickets import text_of
from triage_server.inputs.errors import Conflict
from triage_server.repositories.datasets import stored_dataset
from triage_server.repositories.kept_agents import KeptAgentRepository
from triage_server.repositories.reports.answers import Answer
from triage_server.repositories.staged_ticket import text_key
from triage_server.services.datasets.importing.label_sets import label_finder
from triage_server.services.predicting.labeller import Labeller, learnt_like
from triage_server.services.predicting.promises import Kept
from triage_server.services.reports.deciding.autonomy import label_figures
from triage_server.services.reports.deciding.marks import Mark, Z, accuracy_of, marked
from triage_server.services.sharing import in_a_thread

_FEWEST_TO_TRAIN_AGAIN = 40


class Checks:
    def __init__(self, repository: KeptAgentRepository) -> None:
        self._repository = repository

    async def check(self, kept: Kept, labeller: Labeller, sample: int, *, retrain: bool) -> Json:
        then, now, promise = kept.stored.measured_on, kept.stored.newest, kept.promise
        found = await self._repository.tickets(kept.stored, sample, new=True)
        found = [(version, it) for version, it in found if it.labels.keys() & promise.fields]
        if not found:
            raise Conflict(
                f"{then.name} has no labelled tickets that are newer than version {then.version}, "
                f"which the agent was measured on. Add some: triage-gym import FILE --name "
                f"{then.name} --append"
            )
        items = [item for _, item in found]
        marks = await _marks(kept, labeller, items)
        by_version: dict[int, list[Mark]] = {}
        for (version, _), mark in zip(found, marks, strict=True):
            by_version.setdefault(version, []).append(mark)
        imports = [{"version": n} | _standing(kept, its) for n, its in by_version.items()]
        overall = _standing(kept, marks)
        held = Counter(pair for mark in marks for pair in mark.answer.truth.items())
        return {
            "run": kept.stored.row.run,
            "dataset": then.name,
            "measured_on": then.version,
            "version": now.version,
            "promise": promise,
            **overall,
            # Good months must not hide that the last was bad.
            "broken": overall["broken"] or imports[-1]["broken"],
            "imports": imports,
            "new_labels": [
                {"field": field, "label": label, "tickets": count}
                for (field, label), count in held.most_common()
                if field in promise.fields and label not in then.labels[field]["values"]
            ],
            "training_again": await self._training_again(kept, items, marks) if retrain else None,
        }

    async def _training_again(self, kept: Kept, items: list[Item], marks: list[Mark]) -> Json:
        """A classifier learns the older half of the new tickets too, and both answer the newer."""
        if len(items) < _FEWEST_TO_TRAIN_AGAIN:
            return {"helps": None, "tickets": 0}
        dated = sorted(
            zip(items, marks, strict=True),
            key=lambda it: (it[0].context["submitted_at"], it[1].answer.text_key),
        )
        older, newer = dated[: len(dated) // 2], dated[len(dated) // 2 :]
        model, fields = await learnt_like(kept), kept.promise.fields
        old = await self._repository.tickets(kept.stored, model.most_learnt, new=False)
        training = [*(item for item, _ in older), *(item for _, item in old)][: model.most_learnt]
        await in_a_thread(model.fit, training)
        said = await in_a_thread(model.label, [text_of(item) for item, _ in newer], fields)
        pairs = [
            (
                all(item.labels.get(it, given.get(it)) == given.get(it) for it in fields),
                mark.is_right,
            )
            for (item, mark), (given, _) in zip(newer, said, strict=True)
        ]
        won, lost = pairs.count((True, False)), pairs.count((False, True))
        return {
            # McNemar's test.
            "helps": won - lost > Z * math.sqrt(won + lost),
            "agent": "embedding" if kept.agent.kind == "embedding" else "linear",
            "tickets": len(pairs),
            "accuracy": sum(again for again, _ in pairs) / len(pairs),
            "kept_accuracy": sum(as_kept for _, as_kept in pairs) / len(pairs),
            "test_from": newer[0][0].context["submitted_at"][:10] or None
            if kept.recipe.method == "date"
            else None,
        }


async def _marks(kept: Kept, labeller: Labeller, items: Sequence[Item]) -> list[Mark]:
    # The commonest spelling of a label may have changed since.
    labels = stored_dataset(kept.stored.measured_on).dataset.labels
    as_then = {field: label_finder(labels[field]) for field in kept.promise.fields}
    answers = []
    for start in range(0, len(items), labeller.batch):
        batch = items[start : start + labeller.batch]
        unlabelled = [replace(item, labels={}) for item in batch]
        for item, said in zip(batch, await labeller.answer(unlabelled), strict=True):
            truth = {f: as_then[f](it) or it for f, it in item.labels.items() if f in as_then}
            reason = said.reason or kept.promise.reason(said.labels, said.confidence)
            key = text_key(text_of(item))
            answers.append(Answer(item.id, said.labels, truth, None, bool(reason), text_key=key))
    return marked(answers, kept.promise.fields, {})


def _standing(kept: Kept, marks: Sequence[Mark]) -> Json:
    """A promise is broken when the whole of an interval lies under its target, as in the report."""
    targets = kept.promise.targets
    alone = [mark for mark in marks if not mark.answer.handed_over]
    figures = accuracy_of(alone)
    by_label = [label_figures(marks, alone, it.field, it.label, it.target) for it in targets.labels]
    misses = bool(alone) and figures["high"] < targets.accuracy
    return {
        "tickets": len(marks),
        "accuracy_of_all": accuracy_of(marks)["accuracy"],
        "handled": len(alone),
        "share": len(alone) / len(marks),
        **figures,
        "by_label": by_label,
        "broken": misses or any(each["is_missed"] for each in by_label),
    }
