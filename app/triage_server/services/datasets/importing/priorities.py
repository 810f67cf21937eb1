"""Puts a team's own priorities in order, where the order can be known."""

import csv
import re
from collections.abc import Collection, Sequence
from itertools import pairwise

from triage_server.inputs.limits import MAX_LABELS_PER_FIELD, MAX_NAME_LENGTH
from triage_server.services.datasets.importing.fields import folded
from triage_server.services.datasets.importing.refusals import NeedsOption
from triage_server.services.datasets.importing.vendors import GLPI, Vendor
from triage_server.services.datasets.importing.vocabulary import column_names, priority_names

Scale = dict[str, int]


def _scale(*levels: str) -> Scale:
    return {name: rank for rank, level in enumerate(levels) for name in priority_names(level)}


_UP_TO_VERY_HIGH = (
    "planning, lowest, very low",
    "low",
    "medium, med, normal, moderate",
    "high",
    "very high",
)
# Names that share a level have no agreed order: a file with both Urgent and Critical must say.
_SCALES = (
    _scale(*_UP_TO_VERY_HIGH, "highest, urgent, critical, emergency, blocker, immediate"),
    _scale("trivial", "minor", "major", "critical", "blocker"),
    _scale(*_UP_TO_VERY_HIGH, "critical", "blocker"),
    _scale(*_UP_TO_VERY_HIGH, "urgent", "immediate"),
)
# Elsewhere Major is a middle level.
_GLPI_SCALE = _scale(*_UP_TO_VERY_HIGH, "major, critical")
_WORD_FOR_PRIORITY = re.compile("|".join(sorted(column_names("priority"), key=len, reverse=True)))
_NUMBERED = re.compile(r"(?:(p|sev|severity)[\s-]*)?(\d{1,4})(?![\d.,]*\d)", re.IGNORECASE)
_NAMED_IN_ERRORS = 20


def read_order(listed: str) -> list[str]:
    try:
        cells = next(csv.reader([listed], skipinitialspace=True), [])
    except csv.Error:
        cells = []
    order = [cell.strip() for cell in cells if cell.strip()]
    if not 0 < len({name.casefold() for name in order}) == len(
        order
    ) <= MAX_LABELS_PER_FIELD or not all(
        name.isprintable() and len(name) <= MAX_NAME_LENGTH for name in order
    ):
        raise NeedsOption(
            "The order must name each priority once, lowest first, with commas between.",
            "Correct --priority-order.",
            field="priority_order",
        )
    return order


def left_out(labels: Collection[str], order: Sequence[str]) -> list[str]:
    listed = {name.casefold() for name in order}
    return [label for label in labels if label.casefold() not in listed]


def in_given_order(labels: Collection[str], order: Sequence[str]) -> list[str]:
    """A level that no ticket has stays in the scale, since credit counts levels."""
    if missing := left_out(labels, order):
        cause = f"The order leaves out {_listed(missing)}."
        raise NeedsOption(cause, "Name them all in --priority-order.", field="priority_order")
    spelling = {label.casefold(): label for label in labels}
    return [spelling.get(name.casefold(), name) for name in order]


def in_known_order(labels: Collection[str], vendor: Vendor | None) -> list[str]:
    """Lowest first."""
    scales = (_GLPI_SCALE, *_SCALES) if vendor is GLPI else _SCALES
    if len(labels) == 1:
        return list(labels)
    if all(_NUMBERED.search(label) for label in labels):
        order = _by_number(labels, scales, vendor)
    else:
        order = _by_name(labels, scales)
    if order is None:
        raise NeedsOption(
            f"The order of these priorities can't be known: {_listed(labels)}.",
            'Give it, lowest first, as --priority-order "A,B,C", or leave priorities out with '
            "--map priority=",
            field="priority_order",
        )
    return order


def _name_in(label: str) -> str:
    return _WORD_FOR_PRIORITY.sub("", folded(_NUMBERED.sub("", label)))


def _by_name(labels: Collection[str], scales: Sequence[Scale]) -> list[str] | None:
    for scale in scales:
        ranked = {scale.get(_name_in(label), -1): label for label in labels}
        if len(ranked) == len(labels) and -1 not in ranked:
            return [ranked[rank] for rank in sorted(ranked)]
    return None


def _by_number(
    labels: Collection[str], scales: Sequence[Scale], vendor: Vendor | None
) -> list[str] | None:
    """Numbers give the sequence. Their names, a P or the vendor say which end is urgent."""
    matches = {label: match for label in labels if (match := _NUMBERED.search(label))}
    numbered = {int(match[2]): label for label, match in matches.items()}
    if len(numbered) < len(labels):
        return None
    rising = [numbered[number] for number in sorted(numbered)]
    scale = max(scales, key=lambda scale: sum(_name_in(label) in scale for label in labels))
    ranks = [scale[name] for name in map(_name_in, rising) if name in scale]
    falls = {after < before for before, after in pairwise(ranks) if after != before}
    if not falls and all(match[1] and match.start() == 0 for match in matches.values()):
        falls = {True}
    if not falls and vendor and vendor.one_is_most_urgent is not None:
        falls = {vendor.one_is_most_urgent}
    if len(falls) != 1:
        return None
    return rising[::-1] if falls.pop() else rising


def _listed(labels: Collection[str]) -> str:
    more = ", ..." if len(labels) > _NAMED_IN_ERRORS else ""
    return ", ".join(map(repr, sorted(labels)[:_NAMED_IN_ERRORS])) + more
