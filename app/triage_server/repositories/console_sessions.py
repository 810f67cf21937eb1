"""Who is signed in to the console. Every replica reads the same rows."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import delete, func, insert, select

from triage_server.repositories.database import Database
from triage_server.repositories.tables import ConsoleSessionRow


class ConsoleSessionRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, digest: str, lifetime: timedelta) -> None:
        expired = ConsoleSessionRow.expires_at < func.now()
        async with self._database.transaction() as session:
            await session.execute(delete(ConsoleSessionRow).where(expired))
            await session.execute(
                insert(ConsoleSessionRow).values(digest=digest, expires_at=func.now() + lifetime)
            )

    async def current(self, digests: Collection[str]) -> str | None:
        """The one of these that is signed in, if any."""
        query = select(ConsoleSessionRow.digest).where(
            ConsoleSessionRow.digest.in_(digests), ConsoleSessionRow.expires_at > func.now()
        )
        async with self._database.transaction() as session:
            return await session.scalar(query)

    async def remove(self, digests: Collection[str]) -> None:
        async with self._database.transaction() as session:
            await session.execute(
                delete(ConsoleSessionRow).where(ConsoleSessionRow.digest.in_(digests))
            )
