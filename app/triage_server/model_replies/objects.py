"""Finds the JSON objects in a model's text, in time that grows only with its length."""

import json
import re
from collections.abc import Collection
from typing import NamedTuple

import json_repair

from triage_gym_sdk import Json
from triage_server.inputs.errors import TriageError
from triage_server.inputs.limits import MAX_NESTING
from triage_server.inputs.safe_json import read_lenient

# Repairing is slow, and is tried only on what is the size of an answer.
LONGEST_REPAIRED = 8_000
_MOST_MARKS_REPAIRED = 300
_MOST_SLIPS = 8
_MOST_OBJECTS = 2_000

_START = re.compile(r"""\{\s*(?:["'\u201c}]|[A-Za-z_]\w{0,60}\s*:|//|/\*)""")
# A string that never ends runs to the end. Failing there would read it again from each quote.
_DOUBLE = r'"(?:[^"\\]|\\.?)*+(?:"|\Z)'
_SINGLE = r"(?<!\w)'(?:[^'\\]|\\.?|'\w)*+(?:'|\Z)"
_TOKEN = re.compile(f"{_DOUBLE}|{_SINGLE}|[{{}}]", re.S)
_INSIDE_ANOTHER = re.compile(r"""(?:["']\s*:\s*\[?|\}\s*,)\s*\Z""")
_STRING = re.compile(_DOUBLE, re.S)
_BAD_ESCAPE = re.compile(r'(?<!\\)(?:\\\\)*+\\(?:[^"\\/bfnrtu\']|u(?![0-9a-fA-F]{4}))')
_UNFINISHED_WORD = re.compile(r"[\w.+\-\\]{0,6}\s*\Z")
# It only finds where an object ends, so it is spared converting the numbers.
_SCANNER = json.JSONDecoder(strict=False, parse_int=len, parse_float=len)


class Span(NamedTuple):
    start: int
    end: int
    is_valid: bool


def spans(text: str) -> tuple[list[Span], int | None]:
    """The outermost objects, and where one begins that the text ends inside of, if any."""
    found: list[Span] = []
    at, slips, unclosed = 0, 0, None
    while match := _START.search(text, at):
        start = match.start()
        try:
            at = _SCANNER.raw_decode(text, start)[1]
            span: Span | None = Span(start, at, True)
        except RecursionError:
            return found, None
        except json.JSONDecodeError as error:
            end = _balanced_end(text, start)
            ran_out = error.msg.startswith("Unterminated") or _UNFINISHED_WORD.match(
                text, error.pos
            )
            if end is None and ran_out:
                return found, start if unclosed is None else unclosed
            span = None if end is None else Span(start, end, False)
            at, slips = end or max(error.pos, start + 1), slips + 1
        if span is None:
            unclosed = start if unclosed is None else unclosed
        elif unclosed is None or not _INSIDE_ANOTHER.search(text, max(0, start - 20), start):
            found.append(span)
            unclosed = None
        if slips == _MOST_SLIPS or len(found) == _MOST_OBJECTS:
            # The answer comes last, so the middle of a flood is passed over.
            at, slips = max(at, len(text) - LONGEST_REPAIRED), slips + 1
        elif slips > 3 * _MOST_SLIPS:
            break
    return found, unclosed


def _balanced_end(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start, start + LONGEST_REPAIRED):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
        if depth > MAX_NESTING:
            break
    return None


def valid(text: str) -> Json | None:
    try:
        value = read_lenient(text)
    except TriageError:
        return None
    return value if isinstance(value, dict) else None


def repaired(text: str, known_keys: Collection[str] | None = None) -> Json | None:
    """Prose has braces too, so with `known_keys` only an object that has one of them counts."""
    if len(text) > LONGEST_REPAIRED or sum(map(text.count, "{[\"'")) > _MOST_MARKS_REPAIRED:
        return None
    text = _STRING.sub(_with_literal_backslashes, text)
    try:
        value = valid(text) or valid(json.dumps(json_repair.loads(text, skip_json_loads=True)))
    except (ValueError, RecursionError):
        return None
    return (
        value if value and (known_keys is None or not value.keys().isdisjoint(known_keys)) else None
    )


def _with_literal_backslashes(string: re.Match[str]) -> str:
    r"""One escape that JSON lacks shows a Windows path, in which `\t` and `\n` are no escapes."""
    if not _BAD_ESCAPE.search(string[0]):
        return string[0]
    return re.sub(r'\\[\\"]|\\', lambda found: found[0] * (3 - len(found[0])), string[0])
