"""Marks each answer as right or wrong as a whole, and gives the accuracy of some of them."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.repositories.reports.answers import Answer

Z = 1.959964


class Mark(Struct, frozen=True, gc=False):
    answer: Answer
    is_right: bool
    """Every label that was asked for is."""
    is_majority: bool
    """Whether the commonest labels would have been right."""
    is_held_back: bool = False
    """It was given a label that always goes to a person."""


def marked(
    answers: Iterable[Answer], fields: Collection[str], majority: Mapping[str, str]
) -> list[Mark]:
    marks = []
    for answer in answers:
        if truth := {
            field: answer.truth[field] for field in fields if field in answer.truth
        }.items():
            marks.append(Mark(answer, truth <= answer.given.items(), truth <= majority.items()))
    return marks


def distinct(marks: Iterable[Mark]) -> int:
    return len({mark.answer.text for mark in marks})


def accuracy_of(marks: Sequence[Mark]) -> Json:
    """With Wilson's 95% interval, in which the tickets of one text count as one."""
    if not marks:
        return {"accuracy": None, "low": None, "high": None}
    return with_interval(sum(mark.is_right for mark in marks) / len(marks), distinct(marks))


def with_interval(share: float, count: int) -> Json:
    middle = (share * count + Z**2 / 2) / (count + Z**2)
    margin = Z * math.sqrt(count * share * (1 - share) + Z**2 / 4) / (count + Z**2)
    return {"accuracy": share, "low": max(middle - margin, 0), "high": min(middle + margin, 1)}
