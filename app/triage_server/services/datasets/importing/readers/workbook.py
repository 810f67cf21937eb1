"""XLSX workbooks. A sheet is held in memory, which is why their limit is lower than a file's."""

import zipfile
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_UNPACKED_WORKBOOK_BYTES
from triage_server.services.datasets.importing.readers.table import (
    Meaning,
    Row,
    Table,
    find_header,
    table_under,
    top_rows,
)
from triage_server.services.datasets.importing.refusals import NeedsOption


def read_workbook(path: Path, sheet: str | None, meaning: Meaning) -> Table:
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
        cause = f"There is no sheet {sheet[:80]!r}. There are: {titles}."
        raise NeedsOption(cause, "Correct --sheet.", field="sheet")
    found = [
        (header, each)
        for each in sheets
        if (header := find_header(list(top_rows(_rows(each))), meaning))
    ]
    if not found:
        raise Invalid("The workbook has no rows.")
    likely = [(header, each) for header, each in found if header.known_names > 1] or found
    if len(likely) > 1:
        cause = f"Several sheets could hold the tickets: {titles}."
        raise NeedsOption(cause, "Choose one with --sheet.", field="sheet")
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
        last, number = sheet.end[0] + 1, 0
        try:
            for number, values in enumerate(sheet.iter_rows(), start=1):
                yield Row(number, [_text(value) for value in values], number / last)
        except BaseException as error:
            # The library converts a row at a time. Its panics have no class that can be imported.
            if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
                raise
            raise Invalid(
                f"Row {number + 1} of the sheet {sheet.name!r} has a cell that is formatted as a "
                "date or a duration, but whose number is too large to be one. A spreadsheet shows "
                "it as ####. Correct or clear it."
            ) from None


def _text(value: object) -> str:
    if isinstance(value, timedelta):
        value = value / timedelta(hours=1)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value)
