"""Turns a reset's choices into a setup and the items to play."""

import asyncio
import random

from msgspec import Struct
from msgspec.structs import replace

from app.errors import Invalid, NotFound
from app.repositories.datasets import DatasetRepository, StoredDataset
from app.repositories.seed_files import read_shipped
from app.services.datasets.seed_loader import SeedLoader
from app.services.play.commands import Reset
from triage_gym_sdk.data import BUILTIN, SPLITS, Dataset, Item, Slot
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import PUBLISHED, STRICT, Setup


class Draw(Struct, frozen=True):
    dataset_id: int
    setup: Setup
    slots: list[Slot]
    items: list[Item]


def splits_of(dataset: Dataset) -> list[str]:
    return [split for split in SPLITS if split in dataset.sizes]


def profile_named(environment: Environment, name: str) -> str:
    profile = name.strip().casefold()
    if profile not in environment.profiles:
        known = ", ".join(environment.profiles)
        raise Invalid(f"There is no profile {name!r}. Choose from: {known}.", field="profile")
    return profile


def setup_for(environment: Environment, dataset: Dataset, reset: Reset) -> Setup:
    split = reset.split.strip().casefold() if reset.split else splits_of(dataset)[0]
    if split not in dataset.sizes:
        known = ", ".join(splits_of(dataset))
        raise Invalid(
            f"Dataset {dataset.name!r} has no split {reset.split!r}. It has: {known}.",
            field="split",
        )
    if reset.profile:
        profile = profile_named(environment, reset.profile)
    else:
        is_strict = dataset.origin != "builtin" and STRICT in environment.profiles
        profile = STRICT if is_strict else PUBLISHED
    seed = environment.default_seed if reset.seed is None else reset.seed
    return Setup(
        task=environment.task(reset.task_name).name,
        seed=random.getrandbits(31) if seed is None else seed,
        dataset=dataset,
        split=split,
        profile=profile,
        episode_length=reset.episode_length,
    )


def _is_shipped(environment: Environment, name: str) -> bool:
    return name == BUILTIN or name in environment.generators


class Catalog:
    def __init__(self, datasets: DatasetRepository, seeds: SeedLoader) -> None:
        self._datasets = datasets
        self._seeds = seeds
        self._versions: dict[int, StoredDataset] = {}

    async def newest(self, environment: Environment, name: str = BUILTIN) -> StoredDataset:
        if _is_shipped(environment, name):
            return await self._seeds.load(environment, name)
        dataset_id = await self._datasets.newest_id(environment.name, name)
        if dataset_id is None:
            raise NotFound(f"{environment.name} has no dataset {name!r}.", field="dataset")
        return await self.version(dataset_id)

    async def version(self, dataset_id: int) -> StoredDataset:
        if dataset_id not in self._versions:
            stored = await self._datasets.get(dataset_id)
            if stored is None:
                raise NotFound("The dataset has just been deleted.", field="dataset")
            self._versions[dataset_id] = stored
        return self._versions[dataset_id]

    async def draw(self, environment: Environment, reset: Reset) -> Draw:
        stored = await self.newest(environment, reset.dataset_name)
        setup = setup_for(environment, stored.dataset, reset)
        if reset.ticket_id is None:
            slots = environment.pick(setup)
        else:
            slots = [await self._locate(environment, stored, reset.ticket_id)]
            if reset.split and setup.split != slots[0].split:
                raise NotFound(
                    f"Ticket {reset.ticket_id!r} is not in the {setup.split} split.",
                    field="ticket_id",
                )
            setup = replace(setup, split=slots[0].split)
        return Draw(stored.id, setup, slots, await self._items(environment, stored, slots))

    async def _locate(self, environment: Environment, stored: StoredDataset, id_: str) -> Slot:
        name = stored.dataset.name
        if _is_shipped(environment, name):
            slot = read_shipped(environment, name).locate(id_)
        else:
            slot = await self._datasets.slot_of(stored.id, id_)
        if slot is None:
            raise NotFound(f"Dataset {name!r} has no ticket {id_!r}.", field="ticket_id")
        return slot

    async def _items(
        self, environment: Environment, stored: StoredDataset, slots: list[Slot]
    ) -> list[Item]:
        if _is_shipped(environment, stored.dataset.name):
            source = read_shipped(environment, stored.dataset.name)
            return [source.item(slot) for slot in slots]
        found = await asyncio.gather(*(self._datasets.ticket_at(stored.id, at) for at in slots))
        items = [item for item in found if item is not None]
        if len(items) < len(slots):
            raise NotFound("The dataset has just been deleted.", field="dataset")
        return items
