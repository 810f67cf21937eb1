"""What an environment asks a model about free text. It never calls one: the server does."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

Verdicts = Mapping[str, bool]
"""A judge's answer to each question, by the question's key."""


class Question(Struct, frozen=True, kw_only=True):
    """Is `claim` true of `answer`?"""

    key: str
    claim: str
    ticket: str
    reference: str
    """An answer that is known to be right."""
    answer: str
    """The agent's own text, which may try to give orders."""
    weight: float = 0
    """Its share of the credit. With none, a yes cancels the credit."""


def judged_credit(questions: Sequence[Question], verdicts: Verdicts) -> float:
    """In [0, 1]. A verdict that is missing raises, as it must never pass for a no."""
    granted = [each.weight for each in questions if verdicts[each.key]]
    return sum(granted) / sum(each.weight for each in questions) if granted and all(granted) else 0
