"""Turns a help desk's export into the next version of a dataset, all or nothing."""

import asyncio
from collections.abc import AsyncIterable
from functools import partial

import msgspec
from msgspec.structs import replace

from triage_server.inputs.errors import Conflict, Invalid
from triage_server.installed.registry import import_target
from triage_server.repositories.staging import ImportRepository, Staging
from triage_server.repositories.tables import DatasetRow
from triage_server.services.datasets.apart import scratch_folder
from triage_server.services.datasets.importing.dividing import divide
from triage_server.services.datasets.importing.extractor_process import extract_apart
from triage_server.services.datasets.importing.fields import LABELS, TEXT
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.priorities import read_order
from triage_server.services.datasets.importing.recipe import (
    Method,
    Recipe,
    field_of,
    recipe_of,
    remembered_flags,
)
from triage_server.services.datasets.importing.redaction import all_redacted
from triage_server.services.datasets.importing.refusals import NeedsOption, refusals_showing
from triage_server.services.datasets.importing.report import ImportReport, Reading
from triage_server.services.datasets.importing.sources import Sources
from triage_server.services.datasets.importing.uploads import save_body, save_form
from triage_server.services.datasets.importing.versions import Progress, VersionMaker
from triage_server.services.sharing import in_a_thread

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
        given, last = options, await self._imports.newest(import_target(), options.name)
        if options.append and last is None:
            raise Invalid(f"There is no dataset {options.name!r} to append to.", field="name")
        earlier = recipe_of(last)
        options = earlier.amended(given, 0).applied_to(given)
        async with self._turns, scratch_folder() as folder:
            spool = folder / "tickets.csv"
            on_progress("Reading", 0)
            reading = partial(on_progress, "Reading")
            read = await extract_apart(sources, options, given, spool, reading)
            on_progress("Checking", 0)
            async with self._imports.staging(import_target(), options.name) as staging:
                last = staging.newest
                recipe = recipe_of(last).amended(given, last.version + 1 if last else 0)
                if recipe.applied_to(given) != options:
                    raise Conflict("Another import has just changed its options. Import again.")
                if options.append:
                    _check_nothing_is_lost(last, read.reading, given)
                await staging.load(spool)
                split_by, replaced = await _join(staging, options, recipe, read.reading.warnings)
                recipe = replace(recipe, method=recipe.method or split_by)
                maker = VersionMaker(staging, read, options, spool, on_progress)
                with refusals_showing(read.reading):
                    report = await maker.make(sources.title, order)
                if staging.newest and not options.dry_run:
                    await _settle(staging, last, recipe, options)
        remembered = remembered_flags(given, options)
        return replace(report, remembered=remembered, split_by=split_by, replaced=replaced)


def _check_nothing_is_lost(last: DatasetRow | None, reading: Reading, given: ImportOptions) -> None:
    """A renamed column would strip the text or a label from each ticket that comes again."""
    sources = ((last and last.details) or {}).get("sources", {}).values()
    earlier = [source["mapping"] for source in sources]
    told = {*map(field_of, given.map), *reading.mapping}
    for field in (*TEXT, *LABELS):
        if field not in told and earlier and all(field in each for each in earlier):
            with refusals_showing(reading):
                raise NeedsOption(
                    f"This file lacks the dataset's {field}, from {earlier[-1][field]!r}.",
                    f"Name it with --map {field}=COLUMN, or do without with --map {field}=",
                    field="map",
                )


async def _join(
    staging: Staging, options: ImportOptions, recipe: Recipe, warnings: list[str]
) -> tuple[Method | None, int | None]:
    """Divides the file and adds the tickets that stay. Also gives how many were replaced."""
    rewrite = partial(in_a_thread, all_redacted) if options.redact else None
    split_by, replaced = None, None
    if options.split:
        warnings += (await divide(staging, options, recipe))[1]
    if options.append:
        replaced, by_id = await staging.append(rewrite)
        if not by_id:
            warnings.append("Other tickets have these ids, so tickets are known by text and date.")
    elif options.split:
        await staging.carry_over_all_but(options.filled, rewrite)
    if not options.split:
        split_by, more = await divide(staging, options, recipe)
        warnings += more
    return split_by, replaced


async def _settle(
    staging: Staging, last: DatasetRow | None, recipe: Recipe, options: ImportOptions
) -> None:
    assert staging.newest
    # A new rule that changed nothing made no version of its own.
    recipe = replace(recipe, split_since=min(recipe.split_since, staging.newest.version))
    stays_public = options.public is None and last is not None and last.audience == "public"
    await staging.settle(msgspec.to_builtins(recipe), public=stays_public or options.public)
