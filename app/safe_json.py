"""Reads JSON as models write it, into values that Postgres can hold and JSON can carry.

NUL and half a surrogate pair become U+FFFD. NaN, infinities and integers past 64 bits become
their own text. Grading sees the cleaned value, so a stored action replays to the same reward.
"""

import json
import math
import re
from itertools import islice
from typing import Any

from app.errors import Invalid, Malformed, TooLarge
from app.limits import MAX_NESTING, MAX_TEXT_LENGTH
from triage_gym_sdk.data import Json

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SUSPECT_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_OBJECT_START = re.compile(r'\{\s*"')
# Each failed attempt may read to the end of the text, so their number is bounded.
_MAX_OBJECT_STARTS = 100


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= 20 and abs(int(digits)) < 2**63 else digits


def _float(digits: str) -> float | str:
    number = float(digits)
    return number if math.isfinite(number) else digits


_STRICT = json.JSONDecoder(parse_int=_integer, parse_float=_float, parse_constant=str)
# Models put raw line breaks inside strings.
_LENIENT = json.JSONDecoder(
    parse_int=_integer, parse_float=_float, parse_constant=str, strict=False
)


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def _too_deep() -> Invalid:
    return Invalid(f"The JSON is nested deeper than the limit of {MAX_NESTING} levels.")


def _cleaned(value: Any, depth: int = 1, field: str | None = None) -> Any:
    if isinstance(value, str):
        if len(value) > MAX_TEXT_LENGTH:
            raise TooLarge(
                f"A text of {len(value):,} characters is over the limit of {MAX_TEXT_LENGTH:,}.",
                field=field and storable(field[:80]),
            )
        return storable(value)
    if not isinstance(value, dict | list):
        return value
    if depth > MAX_NESTING:
        raise _too_deep()
    if isinstance(value, list):
        return [_cleaned(entry, depth + 1, field) for entry in value]
    return {storable(key): _cleaned(entry, depth + 1, key) for key, entry in value.items()}


def read_json(raw: bytes | str) -> Any:
    try:
        text = raw if isinstance(raw, str) else raw.decode().removeprefix("\ufeff")
        value = _STRICT.decode(text)
    except ValueError as error:
        raise Malformed(f"The body is not valid JSON: {error}.") from None
    except RecursionError:
        raise _too_deep() from None
    if len(text) > MAX_TEXT_LENGTH or ("\\u" in text and _SUSPECT_ESCAPE.search(text)):
        return _cleaned(value)
    if text.count("{") + text.count("[") > MAX_NESTING:
        _check_nesting(value)
    return value


def _check_nesting(value: Any) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        level = [
            entry
            for node in level
            for entry in (node.values() if type(node) is dict else node)
            if type(entry) is dict or type(entry) is list
        ]
    if level:
        raise _too_deep()


def find_action(completion: str) -> Json | None:
    """The last JSON object in a model's reply, whether bare, fenced or wrapped in prose."""
    answer = completion.rpartition("</think>")[2]
    found, end = None, 0
    for start in islice(_OBJECT_START.finditer(answer), _MAX_OBJECT_STARTS):
        if start.start() < end:
            continue
        try:
            value, end = _LENIENT.raw_decode(answer, start.start())
            found = _cleaned(value)
        except (ValueError, RecursionError, Invalid):
            continue
    return found
