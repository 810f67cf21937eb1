"""Reads the cells of a file of predictions. Each reader raises `ValueError` with what it wants."""

import re
from contextlib import suppress

from triage_gym_sdk.help_desk import MAX_HOURS

_BLANK = frozenset(("", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"))
_YES = frozenset(("true", "yes", "y", "t", "x", "1", "1.0", "wahr", "vrai", "verdadero", "vero"))
_NO = frozenset(("false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso"))


def is_blank(cell: str) -> bool:
    return cell.strip().casefold() in _BLANK


def read_id(cell: str) -> str:
    """pandas writes whole numbers as `17.0` once a column has a gap."""
    return re.sub(r"\A(\d+)\.0\Z", r"\1", cell.strip()).casefold()


def read_confidence(cell: str) -> float:
    text = "".join(cell.split()).replace(",", ".")
    with suppress(ValueError):
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        # A softmax in single precision may pass 1 by a hair.
        if 0 <= number <= 1 + 1e-6:
            return min(round(number, 10), 1.0)
    raise ValueError("a number from 0 to 1, or a percentage with its % sign")


def read_flag(cell: str) -> bool:
    word = cell.strip().casefold()
    if word not in _YES | _NO:
        raise ValueError("true or false")
    return word in _YES


def read_hours(cell: str) -> int:
    with suppress(ValueError, OverflowError):
        if (hours := float(cell.replace(",", "."))) >= 0:
            return min(max(round(hours), 1), MAX_HOURS)
    raise ValueError("a number of hours")
