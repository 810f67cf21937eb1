"""CSV and TSV, with commas, semicolons, tabs or bars."""

import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from triage_server.inputs.errors import Invalid
from triage_server.inputs.limits import MAX_IMPORT_ROW_LENGTH
from triage_server.services.datasets.importing.readers.table import (
    Meaning,
    Row,
    Table,
    find_header,
    table_under,
    top_rows,
)
from triage_server.services.datasets.importing.readers.text_file import open_text

_DELIMITERS = ",;\t|"


def read_delimited(
    path: Path, encoding: str | None, meaning: Meaning, given: str | None = None
) -> Table:
    """Unless it is given, the delimiter is the one that gives the likeliest header."""
    csv.field_size_limit(MAX_IMPORT_ROW_LENGTH)
    headers = {}
    for delimiter in given or _DELIMITERS:
        top = list(top_rows(_rows(path, encoding, delimiter, strict=False)))
        if header := find_header(top, meaning):
            headers[delimiter] = header
    if not headers:
        raise Invalid("The file has no rows.")
    delimiter = max(headers, key=lambda delimiter: headers[delimiter].likelihood)
    rows = partial(_rows, path, encoding, delimiter, strict=True)
    return table_under(headers[delimiter], "tsv" if delimiter == "\t" else "csv", rows)


def _rows(path: Path, encoding: str | None, delimiter: str, *, strict: bool) -> Iterator[Row]:
    """Unless it is strict, a quote that never closes swallows the rows after it."""
    with open_text(path, encoding) as file:
        reader = csv.reader(file.lines(), delimiter=delimiter, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for number, cells in enumerate(reader, start=1):
                # The end of a code block, in a table that was copied out of a chat.
                yield Row(number, [] if cells == ["```"] else cells, file.end_row())
                line = reader.line_num + 1
        except csv.Error as error:
            raise Invalid(
                f"The row that starts on line {line} has a quote that is not closed, or text "
                f'after a closing quote ({error}). Inside a quoted cell, write a quote as "".'
            ) from None
