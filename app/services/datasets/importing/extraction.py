"""Reads an export into a file of tickets that Postgres can copy in."""

import csv
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from app.errors import Invalid, TooLarge
from app.limits import MAX_IMPORT_ROWS
from app.services.datasets.importing.mapping import choose_mapping, telling_names
from app.services.datasets.importing.options import ImportOptions
from app.services.datasets.importing.plain_text import tidy
from app.services.datasets.importing.readers.formats import read_table
from app.services.datasets.importing.report import Reading, SkippedRow
from app.services.datasets.importing.tickets import TicketMaker, Unusable

_SAMPLE_ROWS = 200
_ROWS_BETWEEN_PROGRESS = 2_000


def extract(
    source: Path,
    filename: str,
    options: ImportOptions,
    spool: Path,
    on_progress: Callable[[float], None],
) -> Reading:
    table = read_table(source, filename, options, telling_names(options))
    header = [tidy(name) for name in table.header]
    sample = [
        [cell[:1_000].strip() for cell in (row.cells + [""] * len(header))[: len(header)]]
        for row in islice(table.rows(), _SAMPLE_ROWS)
    ]
    mapping = choose_mapping(header, sample, options)
    if options.splits_by_date and "submitted_at" not in mapping.columns:
        raise Invalid("Splitting by date needs --map submitted_at=COLUMN.", field="split_by")
    maker = TicketMaker(table, mapping, options)
    count, skipped = 0, []
    with spool.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        filled = (row for row in table.rows() if any(map(str.strip, row.cells)))
        for count, row in enumerate(filled, start=1):
            if count > MAX_IMPORT_ROWS:
                raise TooLarge(f"The file has more than the limit of {MAX_IMPORT_ROWS:,} rows.")
            try:
                writer.writerow(maker.make(row))
            except Unusable as reason:
                skipped.append(SkippedRow(row.number, str(reason)))
            if count % _ROWS_BETWEEN_PROGRESS == 0:
                on_progress(row.share_read)
    if not count:
        raise Invalid("The file has a header and no tickets.")
    if count == len(skipped) and not options.dry_run:
        raise Invalid(
            f"Every row was skipped. Row {skipped[0].row}: {skipped[0].reason} "
            "--dry-run lists them all."
        )
    return Reading(
        format=table.format,
        vendor=mapping.vendor.name if mapping.vendor else None,
        columns=[name for name in dict.fromkeys(header) if name],
        mapping={field: header[places[0]] for field, places in mapping.columns.items()},
        suggested_mapping=mapping.suggested,
        needs_mapping=mapping.is_guessed,
        imported=count - len(skipped),
        skipped=len(skipped),
        warnings=maker.warnings,
        skipped_rows=skipped,
    )
