"""What an agent may learn from: a dataset's training split, and nothing else."""

import asyncio
from collections.abc import AsyncIterator

import msgspec
from msgspec import Struct

from triage_gym_sdk.data import Item, Json
from triage_server.inputs.limits import MAX_TICKETS_LISTED
from triage_server.services.datasets.dataset_service import TicketQuery
from triage_server.services.evaluation.gyms import Gym


class Training(Struct, frozen=True):
    items: list[Item]
    version: int

    @property
    def record(self) -> Json:
        return {"training": {"dataset_version": self.version, "tickets": len(self.items)}}


async def _pages(gym: Gym, dataset: str, split: str) -> AsyncIterator[Json]:
    version, offset = None, 0
    while True:
        page = await gym.tickets(
            TicketQuery(
                name=dataset,
                env=gym.environment.name,
                version=version,
                split=split,
                offset=offset,
                limit=MAX_TICKETS_LISTED,
            )
        )
        yield page
        version, offset = page["version"], offset + MAX_TICKETS_LISTED
        if offset >= page["total"]:
            return


async def training_tickets(gym: Gym, dataset: str, most: int) -> Training:
    """Tickets stand in the order of a hash, so the first of a larger split are a sample of it."""
    items: list[Item] = []
    async for page in _pages(gym, dataset, "train"):
        for ticket in page["tickets"]:
            del ticket["split"], ticket["context"]
            items.append(msgspec.convert(ticket, Item))
        if len(items) >= most:
            break
    return Training(items, page["version"])


class SourceIds:
    """The export's own id of each ticket. Splits are read only as far as needed, `test` first."""

    def __init__(self, gym: Gym, dataset: str) -> None:
        self._known: dict[str, str | None] = {}
        self._reading = asyncio.Lock()
        self._pages = self._every_page(gym, dataset)

    async def __call__(self, ticket_id: str) -> str | None:
        async with self._reading:
            while ticket_id not in self._known and (page := await anext(self._pages, None)):
                self._known |= {t["id"]: t["answer"].get("source_id") for t in page["tickets"]}
        return self._known.get(ticket_id)

    @staticmethod
    async def _every_page(gym: Gym, dataset: str) -> AsyncIterator[Json]:
        for split in reversed(await gym.splits(dataset)):
            async for page in _pages(gym, dataset, split):
                yield page
