"""XLSX workbooks. A sheet is held in memory, which is why their limit is lower than a file's."""

import zipfile
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from app.errors import Invalid, TooLarge
from app.limits import MAX_UNPACKED_WORKBOOK_BYTES
from app.services.datasets.importing.readers.table import (
    Row,
    Table,
    find_header,
    table_under,
    top_rows,
)


def read_workbook(path: Path, sheet: str | None, telling: frozenset[str]) -> Table:
    try:
        _check_unpacked_size(path)
        # By path, the library would judge the file by its extension, which an upload lacks.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            titles = ", ".join(map(repr, book.sheet_names))
            sheets = [
                book.get_sheet_by_name(each.name)
                for each in book.sheets_metadata
                if (sheet is None and each.visible == SheetVisibleEnum.Visible)
                or (sheet is not None and each.name.casefold() == sheet.casefold())
            ]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Invalid(f"The file can't be read as an XLSX workbook: {error}") from None
    if sheet is not None and not sheets:
        raise Invalid(f"There is no sheet {sheet[:80]!r}. There are: {titles}.", field="sheet")
    found = [
        (header, each)
        for each in sheets
        if (header := find_header(list(top_rows(_rows(each))), telling))
    ]
    if not found:
        raise Invalid("The workbook has no rows.")
    likely = [(header, each) for header, each in found if header.known_names > 1] or found
    if len(likely) > 1:
        raise Invalid(
            f"Several sheets could hold the tickets. Choose one of {titles} with --sheet.",
            field="sheet",
        )
    header, chosen = likely[0]
    return table_under(header, "xlsx", partial(_rows, chosen))


def _check_unpacked_size(path: Path) -> None:
    """The sizes are the archive's own claim. A false one meets the reader's limit on memory."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    if size > MAX_UNPACKED_WORKBOOK_BYTES:
        raise TooLarge(
            f"The workbook unpacks to {size:,} bytes, over the limit of "
            f"{MAX_UNPACKED_WORKBOOK_BYTES:,}. Save it as CSV."
        )


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.end is not None:
        last = sheet.end[0] + 1
        for number, values in enumerate(sheet.iter_rows(), start=1):
            yield Row(number, [_text(value) for value in values], number / last)


def _text(value: object) -> str:
    if isinstance(value, timedelta):
        value = value / timedelta(hours=1)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value)
