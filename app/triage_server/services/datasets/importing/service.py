"""Turns a help desk's export into the next version of a dataset, all or nothing."""

import asyncio
from collections.abc import AsyncIterable
from functools import partial

from triage_server.installed.registry import import_target
from triage_server.repositories.staging import ImportRepository
from triage_server.services.datasets.apart import scratch_folder
from triage_server.services.datasets.importing.extractor_process import extract_apart
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.priorities import read_order
from triage_server.services.datasets.importing.refusals import refusals_showing
from triage_server.services.datasets.importing.report import ImportReport
from triage_server.services.datasets.importing.sources import Sources
from triage_server.services.datasets.importing.uploads import save_body, save_form
from triage_server.services.datasets.importing.versions import Progress, VersionMaker

# Each takes a core and a connection, which steps need too.
_IMPORTS_AT_ONCE = 2


def _silently(stage: str, share: float) -> None:
    pass


class ImportService:
    def __init__(self, imports: ImportRepository) -> None:
        self._imports = imports
        self._turns = asyncio.Semaphore(_IMPORTS_AT_ONCE)

    async def import_stream(
        self,
        chunks: AsyncIterable[bytes],
        filename: str,
        options: ImportOptions,
        *,
        boundary: str | None = None,
    ) -> ImportReport:
        """For an upload: a file, or with its `boundary` a multipart form of files."""
        options.check()
        async with scratch_folder() as folder:
            if boundary is None:
                sources = await save_body(chunks, filename, folder)
            else:
                sources = await save_form(chunks, boundary, folder)
            return await self.import_files(sources, options)

    async def import_files(
        self, sources: Sources, options: ImportOptions, on_progress: Progress = _silently
    ) -> ImportReport:
        options.check()
        sources.check()
        order = None if options.priority_order is None else read_order(options.priority_order)
        async with self._turns, scratch_folder() as folder:
            spool = folder / "tickets.csv"
            on_progress("Reading", 0)
            read = await extract_apart(sources, options, spool, partial(on_progress, "Reading"))
            on_progress("Checking", 0)
            async with self._imports.staging(import_target(), options.name) as staging:
                await staging.load(spool)
                if options.split:
                    await staging.carry_over_all_but(*options.filled)
                elif options.splits_by_date:
                    await staging.split_by_date(options.test_from)
                if options.hold_out:
                    await staging.hold_out(options.hold_out)
                maker = VersionMaker(staging, read, options, spool, on_progress)
                with refusals_showing(read.reading):
                    return await maker.make(sources.title, order)
