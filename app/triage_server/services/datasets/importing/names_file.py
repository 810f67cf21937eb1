"""Reads a file of ids and their names, such as a help desk's list of its groups."""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_NAME_LENGTH
from triage_server.services.datasets.importing.column_contents import are_ids
from triage_server.services.datasets.importing.fields import folded
from triage_server.services.datasets.importing.label_names import Names, id_key
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.plain_text import tidy
from triage_server.services.datasets.importing.readers.formats import read_table
from triage_server.services.datasets.importing.readers.several import refusals_naming
from triage_server.services.datasets.importing.sources import Source
from triage_server.services.datasets.importing.vocabulary import column_names

_MOST_NAMES = 100_000
_IDS = column_names("sys_id, id, group id, category id, team id, value, key, code, number")
_NAMES = column_names(
    "complete name, name, display name, display value, group name, label, title, group, team, "
    "category, priority"
)


def _meaning(column: str) -> set[str]:
    """To the readers, a record with both an id and a name is a ticket, and not a page."""
    name = folded(column)
    return {"category"} if name in _IDS else {"title"} if name in _NAMES else set()


def read_names(source: Source, options: ImportOptions) -> Names:
    with refusals_naming(source):
        table = read_table(source.path, source.name, replace(options, sheet=None), _meaning)
        rows = [row.cells for row in islice(table.rows(), _MOST_NAMES + 1)]
        if len(rows) > _MOST_NAMES:
            raise TooLarge(f"There are more than the limit of {_MOST_NAMES:,} names.")
        names: Names = {}
        for given, written in _pairs(table.header, rows, is_json="json" in table.format):
            key, name = id_key(tidy(given)), " ".join(tidy(written).split())
            if len(name) > MAX_NAME_LENGTH:
                raise Invalid(f"The name of {key[:80]!r} is over {MAX_NAME_LENGTH} characters.")
            if key and name and names.setdefault(key, name) != name:
                raise Invalid(f"The id {key[:80]!r} is both {names[key]!r} and {name!r}.")
        return names


def _pairs(
    header: list[str], rows: Sequence[list[str]], *, is_json: bool
) -> Sequence[tuple[str, str]]:
    columns = [folded(column) for column in header]
    id_at, name_at = (
        next((columns.index(name) for name in wanted if name in columns), None)
        for wanted in (_IDS, _NAMES)
    )
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    if id_at is not None and name_at is not None:
        return [(row[id_at], row[name_at]) for row in rows]
    if is_json and len(rows) == 1:
        return list(zip(header, rows[0], strict=True))
    if len(header) == 2:
        # The first row may be a pair too. If it is a header, no label is spelt like it.
        pairs = [(row[0], row[1]) for row in (header, *rows)]
        is_reversed = are_ids([row[1] for row in rows if row[1]])
        return [(second, first) for first, second in pairs] if is_reversed else pairs
    raise Invalid("A file of names needs the columns id and name, or just two columns.")
