"""What every reader gives: named columns, and rows of text."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import islice

from msgspec import Struct

from triage_server.inputs.errors import TooLarge
from triage_server.inputs.limits import MAX_IMPORT_COLUMNS
from triage_server.services.datasets.importing.readers.paging import Paging

_HEADER_WITHIN = 50
_LONGEST_HEADER = 200

Meaning = Callable[[str], Set[str]]
"""The fields that a column of some name may hold."""


class Row(Struct, gc=False):
    number: int
    cells: list[str]
    share_read: float
    """How far into the file it ends, from 0 to 1."""
    file: str = ""
    """Only where several are read as one."""

    @property
    def place(self) -> str:
        return place_of(self.number, self.file)


def place_of(number: int, file: str) -> str:
    return f"row {number} of {file!r}" if file else f"row {number}"


class Table(Struct, frozen=True):
    format: str
    header: list[str]
    rows: Callable[[], Iterator[Row]]
    """Reads from the first row under the header, each time it is called."""
    paging: Paging = Paging()
    own_headers: dict[str, list[str]] = {}
    """Of several files with a header row, the columns of each."""


class Header(Struct, frozen=True):
    row: Row
    known_names: int
    width: int

    @property
    def likelihood(self) -> tuple[int, int]:
        return self.known_names, self.width


def top_rows(rows: Iterable[Row]) -> Iterator[Row]:
    return islice((row for row in rows if any(map(str.strip, row.cells))), _HEADER_WITHIN)


def find_header(top: Sequence[Row], meaning: Meaning) -> Header | None:
    """The first row with known names that is as wide as the one with most. A title is narrower."""

    def is_known(cell: str) -> bool:
        return len(cell) <= _LONGEST_HEADER and bool(meaning(cell))

    widths = [sum(bool(cell.strip()) for cell in row.cells) for row in top]
    # A label such as "Question" comes again in its column. A header comes again only whole.
    seen = Counter(pair for cells in {tuple(row.cells) for row in top} for pair in enumerate(cells))
    known = [
        len({cell for at, cell in enumerate(row.cells) if seen[at, cell] == 1 and is_known(cell)})
        if 1 < width <= MAX_IMPORT_COLUMNS
        else 0
        for row, width in zip(top, widths, strict=True)
    ]
    if not top:
        return None
    # One known word may be a ticket's own, such as the category "Question".
    if max(known) > 1:
        width = widths[known.index(max(known))]
        at = next(at for at, names in enumerate(known) if names > 1 and widths[at] >= width)
    else:
        usual = max(set(widths), key=lambda width: (widths.count(width), width))
        at = next(at for at, width in enumerate(widths) if width >= usual)
    return Header(top[at], known[at], widths[at])


def table_under(header: Header, format_: str, rows: Callable[[], Iterator[Row]]) -> Table:
    check_width(len(header.row.cells))
    first = header.row.number
    return Table(format_, header.row.cells, lambda: (row for row in rows() if row.number > first))


def check_width(columns: int) -> None:
    if columns > MAX_IMPORT_COLUMNS:
        raise TooLarge(f"The file has more than the limit of {MAX_IMPORT_COLUMNS:,} columns.")
