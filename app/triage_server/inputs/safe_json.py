"""Reads JSON as models write it, into values that Postgres can hold and JSON can carry.

NUL and half a surrogate pair become U+FFFD. NaN, infinities and integers past 64 bits become
their own text. Grading sees the cleaned value, so a stored action replays to the same reward.
"""

import json
import math
import re
from itertools import chain
from typing import Any

import msgspec

from triage_server.inputs.errors import Invalid, Malformed, TooLarge
from triage_server.inputs.limits import MAX_JSON_VALUES, MAX_NESTING, MAX_TEXT_LENGTH

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+"?', re.S)
_decode = msgspec.json.Decoder().decode
# Makes every digit 0, and every opening bracket square.
_OUTLINE = bytes.maketrans(b"123456789{", b"000000000[")
_DIGITS_OF_64_BITS = b"0" * 19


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
    if type(raw) is bytes and _is_too_simple_to_pass_a_limit(raw):
        try:
            return _decode(raw)
        except (msgspec.DecodeError, UnicodeError):
            pass
    return _read(raw, _STRICT)


def _is_too_simple_to_pass_a_limit(raw: bytes) -> bool:
    """Most messages are, and that is quicker to see in their bytes than in their values."""
    if len(raw) > MAX_JSON_VALUES or b"\\u0000" in raw:
        return False
    outline = raw.translate(_OUTLINE)
    return outline.count(b"[") <= MAX_NESTING and _DIGITS_OF_64_BITS not in outline


def read_lenient(text: str) -> Any:
    """The same for a part of a model's reply, in which a string may hold a raw line break."""
    return _read(text, _LENIENT)


def _read(raw: bytes | str, slow: json.JSONDecoder) -> Any:
    try:
        text = raw if isinstance(raw, str) else raw.decode().removeprefix("\ufeff")
        if len(text) > MAX_JSON_VALUES:
            _check_count(text)
        # msgspec is several times as fast, and refuses all else that needs cleaning.
        if "\\u0000" not in text:
            try:
                value = _decode(text)
            except (msgspec.DecodeError, UnicodeError):
                pass
            else:
                if _is_plain(value):
                    return value
        return _cleaned(slow.decode(text))
    except ValueError as error:
        raise Malformed(f"The body is not valid JSON: {error}.") from None
    except RecursionError:
        raise _too_deep() from None


def _check_count(text: str) -> None:
    """A parser holds the whole process, and its memory grows with the values, so count first."""
    if sum([text.count(mark) for mark in ",[{"]) <= MAX_JSON_VALUES:
        return
    count, at = 0, 0
    strings = chain(map(re.Match.span, _STRING.finditer(text)), [(len(text), len(text))])
    for seen, (start, end) in enumerate(strings):
        count, at = count + sum([text.count(mark, at, start) for mark in ",[{"]), end
        if max(count, seen // 2) > MAX_JSON_VALUES:
            raise TooLarge(f"The JSON holds more than the limit of {MAX_JSON_VALUES:,} values.")


def _is_plain(value: Any) -> bool:
    """Whether it is within the limits, and has no integer past 64 bits."""
    level: list[Any] = [[value]]
    for _ in range(MAX_NESTING + 1):
        inner = []
        for node in level:
            for entry in node.values() if type(node) is dict else node:
                kind = type(entry)
                if kind is str:
                    if len(entry) > MAX_TEXT_LENGTH:
                        return False
                elif kind is dict or kind is list:
                    inner.append(entry)
                elif kind is int and not -(2**63) < entry < 2**63:
                    return False
        if not inner:
            return True
        level = inner
    raise _too_deep()
