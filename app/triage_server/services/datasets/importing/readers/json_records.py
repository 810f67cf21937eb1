"""JSON and JSON Lines, a record at a time: tickets, lists of them, or an API's pages."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_NESTING
from triage_server.services.datasets.importing.readers.json_cells import flattened
from triage_server.services.datasets.importing.readers.json_pages import Keys, keys_to_tickets
from triage_server.services.datasets.importing.readers.json_stream import (
    DECODER,
    JsonStream,
    too_deep,
)
from triage_server.services.datasets.importing.readers.paging import Paging, paging_of
from triage_server.services.datasets.importing.readers.table import Meaning, Row, Table, check_width
from triage_server.services.datasets.importing.readers.text_file import open_text

Records = Iterator[tuple[int, Any, float]]


def read_json_records(
    path: Path, encoding: str | None, meaning: Meaning, *, by_line: bool
) -> Table:
    by_line = by_line or _has_a_record_a_line(path, encoding)
    with open_text(path, encoding) as file:
        stream = JsonStream(file)
        is_list = stream.peek() == "["
        keys = keys_to_tickets(stream, meaning, by_line=by_line)
    pages = _Pages(path, encoding, keys)
    records: Callable[[], Records] = pages.records
    if by_line and not keys and not is_list:
        records = partial(_lines, path, encoding)

    def flat_records() -> Iterator[tuple[int, dict[str, str], float]]:
        for number, record, share in records():
            if not isinstance(record, dict):
                raise Invalid(f"Record {number} is not a JSON object.")
            yield number, flattened(record), share

    # Any record may be the first to have a key.
    columns: dict[str, str] = {}
    for _, cells, _ in flat_records():
        columns |= cells
        check_width(len(columns))
    header = list(columns)

    def rows() -> Iterator[Row]:
        for number, cells, share in flat_records():
            yield Row(number, [cells.get(column, "") for column in header], share)

    return Table("jsonl" if by_line else "json", header, rows, pages.paging)


def _has_a_record_a_line(path: Path, encoding: str | None) -> bool:
    """Zendesk's export is JSON Lines in a file named .json."""
    try:
        return len(list(islice(_lines(path, encoding), 2))) == 2
    except (Invalid, TooLarge):
        return False


def _lines(path: Path, encoding: str | None) -> Records:
    with open_text(path, encoding) as file:
        for number, line in enumerate(file.lines(), start=1):
            share = file.end_row()
            if not line.isspace():
                try:
                    record = DECODER.decode(line.removeprefix("\ufeff"))
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", error)
                    raise Invalid(f"Line {number} is not valid JSON: {cause}.") from None
                yield number, record, share


class _Pages:
    """The values of a file, one after another, each with its tickets under the same keys."""

    def __init__(self, path: Path, encoding: str | None, keys: Keys) -> None:
        self._path, self._encoding, self._keys = path, encoding, keys
        self.paging = Paging()
        """Known once the records have been read."""

    def records(self) -> Records:
        with open_text(self._path, self._encoding) as file:
            stream, number = JsonStream(file), 0
            while stream.peek():
                for record in self._in_value(stream, self._keys):
                    number += 1
                    yield number, record, file.end_row()

    def _in_value(self, stream: JsonStream, keys: Keys, depth: int = 0) -> Iterator[Any]:
        if depth > MAX_NESTING:
            raise too_deep()
        if stream.peek() == "[":
            for _ in stream.entries():
                yield from self._in_value(stream, keys, depth + 1)
        elif keys and stream.peek() == "{":
            envelope: dict[str, Any] = {}
            yield from self._in_page(stream, keys, envelope)
            if keys[0] in envelope:
                self.paging |= paging_of(flattened(envelope))
            else:
                # Not a page, but perhaps an API's error. As a row, it is reported.
                yield envelope
        else:
            yield stream.value()

    def _in_page(self, stream: JsonStream, keys: Keys, envelope: dict[str, Any]) -> Iterator[Any]:
        """Fills `envelope` with what stands around the tickets."""
        for key in stream.entries():
            opener = stream.peek()
            inner: Any = {}
            if key == keys[0] and keys[1:] and opener == "{":
                yield from self._in_page(stream, keys[1:], inner)
            elif key == keys[0] and opener in ("[", "{"):
                yield from self._in_value(stream, ())
            elif opener == "[":
                for _ in stream.entries():
                    stream.value()
            else:
                inner = stream.value()
            envelope[key] = inner
