"""`triage-gym export`"""

import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import click

from triage_gym_sdk.data import SPLITS
from triage_server.cli.output import json_option, print_result
from triage_server.cli.session import with_services
from triage_server.services.container import Services
from triage_server.services.reports.exporting.service import FORMATS
from triage_server.services.reports.queries import ExportQuery, read_query


@click.command()
@click.argument("run")
@click.option(
    "--format",
    type=click.Choice(list(FORMATS)),
    help="[default: as the output's name ends, or jsonl]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write.  [default: standard output]",
)
@click.option("--env", "environment", help="Only this environment.")
@click.option("--task", help="Only this task.")
@click.option("--split", type=click.Choice(SPLITS), help="Only this split.")
@click.option("--min-score", type=click.FloatRange(-1, 1), help="Only episodes that scored this.")
@json_option
def export(output: Path | None, as_json: bool, **given: object) -> None:
    """Write RUN as a table of steps, as chat examples or conversations, or as preference pairs."""
    query = read_query(given | {"format": given["format"] or _format_of(output)}, ExportQuery)
    if output is None and as_json:
        raise click.UsageError("--json needs --output, since the export takes standard output.")
    if output is None and query.format == "parquet" and sys.stdout.isatty():
        raise click.UsageError("Parquet is binary. Name a file with --output.")

    async def write(services: Services) -> int:
        opened = await services.exports.open(query)
        if opened.warning:
            click.echo(f"Warning: {opened.warning}", err=True)
        with _destination(output) as file:
            async for chunk in opened.chunks:
                file.write(chunk)
        if not opened.records:
            click.echo(opened.why_empty, err=True)
        return opened.records

    records = with_services(write)
    if output is not None:
        result = {"run": query.run, "format": query.format, "records": records, "file": str(output)}
        print_result(result, f"Wrote {records:,} records to {output}.", as_json=as_json)


def _format_of(output: Path | None) -> str | None:
    name = output.name.lower() if output else ""
    named = next((key for key in reversed(FORMATS) if name.endswith(FORMATS[key].suffix)), None)
    if output and not named and output.suffix.lower() not in ("", ".ndjson"):
        endings = ", ".join(form.suffix for form in FORMATS.values())
        raise click.UsageError(
            f"No format ends in {output.suffix}. Use one of {endings}, or give --format."
        )
    return named


@contextmanager
def _destination(output: Path | None) -> Iterator[BinaryIO]:
    """A file appears whole or not at all."""
    if output is None:
        yield sys.stdout.buffer
    elif output.exists() and not output.is_file():
        with output.open("wb") as pipe:
            yield pipe
    else:
        output = output.resolve()
        if not output.parent.is_dir():
            raise click.ClickException(f"There is no folder {output.parent}.")
        draft = output.with_name(f".export-{secrets.token_hex(4)}")
        try:
            with draft.open("xb") as file:
                yield file
            draft.replace(output)
        finally:
            draft.unlink(missing_ok=True)
