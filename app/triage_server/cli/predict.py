"""`triage-gym predict`"""

import csv
import io
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

import click

from triage_server.cli.import_file import reading_options, sources_of
from triage_server.cli.options import a_number, together
from triage_server.cli.output import progress_bar
from triage_server.cli.session import with_services
from triage_server.cli.text_files import OUTPUT_FILE
from triage_server.inputs.errors import TriageError
from triage_server.services.container import Services
from triage_server.services.datasets.importing.mapping import as_flags
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.sources import Source, Sources
from triage_server.services.predicting.labeller import Overrides
from triage_server.services.predicting.new_tickets import NewTickets
from triage_server.services.predicting.service import Prediction
from triage_server.services.reports.exporting.encodings import inert

override_options = together(
    click.option("--agent", metavar="MODULE:CALLABLE", help="The function that the run played."),
    click.option("--base-url", help="Where the run's model is now."),
    click.option(
        "--budget",
        type=click.FloatRange(0, 1e9),
        callback=a_number,
        help="Stop before this command spends more, at the run's prices.",
    ),
    click.option("--concurrency", type=click.IntRange(1), default=8, help="Requests at once."),
)


def overrides_in(flags: dict[str, Any]) -> Overrides:
    """Takes them out of the flags."""
    return Overrides(**{name: flags.pop(name) for name in Overrides.__struct_fields__})


@click.command()
@click.argument("run")
@reading_options
@click.option("-o", "--output", type=OUTPUT_FILE, help="The CSV file.  [default: print it]")
@override_options
def predict(run: str, files: tuple[Path, ...], output: Path | None, **flags: Any) -> None:
    """Label the tickets of an export with the agent that a run kept.

    It is read as the run's dataset was, and needs no labels.
    """
    overrides, sources = overrides_in(flags), sources_of(files)
    given = ImportOptions(name="predict", **flags)
    given.check()
    Sources(sources).check()
    if output and output.exists() and any(map(output.samefile, files)):
        raise click.UsageError(f"{output} is the export itself. Name another file to write.")
    if output and not output.parent.is_dir():
        raise click.UsageError(f"There is no folder {output.parent}.")
    if output and output.suffix.lower() in (".xlsx", ".json", ".jsonl", ".parquet", ".tsv"):
        raise click.UsageError("Predictions are written as CSV, so name the file FILE.csv.")
    # An earlier file stays as it was until every ticket has its answer.
    with tempfile.TemporaryFile() as draft:
        text = io.TextIOWrapper(draft, encoding="utf-8", newline="")
        with_services(lambda services: _write(services, run, sources, given, overrides, text))
        text.seek(0)
        with click.open_file(output or "-", "wb") as file:
            shutil.copyfileobj(draft, file)


async def _write(
    services: Services,
    run: str,
    sources: Sequence[Source],
    given: ImportOptions,
    overrides: Overrides,
    file: TextIO,
) -> None:
    kept = await services.promises.kept(run)
    tickets, fields = NewTickets.of_files(sources, kept, given), kept.promise.fields
    total, reasons, writer = tickets.count(), Counter[str | None](), csv.writer(file)
    writer.writerow(("id", *fields, "confidence", "hand_over", "reason", "row"))
    async with services.predictions.labeller(kept, overrides) as labeller:
        with progress_bar() as progress:
            bar = progress.add_task("Tickets", total=total)
            try:
                async for batch in services.predictions.batches(kept, labeller, tickets, "file"):
                    writer.writerows(_cells(each, fields) for each in batch)
                    reasons.update(each.reason for each in batch)
                    progress.advance(bar, len(batch))
            except TriageError:
                if done := reasons.total():
                    click.echo(f"The first {done:,} are in analytics.predictions.", err=True)
                raise
    alone = reasons.pop(None, 0)
    for line in (
        f"Read with: {as_flags(tickets.mapping)}",
        *(f"Warning: {doubt}" for doubt in tickets.doubts),
        kept.promise.sentence,
        f"Of {total:,} tickets it handles {alone:,} alone, and hands over {total - alone:,}.",
        *(f"  {count:,}: {reason}" for reason, count in reasons.most_common()),
    ):
        click.echo(line, err=True)


def _cells(prediction: Prediction, fields: Sequence[str]) -> tuple[object, ...]:
    texts = (prediction.id, *map(prediction.labels.get, fields))
    verdict = str(prediction.hand_over).lower(), prediction.reason
    return *map(inert, texts), prediction.confidence, *verdict, prediction.row
