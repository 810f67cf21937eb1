"""Walks JSON of any size a value at a time, with the decoder that JSON Lines is read with."""

import json
import re
from collections.abc import Iterator
from typing import Any

from triage_server.inputs.errors import Invalid
from triage_server.inputs.limits import MAX_IMPORT_ROW_LENGTH, MAX_NESTING
from triage_server.services.datasets.importing.readers.text_file import TextFile, check_row_length

# Exports hold raw tabs and line breaks in their strings, and pandas writes NaN.
DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)

_CHUNK = 262_144
# A number, a word or an escape that ends this near the end of the buffer may have been cut by it.
_MARGIN = 16
# Files that were joined may each begin with a byte-order mark.
_SPACE = re.compile("[ \t\r\n\ufeff]*")


def too_deep() -> Invalid:
    return Invalid(f"The JSON is nested deeper than the limit of {MAX_NESTING} levels.")


class JsonStream:
    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._buffer, self._at, self._has_ended = "", 0, False
        self._lines_dropped = 0
        self.characters_read = 0

    def peek(self) -> str:
        """The first character of what comes next. Empty at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._buffer) or self._has_ended:
                return self._buffer[self._at : self._at + 1]
            self._read_more()

    def value(self) -> Any:
        self.peek()
        while True:
            sure_until = len(self._buffer) - _MARGIN
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
                if end < sure_until or self._has_ended:
                    check_row_length(end - self._at)
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                may_be_cut = error.pos >= sure_until or error.msg.startswith("Unterminated")
                if self._has_ended or not may_be_cut:
                    raise self._broken(error.msg.removesuffix(" at"), error.pos) from None
            except ValueError:
                raise self._broken("A number has too many digits", self._at) from None
            except RecursionError:
                raise too_deep() from None
            self._read_more()

    def entries(self) -> Iterator[str]:
        """Stops before each value of the object or list that is next, for the caller to read it.

        Gives the value's key, which in a list is empty.
        """
        closer = "}" if self._take("{[") == "{" else "]"
        if self.peek() == closer:
            self._take(closer)
            return
        while True:
            key = ""
            if closer == "}":
                if self.peek() != '"':
                    raise self._broken("Expecting a name in double quotes", self._at)
                key = self.value()
                self._take(":")
            yield key
            if self._take(f",{closer}") == closer:
                return

    def _take(self, marks: str) -> str:
        mark = self.peek()
        if not mark or mark not in marks:
            raise self._broken(f"Expecting {' or '.join(map(repr, marks))}", self._at)
        self._at += 1
        return mark

    def _read_more(self) -> None:
        held = len(self._buffer) - self._at
        check_row_length(held)
        more = self._file.read(min(max(held, _CHUNK), MAX_IMPORT_ROW_LENGTH + 1 - held))
        self._lines_dropped += self._buffer.count("\n", 0, self._at)
        self._buffer, self._at, self._has_ended = self._buffer[self._at :] + more, 0, not more
        self.characters_read += len(more)

    def _broken(self, cause: str, at: int) -> Invalid:
        line = self._lines_dropped + self._buffer.count("\n", 0, at) + 1
        near = self._buffer[at : at + 30]
        where = f"at {near!r}" if near else "where the file ends"
        return Invalid(f"Line {line} is not valid JSON: {cause} {where}.")
