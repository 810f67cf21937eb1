"""Dataset versions and their tickets."""

from collections.abc import Awaitable, Iterable, Sequence
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import func, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from triage_gym_sdk.data import Dataset, Item, Slot
from triage_server.inputs.errors import NotFound
from triage_server.repositories.batcher import Batcher
from triage_server.repositories.database import Database, to_json
from triage_server.repositories.tables import DatasetRow, TicketRow

_NEWEST_VERSION = """
SELECT (SELECT id FROM datasets WHERE environment = wanted.environment AND name = wanted.name
        ORDER BY version DESC LIMIT 1)
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted(environment, name, entry)
ORDER BY entry
"""
_AUDIENCE = """
SELECT (SELECT audience FROM datasets
        WHERE (environment, name, version) = (wanted.environment, wanted.name, wanted.version))
FROM unnest($1::text[], $2::text[], $3::int[])
     WITH ORDINALITY AS wanted(environment, name, version, entry)
ORDER BY entry
"""
_VERSION = "SELECT id FROM datasets WHERE environment = $1 AND name = $2 AND version = $3"
_TICKETS_AT = """
SELECT (SELECT row_to_json(item)::text FROM (
            SELECT id, title, body, context, labels, answer, tier, scene FROM tickets
            WHERE (dataset_id, split, tier, position)
                = (wanted.dataset_id, wanted.split, wanted.tier, wanted.position)) item)
FROM unnest($1::int[], $2::text[], $3::text[], $4::int[])
     WITH ORDINALITY AS wanted(dataset_id, split, tier, position, entry)
ORDER BY entry
"""
_SLOT_OF = "SELECT split, tier, position FROM tickets WHERE dataset_id = $1 AND id = $2"
_TICKET_COLUMNS = [each.name for each in TicketRow.__table__.columns if not each.nullable]
_TICKET_COLUMNS += ["scene"]
_item_decoder = msgspec.json.Decoder(Item)


class StoredDataset(Struct, frozen=True):
    id: int
    environment: str
    dataset: Dataset


def stored_dataset(row: DatasetRow) -> StoredDataset:
    return StoredDataset(
        row.id, row.environment, msgspec.convert(row, Dataset, from_attributes=True)
    )


def just_deleted() -> NotFound:
    return NotFound("The dataset has just been deleted.", field="dataset")


async def lock_dataset_name(session: AsyncSession, environment: str, name: str) -> None:
    """Until the transaction ends, nobody else adds or deletes a version under this name."""
    key = func.hashtextextended(f"dataset/{environment}/{name}", 0)
    await session.execute(select(func.pg_advisory_xact_lock(key)))


async def set_audience(session: AsyncSession, environment: str, name: str, *, public: bool) -> None:
    """Opens only the newest version, as earlier ones may hold what was taken out on purpose."""
    named = (DatasetRow.environment == environment, DatasetRow.name == name)
    change = update(DatasetRow).where(*named, DatasetRow.audience != "admin")
    if public:
        newest = select(func.max(DatasetRow.version)).where(*named).scalar_subquery()
        change = change.where(DatasetRow.version == newest)
    await session.execute(change.values(audience="public" if public else "private"))


async def copy_tickets(
    session: AsyncSession, dataset_id: int, tickets: Iterable[tuple[Slot, Item]]
) -> None:
    pooled = await (await session.connection()).get_raw_connection()
    driver: Any = pooled.driver_connection
    records = (
        (
            *(dataset_id, item.id, slot.split, slot.tier, slot.position, item.title, item.body),
            *map(to_json, (item.context, item.labels, item.answer)),
            item.scene,
        )
        for slot, item in tickets
    )
    await driver.copy_records_to_table("tickets", records=records, columns=_TICKET_COLUMNS)


class DatasetRepository:
    def __init__(self, database: Database, max_queued: int) -> None:
        self._database = database
        self._newest = Batcher(partial(self._look_up, _NEWEST_VERSION), limit=max_queued)
        self._audiences = Batcher(partial(self._look_up, _AUDIENCE), limit=max_queued)
        self._tickets = Batcher(self._tickets_at, limit=max_queued)

    async def add_version(
        self,
        environment: str,
        dataset: Dataset,
        fingerprint: str,
        tickets: Iterable[tuple[Slot, Item]],
    ) -> StoredDataset:
        """Store a dataset as the next version of its name, unless a version is just the same."""
        async with self._database.transaction(patient=True) as session:
            await lock_dataset_name(session, environment, dataset.name)
            query = select(DatasetRow).filter_by(environment=environment, name=dataset.name)
            versions = (await session.scalars(query)).all()
            for row in versions:
                if row.fingerprint == fingerprint:
                    return stored_dataset(row)
            version = max((row.version for row in versions), default=0) + 1
            fields = msgspec.to_builtins(dataset) | {"version": version}
            row = DatasetRow(environment=environment, fingerprint=fingerprint, **fields)
            session.add(row)
            await session.flush()
            await copy_tickets(session, row.id, tickets)
            return stored_dataset(row)

    async def get(self, dataset_id: int) -> StoredDataset:
        async with self._database.transaction() as session:
            row = await session.get(DatasetRow, dataset_id)
        if row is None:
            raise just_deleted()
        return stored_dataset(row)

    def newest_id(self, environment: str, name: str) -> Awaitable[int | None]:
        return self._newest.submit((environment, name))

    def audience(self, environment: str, dataset: Dataset) -> Awaitable[str | None]:
        return self._audiences.submit((environment, dataset.name, dataset.version))

    async def id_of(self, environment: str, name: str, version: int) -> int | None:
        rows = await self._database.fetch(_VERSION, environment, name, version)
        return rows[0][0] if rows else None

    def ticket_at(self, dataset_id: int, slot: Slot) -> Awaitable[Item | None]:
        return self._tickets.submit((dataset_id, slot.split, slot.tier, slot.position))

    async def slot_of(self, dataset_id: int, ticket_id: str) -> Slot | None:
        rows = await self._database.fetch(_SLOT_OF, dataset_id, ticket_id)
        return Slot(*rows[0]) if rows else None

    async def _look_up(self, statement: str, wanted: list[tuple[Any, ...]]) -> Sequence[Any]:
        rows = await self._database.fetch(statement, *zip(*wanted, strict=True))
        return [row[0] for row in rows]

    async def _tickets_at(self, wanted: list[tuple[int, str, str, int]]) -> Sequence[Item | None]:
        rows = await self._database.fetch(_TICKETS_AT, *zip(*wanted, strict=True))
        return [row[0] and _item_decoder.decode(row[0]) for row in rows]
