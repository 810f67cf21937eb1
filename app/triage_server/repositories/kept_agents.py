"""The agents that runs keep, what they predict, and the tickets that came after them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import bindparam, delete, func, select, text, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import aliased, defer

from triage_gym_sdk import Item, Json
from triage_server.repositories.database import Database
from triage_server.repositories.datasets import just_deleted
from triage_server.repositories.tables import DatasetRow, KeptAgentRow, PredictionRow

_OWN, _NEWEST = aliased(DatasetRow), aliased(DatasetRow)
_FIND = (
    select(KeptAgentRow, _OWN, _NEWEST)
    .join(_OWN, _OWN.id == KeptAgentRow.dataset_id)
    .join(_NEWEST, (_NEWEST.environment == _OWN.environment) & (_NEWEST.name == _OWN.name))
    .where(KeptAgentRow.run == bindparam("run"))
    .options(defer(KeptAgentRow.weights), defer(_OWN.details), defer(_NEWEST.details))
    .order_by(_NEWEST.version.desc())
    .limit(1)
)
_SHOWS_OWN_IDS = text("""
SELECT coalesce(bool_or(id = answer ->> 'source_id'), false)
FROM (SELECT id, answer FROM tickets WHERE dataset_id = :id AND answer ->> 'source_id' NOTNULL
      LIMIT 1) first
""")
_STORE = text("""
INSERT INTO predictions (run, dataset_id, source, threshold, ticket_id, labels, confidence, reason)
SELECT :run, :dataset_id, :source, :threshold, *
FROM jsonb_to_recordset(CAST(CAST(:rows AS text) AS jsonb))
     AS each(id text, labels jsonb, confidence float8, reason text)
""")
# What makes a ticket the same one in another version. A bare number may be just a row's.
_SAME = """
(SELECT CASE WHEN id <> '' AND day <> '' THEN id || ' ' || day
             WHEN id ~ '\\D' AND (SELECT are_unique FROM ids) THEN id
             ELSE concat_ws(' ', id, day, text_key) END
 FROM (SELECT answer ->> 'source_id' AS id, context ->> 'submitted_at' AS day) own)
"""
_SINCE = text(f"""
WITH ids AS MATERIALIZED (
    SELECT count(answer ->> 'source_id') = count(DISTINCT answer ->> 'source_id') AS are_unique
    FROM tickets WHERE dataset_id = :newest),
arrivals AS MATERIALIZED (
    SELECT {_SAME} AS same, min(version) AS version
    FROM datasets d JOIN tickets ON dataset_id = d.id
    WHERE (environment, name) = (:environment, :name) AND version >= :version GROUP BY 1),
placed AS (
    SELECT id, version, row_number() OVER (PARTITION BY version ORDER BY text_key, id) AS place
    FROM (SELECT id, text_key, {_SAME} AS same FROM tickets WHERE dataset_id = :newest) newest
    JOIN arrivals USING (same))
SELECT version, id, title, body, context, labels FROM placed JOIN tickets USING (id)
WHERE dataset_id = :newest AND (version > :version) = :are_new AND place <= :most
ORDER BY version, place
""")


class Stored(Struct, frozen=True):
    row: KeptAgentRow
    """Without its weights."""
    measured_on: DatasetRow
    newest: DatasetRow


class KeptAgentRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def version(self, environment: str, name: str, version: int) -> tuple[DatasetRow, bool]:
        """With whether its tickets go by the export's ids."""
        query = select(DatasetRow).filter_by(environment=environment, name=name, version=version)
        async with self._database.transaction() as session:
            if (row := await session.scalar(query)) is None:
                raise just_deleted()
            return row, bool(await session.scalar(_SHOWS_OWN_IDS, {"id": row.id}))

    async def keep(self, run: str, **columns: Any) -> None:
        columns["kept_at"] = func.now()
        statement = insert(KeptAgentRow).values(run=run, **columns)
        again = {name: statement.excluded[name] for name in columns}
        async with self._database.transaction(patient=True) as session:
            await session.execute(
                statement.on_conflict_do_update(index_elements=["run"], set_=again)
            )

    async def set_promise(self, run: str, promise: Json) -> None:
        async with self._database.transaction() as session:
            await session.execute(update(KeptAgentRow).filter_by(run=run).values(promise=promise))

    async def find(self, run: str) -> Stored | None:
        async with self._database.transaction() as session:
            found = (await session.execute(_FIND, {"run": run})).first()
        return Stored(*found) if found else None

    async def names(self, most: int) -> Sequence[str]:
        query = select(KeptAgentRow.run).order_by(KeptAgentRow.kept_at.desc()).limit(most)
        async with self._database.transaction() as session:
            return (await session.scalars(query)).all()

    async def weights(self, run: str, kept_at: datetime) -> bytes | None:
        query = select(KeptAgentRow.weights).filter_by(run=run, kept_at=kept_at)
        async with self._database.transaction(patient=True) as session:
            return await session.scalar(query)

    async def withdraw(self, run: str) -> None:
        async with self._database.transaction(patient=True) as session:
            await session.execute(delete(PredictionRow).filter_by(run=run))
            await session.execute(delete(KeptAgentRow).filter_by(run=run))

    async def store(self, row: KeptAgentRow, source: str, predictions: Sequence[object]) -> None:
        values = {"run": row.run, "dataset_id": row.dataset_id, "source": source}
        values |= {"threshold": row.promise["threshold"]}
        values |= {"rows": msgspec.json.encode(predictions).decode()}
        async with self._database.transaction() as session:
            try:
                await session.execute(_STORE, values)
            except IntegrityError:
                raise just_deleted() from None

    async def tickets(self, stored: Stored, most: int, *, new: bool) -> list[tuple[int, Item]]:
        """Those of the newest version that came after the agent was measured, or else before.

        Each has the version that it came in, and each version gives a sample of at most `most`.
        """
        then = stored.measured_on
        values = {"environment": then.environment, "name": then.name, "version": then.version}
        values |= {"newest": stored.newest.id, "are_new": new, "most": most}
        async with self._database.transaction(patient=True) as session:
            rows = await session.execute(_SINCE, values)
            found = map(dict, rows.mappings())
            return [(row.pop("version"), Item(**row)) for row in found]
