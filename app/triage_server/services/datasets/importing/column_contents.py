"""What a column could be, by the values in it."""

import re
from collections.abc import Collection, Sequence

FEWEST_TO_JUDGE = 10
_MOSTLY = 0.8
_NEARLY_ALL = 0.9
_LONGEST_USUAL_LABEL = 80
_WORDS_OF_A_PHRASE, _WORDS_OF_A_SENTENCE = 2, 3

# Thai, Chinese and Japanese put no spaces between words.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{1,2}|\S+")
_ADDRESS = re.compile(r".{0,100}[^\s@]@[^\s@]+\.\w+>?|https?://\S+")
_MOMENT = re.compile(r"\d{1,4}[./-](?:\d{1,2}|[^\W\d]{3,9}\.?)[./-]\d{2,4}\b.{0,30}|\d+:\d\d.{0,9}")
_CODE = re.compile(r"[^\s\d]{0,12}\d[\da-fA-F\s.,+-]*")
_ID = re.compile(
    r"[\da-f]{24,32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\d+(?:\.0)?|\d[.,]\d+e\+\d+",
    re.IGNORECASE,
)


def _mostly(pattern: re.Pattern[str], values: Collection[str]) -> bool:
    matching = sum(bool(pattern.fullmatch(value)) for value in values)
    return bool(values) and matching >= _MOSTLY * len(values)


def is_id(value: str) -> bool:
    return bool(_ID.fullmatch(value))


def are_ids(values: Collection[str]) -> bool:
    return _mostly(_ID, values)


def are_addresses(values: Collection[str]) -> bool:
    return _mostly(_ADDRESS, values)


def all_differ(different: int, count: int) -> bool:
    return count >= FEWEST_TO_JUDGE and different >= _NEARLY_ALL * count


def could_be_ids(values: Sequence[str]) -> bool:
    is_short = all(len(value) <= _LONGEST_USUAL_LABEL and value.count(" ") < 2 for value in values)
    return is_short and len(set(values)) >= _NEARLY_ALL * len(values)


def could_be_text(values: Sequence[str]) -> bool:
    return not any(_mostly(pattern, values) for pattern in (_ADDRESS, _MOMENT, _CODE, _ID))


def read_as_sentences(values: Sequence[str]) -> bool:
    """For a column whose name says nothing. A status or a team has a word or two, and repeats."""
    words = sum(len(_WORD.findall(value)) for value in values) / len(values)
    return words >= (_WORDS_OF_A_SENTENCE if look_like_labels(values) else _WORDS_OF_A_PHRASE)


def could_be_dates(values: Sequence[str]) -> bool:
    dated = sum(len(value) < 60 and sum(map(str.isdigit, value)) >= 3 for value in values)
    return 2 * dated >= len(values)


def could_be_labels(values: Sequence[str]) -> bool:
    return not (
        all_differ(len(set(values)), len(values))
        or sum(map(len, values)) > _LONGEST_USUAL_LABEL * len(values)
        or _mostly(_MOMENT, values)
    )


def look_like_labels(values: Sequence[str]) -> bool:
    """For a column whose name says nothing, or could as well mean the ticket's text."""
    repeats = len(set(values)) <= _MOSTLY * len(values)
    return bool(values) and repeats and could_be_labels(values) and not are_addresses(values)
