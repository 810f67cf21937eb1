"""Everything that follows from the answers of one task."""

from collections import Counter
from collections.abc import Mapping, Sequence

from triage_gym_sdk import Json
from triage_server.repositories.reports.answers import Answer
from triage_server.services.reports.deciding.autonomy import Validation, autonomy
from triage_server.services.reports.deciding.marks import Mark, accuracy_of, marked
from triage_server.services.reports.deciding.slices import slices_of
from triage_server.services.reports.label_scores import field_scores
from triage_server.services.reports.runs import asked_fields

_MISTAKES_LISTED = 10


def figures_of(
    task: Json,
    answers: Sequence[Answer],
    on_validation: tuple[str, Sequence[Answer]] | None,
    majority: Mapping[str, str],
    target: float,
) -> Json:
    given = sorted({field for answer in answers for field in answer.given})
    fields = []
    for field in dict.fromkeys((*asked_fields(task["environment"], task["task"]), *given)):
        pairs = ((a.truth[field], a.given.get(field)) for a in answers if field in a.truth)
        if confusions := Counter(pairs):
            fields.append(field_scores(field, confusions, majority.get(field)))
    floor = {each["field"]: each["majority"]["label"] for each in fields}
    marks = marked(answers, floor, floor)
    validation = on_validation and Validation(
        on_validation[0], marked(on_validation[1], floor, floor)
    )
    alone, handled = autonomy(marks, task["split"], validation, target)
    return {
        "tickets": len(answers),
        "fields": fields,
        "accuracy": accuracy_of(marks)["accuracy"],
        "majority_accuracy": sum(m.is_majority for m in marks) / len(marks) if marks else None,
        "alone": alone,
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
