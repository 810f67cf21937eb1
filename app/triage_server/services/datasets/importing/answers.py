"""HARD's ground truth, from what an export says of how a ticket ended."""

import math
import re
from collections.abc import Mapping

from triage_gym_sdk.data import Json
from triage_gym_sdk.help_desk import MAX_HOURS

_KEYWORDS = 8
_HOURS_TOLERANCE = 1.5
_FEWEST_TO_JUDGE_HOURS = 10
_WORD = re.compile(r"[^\W\d_]{3,}")
_FILLER = """
about after again all also and any are been before being but can closed closing confirmed could
customer dear did does done email fixed for from get got had has have hello her here him his how
into issue its just now our out per phone please problem regards resolved she should solved some
than thank thanks that the their them then there these they this ticket told user very via was
were what when which while who will with would you your
"""
_EMPTY_WORDS = frozenset(_FILLER.split())


def resolution_answer(resolution: str, ticket: str) -> Json:
    """Nothing for a note such as "Done". Words that the ticket already holds are a last resort."""
    words = [w for w in dict.fromkeys(_WORD.findall(resolution.lower())) if w not in _EMPTY_WORDS]
    if not words:
        return {}
    shown = ticket.lower()
    telling = [word for word in words[: 20 * _KEYWORDS] if word not in shown] or words
    return {"resolution": resolution, "keywords": telling[:_KEYWORDS]}


def hours_answer(hours: float) -> Json:
    """The range always holds a whole number that an agent may give."""
    nearest = min(max(hours, 1), MAX_HOURS)
    low, high = math.floor(nearest / _HOURS_TOLERANCE), math.ceil(nearest * _HOURS_TOLERANCE)
    return {"hours": round(hours, 2), "hours_range": [max(low, 1), min(high, MAX_HOURS)]}


def trouble_with_hours(ranges: Mapping[tuple[int, int], int]) -> str | None:
    """Why the hours can't be graded, if one answer is right for most tickets, by their ranges."""
    total = sum(ranges.values())
    if total < _FEWEST_TO_JUDGE_HOURS:
        return None
    wins = {
        guess: sum(count for (low, high), count in ranges.items() if low <= guess <= high)
        for guess in sorted({low for low, _ in ranges})
    }
    best = max(wins, key=wins.__getitem__)
    if 2 * wins[best] <= total:
        return None
    return (
        f"The hours are not graded: always answering {best} would be right for {wins[best]:,} of "
        f"the {total:,} tickets that have them."
    )
