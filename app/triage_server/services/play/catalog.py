"""Turns a reset's choices into a setup and the items to play."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from triage_gym_sdk.data import Dataset, Generator, Item, Slot
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import STRICT, Setup
from triage_gym_sdk.world.scenarios import Scenarios
from triage_server.inputs.errors import Invalid, NotFound
from triage_server.installed.seed_files import generator_of, read_shipped
from triage_server.playing.checking import check_items
from triage_server.playing.commands import Reset
from triage_server.playing.moment import Tickets
from triage_server.playing.setups import setup_for
from triage_server.repositories.datasets import DatasetRepository, StoredDataset, just_deleted
from triage_server.services.administration.callers import CALLER, Caller, check_audience
from triage_server.services.datasets.seed_loader import SeedLoader
from triage_server.services.once import Once
from triage_server.services.sharing import environments_work

logger = logging.getLogger(__name__)


class Draw(Struct, frozen=True):
    dataset_id: int
    setup: Setup
    tickets: Tickets


def _is_shipped(environment: Environment, name: str) -> bool:
    return name == environment.data.default or name in environment.data.generators


class Catalog:
    def __init__(self, datasets: DatasetRepository, seeds: SeedLoader) -> None:
        self._datasets = datasets
        self._seeds = seeds
        self._versions: Once[int, StoredDataset] = Once()
        # A trainer's group resets one scenario at about one moment.
        self._scenarios: Once[tuple[int, Slot], Tickets] = Once(most=16, seconds=10)
        self._drifted: set[int] = set()

    async def newest(self, environment: Environment, name: str | None = None) -> StoredDataset:
        name = name or environment.data.default
        if _is_shipped(environment, name):
            return await self._seeds.load(environment, name)
        dataset_id = await self._datasets.newest_id(environment.name, name)
        if dataset_id is None:
            raise NotFound(f"{environment.name} has no dataset {name!r}.", field="dataset")
        return await self.version(dataset_id)

    async def version(self, dataset_id: int) -> StoredDataset:
        """Every read of an imported ticket begins here, so this is where a caller is refused."""
        stored = await self._versions.get(dataset_id, lambda: self._datasets.get(dataset_id))
        await self.admit(stored.environment, stored.dataset)
        return stored

    async def admit(self, environment: str, dataset: Dataset) -> None:
        """An audience can change at any moment, on any replica, so it is never cached."""
        if dataset.origin == "imported" and CALLER.get() is not Caller.ADMIN:
            audience = await self._datasets.audience(environment, dataset)
            if audience is None:
                raise just_deleted()
            check_audience(dataset.name, dataset.version, audience)

    async def notes_on(self, environment: Environment, dataset_id: int) -> list[str]:
        """What a dataset's owner should know of how it is graded."""
        rules, held = environment.rules, (await self.version(dataset_id)).dataset.answers
        notes = (rules.unpaid_prose(task, STRICT) for task in rules.tasks if task.prose in held)
        return list(filter(None, notes))

    async def draw(self, environment: Environment, reset: Reset) -> Draw:
        stored = await self.asked_for(environment, reset)
        setup = setup_for(environment, stored.dataset, reset)
        if reset.ticket_id is None:
            slots = environment.rules.pick(setup)
        else:
            slots = [await self._locate(environment, stored, reset.ticket_id)]
            if reset.split and setup.split != slots[0].split:
                raise NotFound(
                    f"Ticket {reset.ticket_id!r} is not in the {setup.split} split.",
                    field="ticket_id",
                )
            setup = replace(setup, split=slots[0].split)
        name = stored.dataset.name
        source = generator_of(environment, name, stored.dataset.policy)
        if source is None and _is_shipped(environment, name):
            listed = read_shipped(environment, name)
            return Draw(stored.id, setup, Tickets(list(map(listed.item, slots))))
        if source is None:
            items = [item for item in await self._stored(stored, slots) if item is not None]
            if len(items) < len(slots):
                raise just_deleted()
            return Draw(stored.id, setup, Tickets(items, check_items(environment, items)))
        make = partial(self._generated, environment, stored, source, slots)
        is_shared = isinstance(source, Scenarios)
        tickets = await (self._scenarios.get((stored.id, slots[0]), make) if is_shared else make())
        return Draw(stored.id, setup, tickets)

    async def _generated(
        self, environment: Environment, stored: StoredDataset, source: Generator, slots: list[Slot]
    ) -> Tickets:
        items: list[Item] = await environments_work(
            environment.name, list, map(source.item, slots), is_large=isinstance(source, Scenarios)
        )
        # A version holds one truth, so a ticket that is stored wins over its generator's.
        found = await self._stored(stored, slots)
        for at, kept in enumerate(found):
            if kept and encode(kept, order="sorted") != encode(items[at], order="sorted"):
                self._warn_of_drift(stored.id)
            items[at] = kept or items[at]
        return Tickets(items, check_items(environment, items), slots, is_stored=all(found))

    async def playable_task(self, environment: Environment, reset: Reset) -> str:
        """The default task, or else the first that has something to grade in what is asked for."""
        rules = environment.rules
        for task in (rules.task(None), *rules.tasks):
            with suppress(Invalid):
                draw = await self.draw(environment, replace(reset, task=task.name))
                environment.start(draw.setup, draw.tickets.items)
                return task.name
        raise Invalid("No task can be played on that.", field="task")

    async def asked_for(self, environment: Environment, reset: Reset) -> StoredDataset:
        newest = await self.newest(environment, reset.dataset)
        name, version = newest.dataset.name, reset.dataset_version
        if version is None or version == newest.dataset.version:
            return newest
        # Only an imported dataset keeps all the tickets of its earlier versions.
        is_kept = not _is_shipped(environment, name)
        if is_kept and (found := await self._datasets.id_of(environment.name, name, version)):
            return await self.version(found)
        raise NotFound(
            f"Dataset {name!r} has no version {version} to play. "
            f"Its newest is {newest.dataset.version}.",
            field="dataset_version",
        )

    def _warn_of_drift(self, dataset_id: int) -> None:
        if dataset_id not in self._drifted:
            self._drifted.add(dataset_id)
            logger.warning(
                "A generator no longer makes the tickets that dataset %d holds, so the stored ones "
                "are played. Raise its environment's Data.version.",
                dataset_id,
            )

    async def _locate(self, environment: Environment, stored: StoredDataset, id_: str) -> Slot:
        name = stored.dataset.name
        if _is_shipped(environment, name):
            slot = read_shipped(environment, name).locate(id_)
        elif source := generator_of(environment, name, stored.dataset.policy):
            slot = source.locate(id_)
        else:
            slot = await self._datasets.slot_of(stored.id, id_)
        if slot is None:
            raise NotFound(f"Dataset {name!r} has no ticket {id_!r}.", field="ticket_id")
        return slot

    async def _stored(self, stored: StoredDataset, slots: list[Slot]) -> list[Item | None]:
        return await asyncio.gather(*(self._datasets.ticket_at(stored.id, at) for at in slots))
