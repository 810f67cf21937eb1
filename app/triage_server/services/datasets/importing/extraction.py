"""Reads an export into a file of tickets that Postgres can copy in."""

import csv
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import asdict, replace

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_IMPORT_ROWS, MIB
from triage_server.services.datasets.importing.columns import SAMPLE_ROWS
from triage_server.services.datasets.importing.fields import folded
from triage_server.services.datasets.importing.mapping import (
    TO_PREDICT,
    Mapping,
    choose_mapping,
    meaning_of_names,
)
from triage_server.services.datasets.importing.object_cells import name_in
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.plain_text import tidy
from triage_server.services.datasets.importing.readers.several import read_as_one
from triage_server.services.datasets.importing.readers.table import Table, place_of
from triage_server.services.datasets.importing.readers.text_file import open_text
from triage_server.services.datasets.importing.recipe import column_of, remembered_flags
from triage_server.services.datasets.importing.refusals import NeedsOption, refusals_showing
from triage_server.services.datasets.importing.report import Reading, SkippedRow
from triage_server.services.datasets.importing.sources import Source
from triage_server.services.datasets.importing.tickets import UNLABELLED, TicketMaker, Unusable
from triage_server.services.datasets.importing.weeding import Weeder

_ROWS_BETWEEN_PROGRESS = 2_000


def extract(
    sources: Sequence[Source],
    options: ImportOptions,
    spool: Path,
    on_progress: Callable[[float], None],
    given: ImportOptions | None = None,
) -> Reading:
    """`given` holds those of the options that were not just remembered."""
    table = open_export(sources, options, given or options)
    header, sample = outline_of(table)
    fitted = _fitted(options, given or options, header)
    mapping = choose_mapping(header, sample, fitted)
    with refusals_showing(mapping.layout):
        reading = _write_tickets(table, mapping, fitted, spool, on_progress)
    if left_out := remembered_flags(fitted, options):
        reading.warnings.append(f"The file lacks the columns of an earlier {' '.join(left_out)}.")
    return reading


def open_export(sources: Sequence[Source], options: ImportOptions, given: ImportOptions) -> Table:
    """How the last file was saved is remembered, and holds only if this one was saved so too."""
    # A single-byte encoding would read UTF-8 without complaint, and garble it.
    if options.encoding and not given.encoding and all(map(_is_utf_8, sources)):
        options = replace(options, encoding=None)
    meaning = meaning_of_names(options)
    afresh = replace(options, sheet=given.sheet, delimiter=given.delimiter)
    if afresh != options:
        with suppress(NeedsOption):
            if (table := read_as_one(sources, options, meaning)).header[1:]:
                return table
    return read_as_one(sources, afresh, meaning)


def _is_utf_8(source: Source) -> bool:
    with suppress(NeedsOption), open_text(source.path, None) as file:
        while file.read(MIB):
            pass
        return True
    return False


def outline_of(table: Table) -> tuple[list[str], list[list[str]]]:
    """Its header, and the first rows, by which the columns are chosen."""
    if not table.header:
        raise Invalid("The file has no records.")
    header = [tidy(name) for name in table.header]
    rows = islice(table.rows(), SAMPLE_ROWS)
    whole = ((row.cells + [""] * len(header))[: len(header)] for row in rows)
    return header, [[(name_in(it.strip()) or it)[:1_000].strip() for it in row] for row in whole]


def _fitted(options: ImportOptions, given: ImportOptions, header: list[str]) -> ImportOptions:
    held = {"", *map(folded, header)}
    return replace(
        options,
        map=tuple(each for each in options.map if each in given.map or column_of(each) in held),
        keep=tuple(each for each in options.keep if each in given.keep or folded(each) in held),
        leave_out=tuple(
            each
            for each in options.leave_out
            if each in given.leave_out or folded(each.partition("=")[0]) in held
        ),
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
    weeder = Weeder([tidy(name) for name in table.header], options.leave_out)
    count, skipped = 0, []
    with spool.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        filled = (row for row in table.rows() if any(map(str.strip, row.cells)))
        for count, row in enumerate(filled, start=1):
            if count > MAX_IMPORT_ROWS:
                raise TooLarge(f"The file has more than the limit of {MAX_IMPORT_ROWS:,} rows.")
            try:
                if not weeder.drops(row):
                    writer.writerow(maker.make(row))
            except Unusable as reason:
                skipped.append(SkippedRow(row.number, str(reason), row.file))
            if count % _ROWS_BETWEEN_PROGRESS == 0:
                on_progress(row.share_read)
    if not count:
        raise Invalid("The file has a header and no tickets.")
    if not (wanted := count - weeder.counts.total()):
        raise NeedsOption("Every row was left out.", "Correct --leave-out.", field="leave_out")
    is_unlabelled = wanted == len(skipped) and any(it.reason == UNLABELLED for it in skipped)
    if is_unlabelled and not options.dry_run:
        advice = f"If another column holds them, name it with --map. {TO_PREDICT}"
        raise NeedsOption(
            "No ticket has a label, so there is nothing to grade.", advice, field="map"
        )
    maker.labels.check_each_has_one(options)
    if wanted == len(skipped) and not options.dry_run:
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
        imported=wanted - len(skipped),
        left_out=dict(weeder.counts),
        skipped=len(skipped),
        warnings=[
            *table.paging.warnings(count - maker.repeated_ids),
            *_missing_columns(table, mapping),
            *maker.warnings,
            *([f"No ticket has a label. {TO_PREDICT}"] if is_unlabelled else ()),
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
