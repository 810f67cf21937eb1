"""Reads an export into a file of tickets that Postgres can copy in."""

import csv
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from msgspec.structs import asdict, replace

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_IMPORT_ROWS
from triage_server.services.datasets.importing.columns import SAMPLE_ROWS
from triage_server.services.datasets.importing.fields import folded
from triage_server.services.datasets.importing.mapping import (
    Mapping,
    choose_mapping,
    meaning_of_names,
)
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.plain_text import tidy
from triage_server.services.datasets.importing.readers.several import read_as_one
from triage_server.services.datasets.importing.readers.table import Table, place_of
from triage_server.services.datasets.importing.recipe import column_of, remembered_flags
from triage_server.services.datasets.importing.refusals import NeedsOption, refusals_showing
from triage_server.services.datasets.importing.report import Reading, SkippedRow
from triage_server.services.datasets.importing.sources import Source
from triage_server.services.datasets.importing.tickets import TicketMaker, Unusable

_ROWS_BETWEEN_PROGRESS = 2_000


def extract(
    sources: Sequence[Source],
    options: ImportOptions,
    spool: Path,
    on_progress: Callable[[float], None],
    given: ImportOptions | None = None,
) -> Reading:
    """`given` holds those of the options that were not just remembered."""
    table = read_as_one(sources, options, meaning_of_names(options))
    if not table.header:
        raise Invalid("The file has no records.")
    header = [tidy(name) for name in table.header]
    sample = [
        [cell[:1_000].strip() for cell in (row.cells + [""] * len(header))[: len(header)]]
        for row in islice(table.rows(), SAMPLE_ROWS)
    ]
    fitted = _fitted(options, given or options, header)
    mapping = choose_mapping(header, sample, fitted)
    with refusals_showing(mapping.layout):
        reading = _write_tickets(table, mapping, fitted, spool, on_progress)
    if left_out := remembered_flags(fitted, options):
        reading.warnings.append(f"The file lacks the columns of an earlier {' '.join(left_out)}.")
    return reading


def _fitted(options: ImportOptions, given: ImportOptions, header: list[str]) -> ImportOptions:
    held = {"", *map(folded, header)}
    return replace(
        options,
        map=tuple(each for each in options.map if each in given.map or column_of(each) in held),
        keep=tuple(each for each in options.keep if each in given.keep or folded(each) in held),
    )


def _write_tickets(
    table: Table,
    mapping: Mapping,
    options: ImportOptions,
    spool: Path,
    on_progress: Callable[[float], None],
) -> Reading:
    if options.splits_by_date and "submitted_at" not in mapping.columns:
        raise NeedsOption(
            "Splitting by date needs the column of the date submitted.",
            "Name it with --map submitted_at=COLUMN, or give --split-by hash.",
            field="split_by",
        )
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
                skipped.append(SkippedRow(row.number, str(reason), row.file))
            if count % _ROWS_BETWEEN_PROGRESS == 0:
                on_progress(row.share_read)
    if not count:
        raise Invalid("The file has a header and no tickets.")
    if count == len(skipped) and not options.dry_run:
        first = skipped[0]
        cause = f"Every row was skipped, such as {place_of(first.row, first.file)}: {first.reason}"
        raise NeedsOption(cause, "--dry-run lists them all.", field="map")
    maker.labels.check_they_repeat()
    return Reading(
        **asdict(mapping.layout),
        format=table.format,
        vendor=mapping.vendor.name if mapping.vendor else None,
        needs_mapping=mapping.is_guessed,
        kept=list(mapping.kept),
        imported=count - len(skipped),
        skipped=len(skipped),
        warnings=[
            *table.paging.warnings(count - maker.repeated_ids),
            *_missing_columns(table, mapping),
            *maker.warnings,
        ],
        skipped_rows=skipped,
    )


def _missing_columns(table: Table, mapping: Mapping) -> list[str]:
    headers = {file: set(map(folded, header)) for file, header in table.own_headers.items()}
    warnings = []
    for column in dict.fromkeys([*mapping.layout.mapping.values(), *mapping.kept]):
        if files := [file for file, header in headers.items() if folded(column) not in header]:
            others = f", nor do {len(files) - 1:,} more files" if files[1:] else ""
            warnings.append(f"{files[0]!r} has no column {column!r}{others}.")
    return warnings
