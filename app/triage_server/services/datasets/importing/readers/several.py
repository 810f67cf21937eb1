"""Several files as one table: an API's pages, or an export that came in parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import or_

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.services.datasets.importing.fields import folded
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.readers.formats import read_table
from triage_server.services.datasets.importing.readers.table import Meaning, Row, Table, check_width
from triage_server.services.datasets.importing.refusals import NeedsOption
from triage_server.services.datasets.importing.sources import Source


@contextmanager
def refusals_naming(source: Source) -> Iterator[None]:
    try:
        yield
    except NeedsOption as error:
        cause = f"In {source.name!r}: {error.cause}"
        raise type(error)(cause, error.advice, field=error.field or "") from None
    except (Invalid, TooLarge) as error:
        raise type(error)(f"In {source.name!r}: {error}", field=error.field) from None


def read_as_one(sources: Sequence[Source], options: ImportOptions, meaning: Meaning) -> Table:
    """Columns are matched by name, since each part of a Jira export has its own."""
    if len(sources) == 1:
        return read_table(sources[0].path, sources[0].name, options, meaning)
    header: list[str] = []
    known: dict[tuple[str, int], int] = {}
    parts = []
    for source in sources:
        with refusals_naming(source):
            table = read_table(source.path, source.name, options, meaning)
        places, repeats = [], Counter[str]()
        for column in table.header:
            name = folded(column) or column
            repeats[name] += 1
            if known.setdefault((name, repeats[name]), len(header)) == len(header):
                header.append(column)
            places.append(known[name, repeats[name]])
        check_width(len(header))
        parts.append((source, table, places))

    def rows() -> Iterator[Row]:
        for done, (source, table, places) in enumerate(parts):
            with refusals_naming(source):
                for row in table.rows():
                    cells = [""] * len(header) + row.cells[len(places) :]
                    for place, cell in zip(places, row.cells, strict=False):
                        cells[place] = cell
                    share = (done + row.share_read) / len(parts)
                    is_header = row.cells == table.header
                    yield Row(row.number, header if is_header else cells, share, source.name)

    return Table(
        "+".join(dict.fromkeys(table.format for _, table, _ in parts)),
        header,
        rows,
        reduce(or_, (table.paging for _, table, _ in parts)),
        {source.name: table.header for source, table, _ in parts if "json" not in table.format},
    )
