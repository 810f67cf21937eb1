"""Writes tickets out for the checks of a dataset's quality, and stores what they found."""

from pathlib import Path
from typing import Any

from sqlalchemy import select

from triage_gym_sdk.data import Json
from triage_server.inputs.errors import NotFound
from triage_server.repositories.database import Database
from triage_server.repositories.tables import DatasetRow

QUALITY = "quality"
"""The report's key in a version's details."""

_CHARACTERS_CHECKED = 1_000
# Duplicates come together, and in one order whether they are staged or stored.
_TO_CHECK = f"""
SELECT text_key, id,
       left(CASE WHEN title IN ('', body) THEN body ELSE title || E'\\n' || body END,
            {_CHARACTERS_CHECKED}),
       split, priority, category, assigned_team
FROM ({{tickets}}) tickets ORDER BY text_key, id COLLATE "C"
"""
_STORED = """
SELECT text_key, id, title, body, split, labels ->> 'priority' AS priority,
       labels ->> 'category' AS category, labels ->> 'assigned_team' AS assigned_team
FROM tickets WHERE dataset_id = $1
"""


async def write_for_checks(driver: Any, spool: Path, tickets: str, *arguments: object) -> None:
    query = _TO_CHECK.format(tickets=tickets)
    await driver.copy_from_query(query, *arguments, output=spool, format="csv")


def _just_deleted() -> NotFound:
    return NotFound("The dataset has just been deleted.", field="name")


class QualityRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def write_tickets(self, environment: str, name: str, version: int, spool: Path) -> int:
        """Returns the version's id."""
        query = select(DatasetRow.id).filter_by(environment=environment, name=name, version=version)
        async with self._database.transaction(patient=True) as session:
            dataset_id = await session.scalar(query)
            if dataset_id is None:
                raise _just_deleted()
            pooled = await (await session.connection()).get_raw_connection()
            driver: Any = pooled.driver_connection
            await driver.execute("SET LOCAL statement_timeout = 0")
            await write_for_checks(driver, spool, _STORED, dataset_id)
            return dataset_id

    async def store(self, dataset_id: int, quality: Json) -> None:
        async with self._database.transaction() as session:
            row = await session.get(DatasetRow, dataset_id)
            if row is None:
                raise _just_deleted()
            row.details = (row.details or {}) | {QUALITY: quality}
