"""Puts the datasets that ship with the package into the database."""

from collections.abc import Awaitable

from triage_gym_sdk.data import BUILTIN
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.seeds import ListedDataset
from triage_server.installed import seed_files
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.repositories.datasets import DatasetRepository, StoredDataset
from triage_server.services.once import Once


class SeedLoader:
    """Safe to run twice, and from two servers at once: the same files give the same version."""

    def __init__(self, datasets: DatasetRepository) -> None:
        self._datasets = datasets
        self._loaded: Once[tuple[str, str], StoredDataset] = Once()

    def load(self, environment: Environment, name: str) -> Awaitable[StoredDataset]:
        return self._loaded.get((environment.name, name), lambda: self._store(environment, name))

    async def load_builtin(self) -> None:
        """The other shipped datasets are slower to read, so they wait for their first use."""
        for environment in ENVIRONMENTS.values():
            if environment.data.default == BUILTIN:
                await self.load(environment, BUILTIN)

    async def load_all(self) -> None:
        for environment in ENVIRONMENTS.values():
            for name in environment.data.names:
                await self.load(environment, name)

    async def _store(self, environment: Environment, name: str) -> StoredDataset:
        source = seed_files.read_shipped(environment, name)
        listed = source.items if isinstance(source, ListedDataset) else {}
        fingerprint = seed_files.fingerprint(environment, name)
        return await self._datasets.add_version(
            environment.name, source.dataset, fingerprint, listed.items()
        )
