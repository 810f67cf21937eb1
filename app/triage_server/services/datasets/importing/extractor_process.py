"""Runs the extraction in a process of its own, and brings back its result or its refusal."""

import os
from pathlib import Path

from msgspec import Struct

from triage_server.inputs.errors import Invalid, TooLarge, TriageError, Unavailable
from triage_server.inputs.limits import MAX_IMPORT_READER_MEMORY
from triage_server.inputs.safe_json import storable
from triage_server.services.datasets.apart import OnProgress, run_apart, work_apart
from triage_server.services.datasets.importing.label_names import Names
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.refusals import NeedsOption, TooManyLabels
from triage_server.services.datasets.importing.report import Layout, Reading
from triage_server.services.datasets.importing.sources import Sources

_OUT_OF_MEMORY = (
    f"Reading the file takes over the limit of {MAX_IMPORT_READER_MEMORY:,} bytes of memory. In a "
    "workbook, a stray cell far from the table can cause that: delete it, or save as CSV."
)


class Extracted(Struct, frozen=True):
    reading: Reading
    names: list[tuple[str | None, Names]]


class _Job(Struct):
    sources: Sources
    options: ImportOptions
    given: ImportOptions
    spool: bytes


class _Refusal(Struct):
    status: int
    cause: str
    field: str | None = None
    advice: str = ""
    layout: Layout | None = None

    def error(self) -> TriageError:
        if not self.advice:
            plain = {TooLarge.status: TooLarge, Invalid.status: Invalid}.get(self.status)
            return (plain or Unavailable)(self.cause, field=self.field)
        kind = TooManyLabels if self.status == TooLarge.status else NeedsOption
        error = kind(self.cause, self.advice, field=self.field or "")
        error.layout = self.layout
        return error


class _Outcome(Struct):
    extracted: Extracted | None = None
    refusal: _Refusal | None = None


async def extract_apart(
    sources: Sources,
    options: ImportOptions,
    given: ImportOptions,
    spool: Path,
    on_progress: OnProgress,
) -> Extracted:
    try:
        job = _Job(sources, options, given, bytes(spool))
        outcome = await run_apart(__name__, job, _Outcome, on_progress)
    except MemoryError:
        raise TooLarge(_OUT_OF_MEMORY) from None
    if outcome.refusal:
        raise outcome.refusal.error()
    assert outcome.extracted
    return outcome.extracted


def _work(job: _Job, on_progress: OnProgress) -> _Outcome:
    # The parsers are imported here, so that the server never loads them.
    from triage_server.services.datasets.importing.extraction import extract
    from triage_server.services.datasets.importing.names_file import read_names

    try:
        names = [(field, read_names(source, job.given)) for field, source in job.sources.names]
        spool = Path(os.fsdecode(job.spool))
        reading = extract(job.sources.tickets, job.options, spool, on_progress, job.given)
        return _Outcome(Extracted(reading, names))
    except NeedsOption as error:
        cause, advice = storable(error.cause), storable(error.advice)
        refusal = _Refusal(error.status, cause, error.field, advice, error.layout)
    except (Invalid, TooLarge) as error:
        refusal = _Refusal(error.status, storable(str(error)), error.field)
    except OSError as error:
        refusal = _Refusal(Unavailable.status, storable(f"The import stopped: {error}."))
    return _Outcome(refusal=refusal)


if __name__ == "__main__":
    work_apart(_Job, _work)
