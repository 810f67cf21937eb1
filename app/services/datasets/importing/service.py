"""Turns a help desk's export into the next version of a dataset, all or nothing."""

import asyncio
import shutil
import tempfile
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import asdict, replace

from app.errors import TooLarge
from app.limits import MAX_IMPORT_BYTES, MAX_NAME_LENGTH
from app.registry import import_target
from app.repositories.staging import ImportRepository, Staging
from app.safe_json import storable
from app.services.datasets.importing.extractor_process import extract_apart
from app.services.datasets.importing.label_sets import ordered_counts, usual_spellings
from app.services.datasets.importing.options import ImportOptions
from app.services.datasets.importing.priorities import left_out, read_order
from app.services.datasets.importing.report import ImportReport, Reading
from app.services.datasets.importing.vendors import VENDORS
from app.services.play.commands import digest
from triage_gym_sdk.data import Json, LabelSet
from triage_gym_sdk.help_desk import PRIORITY

Progress = Callable[[str, float], None]
"""Called with a stage's name, and the share of that stage that is done."""

# Each takes a core and a connection, which steps need too.
_IMPORTS_AT_ONCE = 2
# Ids give a label away when neighbours share it this much more often than chance, from 0 to 1.
_TELLING_AGREEMENT = 0.5
_FEWEST_TO_JUDGE_IDS = 30


def _silently(stage: str, share: float) -> None:
    pass


def check_size(size: int) -> None:
    if size > MAX_IMPORT_BYTES:
        raise TooLarge(f"The file is over the limit of {MAX_IMPORT_BYTES:,} bytes.")


@asynccontextmanager
async def _scratch_folder() -> AsyncIterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="triage-gym-import-"))
    try:
        yield folder
    finally:
        await asyncio.shield(asyncio.to_thread(shutil.rmtree, folder))


class ImportService:
    def __init__(self, imports: ImportRepository) -> None:
        self._imports = imports
        self._turns = asyncio.Semaphore(_IMPORTS_AT_ONCE)

    async def import_stream(
        self, chunks: AsyncIterable[bytes], filename: str, options: ImportOptions
    ) -> ImportReport:
        """For an upload, which goes to disk as it arrives."""
        options.check()
        async with _scratch_folder() as folder:
            path, size = folder / "upload", 0
            with path.open("wb") as file:
                async for chunk in chunks:
                    size += len(chunk)
                    check_size(size)
                    await asyncio.to_thread(file.write, chunk)
            return await self.import_file(path, options, filename=filename)

    async def import_file(
        self,
        path: Path,
        options: ImportOptions,
        *,
        filename: str | None = None,
        on_progress: Progress = _silently,
    ) -> ImportReport:
        options.check()
        check_size(path.stat().st_size)
        order = None if options.priority_order is None else read_order(options.priority_order)
        filename = storable(path.name if filename is None else filename)[-MAX_NAME_LENGTH:]
        async with self._turns, _scratch_folder() as folder:
            spool = folder / "tickets.csv"
            on_progress("Reading", 0)
            reading = await extract_apart(
                path, filename, options, spool, partial(on_progress, "Reading")
            )
            on_progress("Checking", 0)
            async with self._imports.staging(import_target(), options.name) as staging:
                await staging.load(spool)
                if options.split:
                    await staging.carry_over_all_but(options.split)
                elif options.splits_by_date:
                    await staging.split_by_date(options.test_from)
                return await _make_version(staging, reading, filename, options, order, on_progress)


async def _make_version(
    staging: Staging,
    reading: Reading,
    filename: str,
    options: ImportOptions,
    order: list[str] | None,
    on_progress: Progress,
) -> ImportReport:
    newest = staging.newest
    earlier = (newest and newest.details) or {}
    found = await _settle_spellings(staging)
    # An order that was given once holds for later files, as long as it covers their priorities.
    if order is None and not left_out(found.get(PRIORITY, ()), earlier.get("priority_order") or ()):
        order = earlier.get("priority_order")
    vendor = VENDORS.get(reading.vendor or "")
    counts = {field: ordered_counts(field, each, order, vendor) for field, each in found.items()}
    labels = {field: LabelSet(tuple(each), field == PRIORITY) for field, each in counts.items()}

    summary = await staging.summarise()
    fingerprint = digest(summary.checksum, labels)
    is_unchanged = newest is not None and newest.fingerprint == fingerprint
    version = (newest.version if newest else 0) + (not is_unchanged)
    warnings = list(reading.warnings)
    id_trouble = await _trouble_with_ids(staging, counts) if summary.with_ids else None
    if id_trouble:
        warnings.append(f"{id_trouble}, so tickets get new ids. The file's are kept as source_id.")
    if summary.shared_with_train:
        warnings.append(
            f"{summary.shared_with_train:,} tickets outside the train split repeat the text of one "
            "inside it. They stay where --split put them."
        )

    if not is_unchanged and not options.dry_run:
        source: Json = {"file": filename, "vendor": reading.vendor, "mapping": reading.mapping}
        source |= {"redacted": options.redact}
        kept = earlier.get("sources", {}) if options.split else {}
        fresh = [options.split] if options.split else summary.splits
        details = {
            "label_counts": counts,
            "priority_order": order,
            "sources": kept | dict.fromkeys(fresh, source),
        }
        await staging.give_ids(keep_own=id_trouble is None)
        await staging.find_similar(partial(on_progress, "Finding similar tickets"))
        await staging.store(version, fingerprint, labels, details, partial(on_progress, "Storing"))
    return ImportReport(
        **asdict(replace(reading, warnings=warnings)),
        name=options.name,
        version=version,
        status="unchanged" if is_unchanged else "created",
        dry_run=options.dry_run,
        splits=summary.splits,
        label_counts=counts,
    )


async def _settle_spellings(staging: Staging) -> dict[str, Counter[str]]:
    settled = {}
    for field, counts in (await staging.label_counts()).items():
        spellings = usual_spellings(counts)
        await staging.respell(field, {old: new for old, new in spellings.items() if old != new})
        settled[field] = Counter[str]()
        for label, count in counts.items():
            settled[field][spellings[label]] += count
    return settled


async def _trouble_with_ids(staging: Staging, counts: dict[str, dict[str, int]]) -> str | None:
    if await staging.has_repeated_ids():
        return "Some ids are used twice, in another split or letter case"
    for field, (agreeing, pairs) in (await staging.agreement_of_neighbouring_ids()).items():
        if pairs >= _FEWEST_TO_JUDGE_IDS:
            total = sum(counts[field].values())
            chance = sum((count / total) ** 2 for count in counts[field].values())
            if agreeing / pairs - chance > _TELLING_AGREEMENT * (1 - chance):
                return f"The ids would give {field} away"
    return None
