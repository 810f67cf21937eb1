"""Runs heavy work in a process of its own.

A thread would hold the interpreter's lock against the loop that serves steps, could not be stopped
when its caller leaves, and would load the work's libraries into the server.
"""

import asyncio
import logging
import os
import resource
import shutil
import signal
import sys
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from triage_server.inputs.errors import Unavailable
from triage_server.inputs.limits import MAX_IMPORT_READER_MEMORY

logger = logging.getLogger(__name__)

J = TypeVar("J")
T = TypeVar("T")
OnProgress = Callable[[float], None]

_OUT_OF_MEMORY = 71
_LOGGED_BYTES = 4_000


@asynccontextmanager
async def scratch_folder() -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="triage-gym-import-"))
    try:
        yield folder
    finally:
        await asyncio.shield(asyncio.to_thread(shutil.rmtree, folder))


async def run_apart(module: str, job: object, shape: type[T], on_progress: OnProgress) -> T:
    """Runs a module that calls `work_apart`. Raises MemoryError if it passes the limit."""
    with tempfile.TemporaryFile() as complaints:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", module),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=complaints,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
            # Each further thread reserves memory that counts against the limit.
            | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            # Ctrl-C is for the parent, which then ends this process.
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(msgspec.json.encode(job))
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
        # A library in Rust or C++ aborts when it is denied memory.
        if code in (_OUT_OF_MEMORY, -signal.SIGABRT):
            raise MemoryError
        if code:
            complaints.seek(0)
            logger.error("%s", complaints.read()[-_LOGGED_BYTES:].decode(errors="replace"))
            raise Unavailable(f"The process that reads the tickets ended with code {code}.")
    return msgspec.json.decode(printed, type=shape)


def work_apart(shape: type[J], work: Callable[[J, OnProgress], object]) -> None:
    """Prints the work's progress a line at a time, then an empty line, then its result."""
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_IMPORT_READER_MEMORY,) * 2)
    job = msgspec.json.decode(sys.stdin.buffer.read(), type=shape)
    try:
        result = work(job, lambda share: print(share, flush=True))
    except MemoryError:
        sys.exit(_OUT_OF_MEMORY)
    sys.stdout.buffer.write(b"\n" + msgspec.json.encode(result))
