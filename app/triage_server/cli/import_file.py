"""`triage-gym import`"""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import click

from triage_gym_sdk.data import SPLITS
from triage_server.cli.datasets import print_label_counts, split_sizes
from triage_server.cli.options import together
from triage_server.cli.output import json_option, print_json, print_table, progress_bar
from triage_server.cli.quality import print_quality
from triage_server.cli.session import with_services
from triage_server.services.container import Services
from triage_server.services.datasets.importing.fields import FIELDS
from triage_server.services.datasets.importing.mapping import as_flags
from triage_server.services.datasets.importing.options import ImportOptions, Several
from triage_server.services.datasets.importing.readers.table import place_of
from triage_server.services.datasets.importing.report import ImportReport
from triage_server.services.datasets.importing.sources import Source, Sources, label_field

_SKIPPED_SHOWN = 10
_EXAMPLES_SHOWN = 3
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def _source(path: Path, name: str | None = None) -> Source:
    if not path.is_file():
        raise click.ClickException(f"{path} is a pipe or a device. Save it as a file first.")
    return Source.at(path, name)


def _names_files(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> list[tuple[str | None, Source]]:
    files = []
    for each in given:
        name, equals, path = each.partition("=")
        field = label_field(name) if equals else None
        found = _FILE.convert(Path(path if field else each).expanduser(), option, context)
        files.append((field, _source(Path(os.fsdecode(found)))))
    return files


def sources_of(files: Sequence[Path]) -> list[Source]:
    is_ambiguous = len({file.name for file in files}) < len(files)
    return [_source(file, str(file) if is_ambiguous else None) for file in files]


reading_options = together(
    click.argument("files", nargs=-1, required=True, type=_FILE),
    click.option(
        "--map", multiple=True, metavar="FIELD=COLUMN", help="Repeatable. FIELD= drops one."
    ),
    click.option(
        "--date-order", type=_choice("dmy", "mdy", "ymd"), help="For dates like 01/02/2025."
    ),
    click.option("--encoding", help="Such as cp1252.  [default: utf-8]"),
    click.option(
        "--delimiter", help="One character, or tab.  [default: the likeliest of , ; tab |]"
    ),
    click.option("--sheet", help="The workbook's sheet."),
)


@click.command("import", epilog=f"Fields: {', '.join(FIELDS)}.")
@click.option("--name", required=True, help="The dataset. One that exists gets a new version.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Repeatable. Stored, never shown.")
@click.option(
    "--names",
    multiple=True,
    metavar="[FIELD=]FILE",
    callback=_names_files,
    help="Repeatable. The names of labels that are ids.",
)
@click.option(
    "--append", is_flag=True, help="Add to its tickets. One that comes again is replaced."
)
@click.option("--leave-out", multiple=True, metavar="COLUMN=VALUE", help="Repeatable. Drops rows.")
@click.option(
    "--merge-rare",
    type=click.IntRange(0, 2**31 - 1),
    metavar="N",
    help="Categories and teams with under N tickets become Other.",
)
@click.option("--several", type=_choice(*get_args(Several)), help="Of a ticket's several labels.")
@click.option("--split", type=_choice(*SPLITS), help="Fill this split, and keep the others.")
@click.option(
    "--split-by",
    type=_choice("hash", "date"),
    help="80/10/10.  [default: date, if tickets have dates]",
)
@click.option("--test-from", type=click.DateTime(["%Y-%m-%d"]), help="Test from this day on.")
@click.option(
    "--hold-out",
    type=click.IntRange(0, 50),
    metavar="PERCENT",
    help="With --split train or --test-from: this much of train becomes validation.",
)
@click.option("--priority-order", metavar="A,B,C", help="The priorities, lowest first.")
@reading_options
@click.option("--redact/--no-redact", default=None, help="Mask emails, phones and passwords.")
@click.option("--public/--private", default=None, help="Whether it needs no key beyond loopback.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and store nothing.")
@json_option
def import_file(
    files: tuple[Path, ...],
    names: list[tuple[str | None, Source]],
    test_from: datetime | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Make a dataset of a help desk's export: CSV, TSV, XLSX, JSON or JSON Lines.

    Several files, such as an API's pages, are read as one. A dataset remembers its flags.
    """
    options = ImportOptions(test_from=test_from.date() if test_from else None, **flags)
    sources = Sources(sources_of(files), names)
    # Refused before Postgres is started for it.
    options.check()
    sources.check()

    async def run(services: Services) -> ImportReport:
        with progress_bar() as progress:
            bar = progress.add_task("Reading", total=100)

            def show(stage: str, share: float) -> None:
                if share == 0:
                    progress.reset(bar)
                progress.update(bar, description=stage, completed=round(100 * share))

            return await services.imports.import_files(sources, options, show)

    report = with_services(run)
    if as_json:
        print_json(report)
    else:
        _print_report(report)


def _print_report(report: ImportReport) -> None:
    origin = f"a {report.vendor} export" if report.vendor else "a file"
    click.echo(f"Read {origin} in {report.format.upper()}.")
    print_table(("field", "column"), report.mapping.items())
    if report.remembered:
        click.echo(f"As in the last import: {' '.join(report.remembered)}")
    if report.split_by:
        click.echo(f"Split by {report.split_by}.")
    if report.kept:
        click.echo(f"Kept, and never shown to an agent: {report.kept}")
    if report.dry_run:
        print_label_counts(report.label_counts)
    elif "priority" in report.label_counts:
        click.echo(f"Priorities, lowest first: {list(report.label_counts['priority'])}")
    for rule, count in report.left_out.items():
        click.echo(f"Left out {count:,} rows with {rule}.")
    shown = report.skipped_rows[: None if report.dry_run else _SKIPPED_SHOWN]
    for skipped in shown:
        click.echo(f"Skipped {place_of(skipped.row, skipped.file)}: {skipped.reason}")
    if len(shown) < report.skipped:
        click.echo(f"{report.skipped - len(shown):,} more were skipped: --dry-run lists them all.")
    if report.quality:
        print_quality(report.quality, _EXAMPLES_SHOWN)
        click.echo()
    for warning in report.warnings:
        click.echo(f"Warning: {warning}")
    if report.unnamed:
        flags = " ".join(f"--names {field}=FILE" for field in report.unnamed)
        click.echo(f"To name the ids from a file with the columns id and name, add: {flags}")
    if report.suggested_mapping:
        lead = (
            "This mapping is a guess. To use it" if report.needs_mapping else "To use more columns"
        )
        click.echo(f"{lead}, add: {as_flags(report.suggested_mapping)}")
    version = f"version {report.version} of {report.name} ({split_sizes(report.splits)})"
    counts = f"{report.imported:,} tickets, skipping {report.skipped:,} rows"
    if report.replaced is not None:
        counts = counts.replace(", skipping", f" ({report.replaced:,} came again), skipping")
    if report.status == "unchanged":
        click.echo(f"Nothing to change: these tickets are already {version}.")
    elif report.dry_run:
        click.echo(f"Would import {counts}, as {version}.")
    else:
        click.echo(f"Imported {counts}, as {version}.")
        first = f"eval --dataset {report.name} --agent linear"
        click.echo(f"Next: triage-gym {first if report.replaced is None else 'check RUN'}")
