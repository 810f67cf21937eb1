"""XLSX workbooks, read a row at a time."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from app.errors import Invalid, TooLarge, TriageError
from app.limits import MAX_UNPACKED_WORKBOOK_BYTES
from app.services.importing.readers.table import Row, Table, find_header, table_under, top_rows

_MOST_ROWS_IN_A_SHEET = 1_048_576


def read_workbook(path: Path, sheet: str | None, telling: frozenset[str]) -> Table:
    with _damage_explained():
        _check_unpacked_size(path)
        # By path, openpyxl would judge the file by its extension, which an upload lacks.
        book = load_workbook(path.open("rb"), read_only=True, data_only=True, keep_links=False)
    titles = ", ".join(repr(each.title) for each in book.worksheets)
    if sheet is None:
        sheets = [each for each in book.worksheets if each.sheet_state == "visible"]
    else:
        sheets = [each for each in book.worksheets if each.title.casefold() == sheet.casefold()]
        if not sheets:
            raise Invalid(f"There is no sheet {sheet[:80]!r}. There are: {titles}.", field="sheet")
    found = []
    for each in sheets:
        rows = partial(_rows, each, each.max_row or _MOST_ROWS_IN_A_SHEET)
        # Some exporters state a size of one cell, and openpyxl would stop there.
        each.reset_dimensions()
        if header := find_header(list(top_rows(rows())), telling):
            found.append((header, rows))
    if not found:
        raise Invalid("The workbook has no rows.")
    likely = [(header, rows) for header, rows in found if header.known_names > 1] or found
    if len(likely) > 1:
        raise Invalid(
            f"Several sheets could hold the tickets. Choose one of {titles} with --sheet.",
            field="sheet",
        )
    header, rows = likely[0]
    return table_under(header, "xlsx", rows)


def _check_unpacked_size(path: Path) -> None:
    """The sizes are the archive's own claim, but zipfile never unpacks more than is claimed."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    if size > MAX_UNPACKED_WORKBOOK_BYTES:
        raise TooLarge(
            f"The workbook unpacks to {size:,} bytes, over the limit of "
            f"{MAX_UNPACKED_WORKBOOK_BYTES:,}. Save it as CSV."
        )


@contextmanager
def _damage_explained() -> Iterator[None]:
    """openpyxl has no error of its own for a damaged file: it raises whatever it runs into."""
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        yield
    except TriageError:
        raise
    except Exception as error:
        raise Invalid(f"The file can't be read as an XLSX workbook: {error}") from None


def _rows(sheet: Any, stated_rows: int) -> Iterator[Row]:
    with _damage_explained():
        for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
            if number > _MOST_ROWS_IN_A_SHEET:
                raise ValueError(f"a sheet has more than {_MOST_ROWS_IN_A_SHEET:,} rows.")
            yield Row(number, [_text(value) for value in values], min(number / stated_rows, 1))


def _text(value: object) -> str:
    if isinstance(value, str):
        return unescape(value) if "_x" in value else value
    if isinstance(value, timedelta):
        value = value / timedelta(hours=1)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)
