"""Runs the extraction in a process of its own.

A thread would hold the interpreter's lock against the loop that serves steps, and could not be
stopped when its caller leaves.
"""

import asyncio
import os
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from app.errors import Invalid, TooLarge, Unavailable
from app.limits import MAX_IMPORT_READER_MEMORY
from app.services.datasets.importing.options import ImportOptions
from app.services.datasets.importing.report import Reading

_OUT_OF_MEMORY = (
    f"Reading the file takes over the limit of {MAX_IMPORT_READER_MEMORY:,} bytes of memory. In a "
    "workbook, a stray cell far from the table can cause that: delete it, or save as CSV."
)


class _Job(Struct):
    source: bytes
    filename: str
    options: ImportOptions
    spool: bytes


class _Outcome(Struct):
    reading: Reading | None = None
    status: int = 0
    message: str = ""
    field: str | None = None


async def extract_apart(
    source: Path,
    filename: str,
    options: ImportOptions,
    spool: Path,
    on_progress: Callable[[float], None],
) -> Reading:
    """The process prints its progress a line at a time, then an empty line, then its outcome."""
    job = msgspec.json.encode(_Job(bytes(source), filename, options, bytes(spool)))
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        # Ctrl-C is for the parent, which then ends this process.
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(job)
        process.stdin.close()
        while line := (await process.stdout.readline()).strip():
            on_progress(float(line))
        printed = await process.stdout.read()
        code = await process.wait()
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    # That is how the workbook library ends when it is denied memory.
    if code == -signal.SIGABRT:
        raise TooLarge(_OUT_OF_MEMORY)
    if code:
        raise Unavailable(f"The process that reads the file ended with code {code}.")
    outcome = msgspec.json.decode(printed, type=_Outcome)
    if outcome.reading is None:
        refusal = {TooLarge.status: TooLarge, Invalid.status: Invalid}.get(outcome.status)
        raise (refusal or Unavailable)(outcome.message, field=outcome.field)
    return outcome.reading


def _main() -> None:
    # The parsers are imported here, so that the server never loads them.
    from app.safe_json import storable
    from app.services.datasets.importing.extraction import extract

    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_IMPORT_READER_MEMORY,) * 2)
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=_Job)
    source, spool = Path(os.fsdecode(job.source)), Path(os.fsdecode(job.spool))
    try:
        reading = extract(
            source, job.filename, job.options, spool, lambda share: print(share, flush=True)
        )
        outcome = _Outcome(reading)
    except (Invalid, TooLarge) as error:
        outcome = _Outcome(None, error.status, storable(str(error)), error.field)
    except MemoryError:
        outcome = _Outcome(None, TooLarge.status, _OUT_OF_MEMORY)
    except OSError as error:
        outcome = _Outcome(None, Unavailable.status, storable(f"The import stopped: {error}."))
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(outcome))


if __name__ == "__main__":
    _main()
