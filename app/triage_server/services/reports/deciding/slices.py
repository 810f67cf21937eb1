"""A task's accuracy by each true label, by month, and by each column kept at import."""

from collections import defaultdict
from collections.abc import Sequence

from triage_gym_sdk import Json
from triage_server.services.reports.deciding.marks import Mark, accuracy_of

NONE, OTHERS = "(none)", "(others)"
_MOST_VALUES = 50
# A rarer value of a kept column says nothing, and may be somebody's name.
_FEWEST_TICKETS = 5

Groups = dict[str, list[Mark]]


def slices_of(marks: Sequence[Mark], alone: Sequence[Mark] | None) -> list[Json]:
    handled = None if alone is None else {id(mark) for mark in alone}
    found: list[tuple[str, str, Groups]] = []
    if any(mark.answer.month for mark in marks):
        months = _grouped(marks, [mark.answer.month for mark in marks])
        found.append(("month", "month", dict(sorted(months.items()))))
    for column in sorted({column for mark in marks for column in mark.answer.kept}):
        values = _grouped(marks, [mark.answer.kept.get(column) for mark in marks])
        found.append(("kept", column, _with_the_rare_as_one(values)))
    for field in sorted({field for mark in marks for field in mark.answer.truth}):
        found.append(("label", field, _grouped(marks, [m.answer.truth.get(field) for m in marks])))
    return [
        {"kind": kind, "by": by, "rows": [_row(*group, handled) for group in groups.items()]}
        for kind, by, groups in found
    ]


def _grouped(marks: Sequence[Mark], values: Sequence[str | None]) -> Groups:
    """The largest first."""
    groups: Groups = defaultdict(list)
    for mark, value in zip(marks, values, strict=True):
        groups[value or NONE].append(mark)
    return dict(sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])))


def _with_the_rare_as_one(groups: Groups) -> Groups:
    kept: Groups = {}
    others: list[Mark] = []
    for value, marks in groups.items():
        is_common = len({mark.answer.ticket_id for mark in marks}) >= _FEWEST_TICKETS
        if is_common and len(kept) < _MOST_VALUES and value != OTHERS:
            kept[value] = marks
        else:
            others += marks
    return kept | ({OTHERS: others} if others else {})


def _row(value: str, marks: list[Mark], handled: set[int] | None) -> Json:
    alone = [mark for mark in marks if id(mark) in (handled or ())]
    return {
        "value": value,
        "tickets": len(marks),
        **accuracy_of(marks),
        "majority_accuracy": sum(mark.is_majority for mark in marks) / len(marks),
        "alone": None if handled is None else len(alone) / len(marks),
        "accuracy_alone": accuracy_of(alone)["accuracy"],
    }
