"""Tells a ticket from a page of tickets, and finds where in a page they are."""

from collections.abc import Iterator
from typing import Any

from triage_server.inputs.limits import MAX_IMPORT_ROW_LENGTH, MAX_NESTING
from triage_server.services.datasets.importing.fields import ANSWERS, TEXT
from triage_server.services.datasets.importing.readers.json_cells import flattened
from triage_server.services.datasets.importing.readers.json_stream import JsonStream, too_deep
from triage_server.services.datasets.importing.readers.table import Meaning

Keys = tuple[str, ...]

# Where help desks' APIs put the list of tickets, likeliest first.
_WRAPPERS = ("tickets", "issues", "ticket", "records", "result", "results", "data", "items", "rows")


def keys_to_tickets(stream: JsonStream, meaning: Meaning, *, by_line: bool) -> Keys:
    """From the first value in the file. No keys means that it is a ticket, or a list of them."""
    is_alone = not by_line and stream.peek() == "{"
    first = _first(_glimpse(stream, depth=0, is_outermost=True)) if stream.peek() else None
    if not isinstance(first, dict):
        return ()

    def holds(record: dict[str, Any], fields: tuple[str, ...]) -> bool:
        cells = flattened({k: v for k, v in record.items() if not isinstance(v, list)})
        return any(not meaning(column).isdisjoint(fields) for column in cells)

    def is_ticket(record: dict[str, Any]) -> bool:
        return holds(record, TEXT) and holds(record, ANSWERS)

    lists = dict(_lists(first, ()))
    wrapped = [keys for name in _WRAPPERS for keys in lists if keys[-1].lower() == name]
    if is_ticket(first):
        found = [keys for keys in wrapped if is_alone and keys[-1].lower() in _WRAPPERS[:2]]
    elif holds(first, TEXT):
        found = [keys for keys in wrapped if not lists[keys] or holds(lists[keys], TEXT)]
        found += [keys for keys in lists if is_alone and is_ticket(lists[keys])]
    else:
        filled = [keys for keys in lists if lists[keys]]
        found = [keys for keys in (*wrapped, *lists) if is_ticket(lists[keys])] + wrapped
        found += filled if is_alone and len(filled) == 1 else []
    return found[0] if found else ()


def _glimpse(stream: JsonStream, depth: int, *, is_outermost: bool = False) -> Any:
    """The next value with only the first entry of each list, as far as one row could reach."""
    opener = stream.peek()
    if opener not in ("{", "["):
        return stream.value()
    if depth > MAX_NESTING:
        raise too_deep()
    seen: dict[str, Any] = {}
    is_outer_list = is_outermost and opener == "["
    for key in stream.entries():
        if key in seen:
            stream.value()
        else:
            seen[key] = _glimpse(stream, depth + 1, is_outermost=is_outer_list)
        if is_outer_list or stream.characters_read > MAX_IMPORT_ROW_LENGTH:
            break
    return seen if opener == "{" else list(seen.values())


def _first(value: Any) -> Any:
    while isinstance(value, list):
        value = value[0] if value else {}
    return value


def _lists(record: dict[str, Any], keys: Keys) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """Each list of objects, with its first."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _lists(value, (*keys, key))
        elif isinstance(value, list) and isinstance(first := _first(value), dict):
            yield (*keys, key), first
