"""Settles the labels, hours and ids of staged tickets, checks them, and stores the version."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from triage_gym_sdk.data import Json, LabelSet
from triage_gym_sdk.help_desk import HOURS, PRIORITY
from triage_server.inputs.errors import Unavailable
from triage_server.playing.commands import digest
from triage_server.repositories.quality import QUALITY
from triage_server.repositories.staging import Staging, Summary
from triage_server.services.datasets.importing.answers import trouble_with_hours
from triage_server.services.datasets.importing.extractor_process import Extracted
from triage_server.services.datasets.importing.label_names import (
    Names,
    id_key,
    names_for,
    unnamed_ids,
    unnamed_warning,
)
from triage_server.services.datasets.importing.label_sets import ordered_counts, usual_spellings
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.priorities import left_out
from triage_server.services.datasets.importing.report import ImportReport
from triage_server.services.datasets.importing.vendors import VENDORS
from triage_server.services.datasets.policy.policy import POLICY, policy_in
from triage_server.services.datasets.quality.report import Quality
from triage_server.services.datasets.quality.service import inspect_apart

Progress = Callable[[str, float], None]
"""Called with a stage's name, and the share of that stage that is done."""
Work = Callable[[], Awaitable[None]]

# Ids give a label away when neighbours share it this much more often than chance, from 0 to 1.
_TELLING_AGREEMENT = 0.5
_FEWEST_TO_JUDGE_IDS = 30
_OTHER = "Other"


class VersionMaker:
    def __init__(
        self,
        staging: Staging,
        extracted: Extracted,
        options: ImportOptions,
        spool: Path,
        on_progress: Progress,
    ) -> None:
        """`spool` has been loaded, and is free to be written over."""
        self._staging, self._options, self._spool = staging, options, spool
        self._reading, self._given_names = extracted.reading, extracted.names
        self._on_progress = on_progress
        self._earlier: Json = (staging.newest and staging.newest.details) or {}
        self._warnings = list(self._reading.warnings)

    async def make(self, filename: str, order: list[str] | None) -> ImportReport:
        staging, newest, options = self._staging, self._staging.newest, self._options
        found, names = await self._settle_labels()
        # An order that was given once holds for later files, as long as it covers their priorities.
        remembered = self._earlier.get("priority_order")
        if order is None and not left_out(found.get(PRIORITY, ()), remembered or ()):
            order = remembered
        vendor = VENDORS.get(self._reading.vendor or "")
        counts = {field: ordered_counts(field, found[field], order, vendor) for field in found}
        labels = {field: LabelSet(tuple(each), field == PRIORITY) for field, each in counts.items()}
        unnamed = {field: ids for field in counts if (ids := unnamed_ids(field, counts[field]))}
        self._warnings += [unnamed_warning(field, ids) for field, ids in unnamed.items()]

        summary = await staging.summarise()
        ungraded = await self._settle_hours()
        await self._settle_ids(summary, counts)
        fingerprint = digest(summary.checksum, labels, *ungraded)
        is_unchanged = newest is not None and newest.fingerprint == fingerprint
        version = (newest.version if newest else 0) + (not is_unchanged)

        policy = {} if is_unchanged else self._policy(counts)
        quality: Quality | None = None
        if is_unchanged and self._earlier.get(QUALITY):
            quality = msgspec.convert(self._earlier[QUALITY], Quality)
        elif is_unchanged or options.dry_run:
            quality = await self._check() if summary.splits else None
        else:
            details = {"label_counts": counts, "priority_order": order, "label_names": names}
            details |= self._sources(filename, summary) | policy
            quality = await self._check(partial(self._store, version, fingerprint, labels, details))
        if quality and not options.dry_run:
            staging.add_details({QUALITY: msgspec.to_builtins(quality)})
        return ImportReport(
            **asdict(replace(self._reading, warnings=self._warnings)),
            name=options.name,
            version=version,
            status="unchanged" if is_unchanged else "created",
            dry_run=options.dry_run,
            splits=summary.splits,
            label_counts=counts,
            unnamed=list(unnamed),
            quality=quality,
        )

    async def _settle_labels(self) -> tuple[dict[str, Counter[str]], dict[str, Names]]:
        """Ids get their names, and then each label its usual spelling."""
        staged = await self._staging.label_counts()
        names = names_for(staged, self._given_names, self._earlier.get("label_names", {}))
        settled = {}
        for field, counts in staged.items():
            named = {label: names.get(field, {}).get(id_key(label), label) for label in counts}
            usual = usual_spellings(_recounted(counts, named))
            final = {label: usual[name] for label, name in named.items()}
            await self._staging.respell(field, {k: new for k, new in final.items() if k != new})
            settled[field] = await self._with_the_rare_as_one(field, _recounted(counts, final))
        return settled, names

    async def _with_the_rare_as_one(self, field: str, counts: Counter[str]) -> Counter[str]:
        """Priorities have an order, in which such a label has no place."""
        fewest = 0 if field == PRIORITY else self._options.merge_rare or 0
        other = next((label for label in counts if label.casefold() == _OTHER.casefold()), _OTHER)
        if rare := [label for label in counts if counts[label] < fewest and label != other]:
            await self._staging.merge(field, rare, other)
            self._warnings.append(
                f"{field}: {len(rare):,} labels with under {fewest:,} tickets became {other!r}."
            )
        return _recounted(counts, {label: label for label in counts} | dict.fromkeys(rare, other))

    async def _settle_hours(self) -> list[str]:
        """The fields that are left ungraded."""
        if trouble := trouble_with_hours(await self._staging.hours_ranges()):
            self._staging.leave_hours_ungraded()
            self._warnings.append(trouble)
        return [HOURS] if trouble else []

    async def _settle_ids(self, summary: Summary, counts: dict[str, dict[str, int]]) -> None:
        trouble = await _trouble_with_ids(self._staging, counts) if summary.with_ids else None
        await self._staging.give_ids(keep_own=trouble is None)
        if trouble:
            self._warnings.append(
                f"{trouble}, so tickets get new ids. The file's are kept as source_id."
            )
        if summary.shared_with_train:
            self._warnings.append(
                f"{summary.shared_with_train:,} tickets outside the train split repeat the text of "
                "one inside it. They stay where they were put."
            )

    def _sources(self, filename: str, summary: Summary) -> Json:
        reading, split = self._reading, self._options.split
        source: Json = {"file": filename, "vendor": reading.vendor, "mapping": reading.mapping}
        source |= {"redacted": bool(self._options.redact), "kept": reading.kept}
        sources = self._earlier.get("sources", {}) if split or self._options.append else {}
        if self._options.redact:
            sources = {name: each | {"redacted": True} for name, each in sources.items()}
        if self._options.append:
            earlier = self._earlier.get("kept", ())
            source["kept"] = list(dict.fromkeys((*earlier, *reading.kept)))
        sources = sources | dict.fromkeys(self._options.filled or summary.splits, source)
        kept = (column for each in sources.values() for column in each.get("kept", ()))
        return {"sources": sources, "kept": list(dict.fromkeys(kept))}

    def _policy(self, labels: dict[str, dict[str, int]]) -> Json:
        """The last version's holds for this one."""
        policy = policy_in(self._earlier).of_labels(labels)
        known = self._earlier.get("label_counts", {})
        for field in policy.descriptions:
            if new := [label for label in labels[field] if label not in known.get(field, ())]:
                self._warnings.append(
                    f"The policy has no description of {len(new):,} new {field} labels, such as "
                    f"{new[0]!r}."
                )
        return {POLICY: msgspec.to_builtins(policy)} if policy.text else {}

    async def _store(
        self, version: int, fingerprint: str, labels: dict[str, LabelSet], details: Json
    ) -> None:
        await self._staging.find_similar(partial(self._on_progress, "Finding similar tickets"))
        storing = partial(self._on_progress, "Storing")
        policy = policy_in(details).text
        await self._staging.store(version, fingerprint, labels, policy, details, storing)

    async def _check(self, meanwhile: Work | None = None) -> Quality | None:
        """The checks take one core and Postgres another. If they fail, the import still stands."""
        await self._staging.write_for_checks(self._spool)
        is_awaited = False

        def show(share: float) -> None:
            if is_awaited:
                self._on_progress("Checking the data", share)

        checks = asyncio.create_task(inspect_apart(self._spool, show))
        try:
            if meanwhile:
                await meanwhile()
            is_awaited = True
            show(0)
            await asyncio.wait([checks])
        finally:
            checks.cancel()
            await asyncio.gather(checks, return_exceptions=True)
        try:
            return checks.result()
        except Unavailable as error:
            self._warnings.append(f"The data was not checked. {error}")
            return None


def _recounted(counts: Counter[str], renamed: dict[str, str]) -> Counter[str]:
    total = Counter[str]()
    for label, count in counts.items():
        total[renamed[label]] += count
    return total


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
