"""Checks whether a dataset's tickets can be trusted."""

import asyncio
from pathlib import Path

import msgspec

from triage_server.inputs.errors import Invalid, Unavailable
from triage_server.repositories.quality import QualityRepository
from triage_server.services.datasets.apart import OnProgress, run_apart, scratch_folder
from triage_server.services.datasets.dataset_service import DatasetQuery, DatasetService
from triage_server.services.datasets.quality.report import Quality

_INSPECTION = f"{__package__}.inspection"


async def inspect_apart(spool: Path, on_progress: OnProgress) -> Quality:
    try:
        return await run_apart(_INSPECTION, bytes(spool), Quality, on_progress)
    except MemoryError:
        raise Unavailable("The checks ran out of memory.") from None


class QualityService:
    """An import checks what it stores. This is for a version that has no report."""

    def __init__(self, datasets: DatasetService, repository: QualityRepository) -> None:
        self._datasets, self._repository = datasets, repository
        self._turn = asyncio.Lock()

    async def check(self, query: DatasetQuery, on_progress: OnProgress = lambda _: None) -> Quality:
        dataset = await self._datasets.show(query)
        if dataset["origin"] != "imported" or dataset["is_a_company"]:
            raise Invalid(f"Only imported tickets are checked, and {query.name!r} holds none.")
        version = (dataset["environment"], dataset["name"], dataset["version"])
        async with self._turn, scratch_folder() as folder:
            dataset_id = await self._repository.write_tickets(*version, folder / "tickets.csv")
            quality = await inspect_apart(folder / "tickets.csv", on_progress)
        await self._repository.store(dataset_id, msgspec.to_builtins(quality))
        return quality
