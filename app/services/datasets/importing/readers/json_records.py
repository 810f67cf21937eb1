"""JSON and JSON Lines, a record at a time. A nested value's column is its path, with dots."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import ijson

from app.errors import Invalid, TooLarge
from app.limits import MAX_NESTING
from app.services.datasets.importing.readers.table import Row, Table, check_width
from app.services.datasets.importing.readers.text_file import open_text

Records = Iterator[tuple[int, Any, float]]

# Where help desks' APIs put the list of tickets.
_WRAPPERS = ("tickets", "issues", "records", "result", "results", "data", "items", "rows")
# An object such as {"id": 3, "name": "High"} stands for its name.
_NAME_KEYS = ("display_value", "displayName", "name", "value")
_INLINE_NODES = ("text", "mention", "emoji", "inlineCard")


def read_json_records(path: Path, encoding: str | None, *, by_line: bool) -> Table:
    records: Callable[[], Records]
    if by_line or _has_a_record_a_line(path, encoding):
        format_, records = "jsonl", partial(_lines, path, encoding)
    else:
        format_, records = "json", partial(_items, path, encoding, _list_path(path, encoding))

    def flat_records() -> Iterator[tuple[int, dict[str, str], float]]:
        for number, record, share in records():
            if not isinstance(record, dict):
                raise Invalid(f"Record {number} is not a JSON object.")
            yield number, _flattened(record), share

    # Any record may be the first to have a key.
    columns: dict[str, str] = {}
    for _, cells, _ in flat_records():
        columns |= cells
        check_width(len(columns))
    if not columns:
        raise Invalid("The file has no records.")
    header = list(columns)

    def rows() -> Iterator[Row]:
        for number, cells, share in flat_records():
            yield Row(number, [cells.get(column, "") for column in header], share)

    return Table(format_, header, rows)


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
                    record = json.loads(line, strict=False, parse_constant=lambda _: None)
                except (ValueError, RecursionError) as error:
                    cause = getattr(error, "msg", error)
                    raise Invalid(f"Line {number} is not valid JSON: {cause}.") from None
                yield number, record, share


def _list_path(path: Path, encoding: str | None) -> str:
    """ijson's path to the records: the top list, a wrapper's list, or else the top object."""
    lists: dict[str, None] = {}
    has_own_text = False
    with open_text(path, encoding) as file:
        try:
            for prefix, event, _ in ijson.parse(file, multiple_values=True):
                *keys, last = prefix.split(".")
                if len(keys) > MAX_NESTING:
                    raise _too_deep()
                if event == "start_map" and last == "item":
                    file.end_row()
                    if all(key.lower() in _WRAPPERS for key in keys):
                        return str(prefix)
                    if len(keys) == 1:
                        lists[prefix] = None
                elif prefix.lower() in ("title", "subject", "description", "text", "key"):
                    has_own_text = True
        except ijson.JSONError as error:
            raise _not_json(error) from None
    return next(iter(lists)) if len(lists) == 1 and not has_own_text else ""


def _items(path: Path, encoding: str | None, prefix: str) -> Records:
    with open_text(path, encoding) as file:
        try:
            for number, record in enumerate(ijson.items(file, prefix, multiple_values=True), 1):
                if record != []:
                    yield number, record, file.end_row()
        except ijson.JSONError as error:
            raise _not_json(error) from None


def _not_json(error: Exception) -> Invalid:
    return Invalid(f"The file is not valid JSON: {' '.join(str(error).split())[:200]}")


def _too_deep() -> Invalid:
    return Invalid(f"The JSON is nested deeper than the limit of {MAX_NESTING} levels.")


def _flattened(record: dict[str, Any], path: str = "", depth: int = 1) -> dict[str, str]:
    cells = {}
    for key, value in record.items():
        cells[path + key] = value if isinstance(value, str) else _text(value, depth)
        if isinstance(value, dict) and value.get("type") != "doc":
            cells |= _flattened(value, f"{path}{key}.", depth + 1)
    return cells


def _text(value: Any, depth: int) -> str:
    if depth > MAX_NESTING:
        raise _too_deep()
    if isinstance(value, list):
        return "\n".join(_text(entry, depth + 1) for entry in value)
    if isinstance(value, dict):
        if value.get("type") == "doc":
            return _document_text(value, depth)
        return _text(next((value[key] for key in _NAME_KEYS if key in value), None), depth + 1)
    if value is None or isinstance(value, str):
        return value or ""
    whole, point, fraction = str(value).partition(".")
    return whole if point and not fraction.strip("0") else str(value)


def _document_text(node: Any, depth: int) -> str:
    """Jira Cloud's rich text is a tree of nodes."""
    if depth > MAX_NESTING:
        raise _too_deep()
    if not isinstance(node, dict):
        return ""
    if node.get("type") in _INLINE_NODES:
        shown = node | node["attrs"] if isinstance(node.get("attrs"), dict) else node
        return str(shown.get("text") or shown.get("url") or "")
    children = node["content"] if isinstance(node.get("content"), list) else []
    return "".join(_document_text(child, depth + 1) for child in children).rstrip("\n") + "\n"
