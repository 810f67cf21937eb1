"""Everything that follows from the answers of one task."""

from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from triage_gym_sdk import Json, LabelSet
from triage_server.repositories.reports.answers import Answer
from triage_server.services.reports.deciding.autonomy import Validation, autonomy, label_figures
from triage_server.services.reports.deciding.marks import Mark, accuracy_of, marked
from triage_server.services.reports.deciding.slices import slices_of
from triage_server.services.reports.deciding.targets import Targets
from triage_server.services.reports.label_scores import field_scores
from triage_server.services.reports.runs import asked_fields

_MISTAKES_LISTED = 10


def figures_of(
    task: Json,
    answers: Sequence[Answer],
    on_validation: tuple[str, Sequence[Answer]] | None,
    majority: Mapping[str, str],
    targets: Targets,
    labels: Mapping[str, LabelSet],
) -> Json:
    given = sorted({field for answer in answers for field in answer.given})
    fields = []
    for field in dict.fromkeys((*asked_fields(task["environment"], task["task"]), *given)):
        pairs = ((a.truth[field], a.given.get(field)) for a in answers if field in a.truth)
        if confusions := Counter(pairs):
            fields.append(field_scores(field, confusions, majority.get(field)))
    floor = {each["field"]: each["majority"]["label"] for each in fields}

    def marks_of(answered: Sequence[Answer]) -> list[Mark]:
        found = marked(answered, floor, floor)
        return [replace(it, is_held_back=targets.holds_back(it.answer.given)) for it in found]

    marks = marks_of(answers)
    validation = on_validation and Validation(on_validation[0], marks_of(on_validation[1]))
    alone, handled = autonomy(marks, task["split"], validation, targets.accuracy, targets.labels)
    # A mistake in the most urgent tickets costs the most, so it is shown unasked.
    watched: dict[tuple[str, str], float | None] = {
        (field, it.values[-1]): None for field, it in labels.items() if it.ordered and handled
    }
    watched |= {(it.field, it.label): it.target for it in targets.labels}
    return {
        "tickets": len(answers),
        "fields": fields,
        "accuracy": accuracy_of(marks)["accuracy"],
        "majority_accuracy": sum(m.is_majority for m in marks) / len(marks) if marks else None,
        "alone": alone,
        "targets": msgspec.to_builtins(targets),
        "by_label": [
            label_figures(marks, handled if alone else marks, field, label, target)
            for (field, label), target in watched.items()
            if field in floor
        ],
        "slices": slices_of(marks, handled if alone and alone["share"] is not None else None),
        "mistakes": _surest_mistakes(marks, list(floor)),
    }


def _surest_mistakes(marks: Sequence[Mark], fields: list[str]) -> list[Json]:
    wrong = {
        m.answer.ticket_id: m.answer for m in marks if not (m.is_right or m.answer.handed_over)
    }
    surest = sorted(wrong.values(), key=lambda it: (-(it.confidence or 0), it.ticket_id))
    return [
        {
            "ticket_id": answer.ticket_id,
            "confidence": answer.confidence,
            "wrong": [
                {"field": field, "truth": answer.truth[field], "answer": answer.given.get(field)}
                for field in fields
                if answer.truth.get(field, answer.given.get(field)) != answer.given.get(field)
            ],
        }
        for answer in surest[:_MISTAKES_LISTED]
    ]
