"""Puts the datasets that ship with the package into the database."""

import asyncio

from app.registry import ENVIRONMENTS
from app.repositories import seed_files
from app.repositories.datasets import DatasetRepository, StoredDataset
from triage_gym_sdk.data import BUILTIN
from triage_gym_sdk.environment import Environment


class SeedLoader:
    """Safe to run twice, and from two servers at once: the same files give the same version."""

    def __init__(self, datasets: DatasetRepository) -> None:
        self._datasets = datasets
        self._loaded: dict[tuple[str, str], StoredDataset] = {}
        self._one_at_a_time = asyncio.Lock()

    async def load(self, environment: Environment, name: str = BUILTIN) -> StoredDataset:
        key = (environment.name, name)
        if key not in self._loaded:
            async with self._one_at_a_time:
                if key not in self._loaded:
                    self._loaded[key] = await self._store(environment, name)
        return self._loaded[key]

    async def load_builtin(self) -> None:
        """The other shipped datasets are slower to read, so they wait for their first use."""
        for environment in ENVIRONMENTS.values():
            await self.load(environment)

    async def load_all(self) -> None:
        for environment in ENVIRONMENTS.values():
            for name in seed_files.shipped_names(environment):
                await self.load(environment, name)

    async def _store(self, environment: Environment, name: str) -> StoredDataset:
        source = seed_files.read_shipped(environment, name)
        listed = source.items if isinstance(source, seed_files.ListedDataset) else {}
        fingerprint = seed_files.fingerprint(environment, name)
        return await self._datasets.add_version(
            environment.name, source.dataset, fingerprint, listed.items()
        )
