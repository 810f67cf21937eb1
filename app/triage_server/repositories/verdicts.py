"""The verdicts that judges have given, so that each question is paid for once."""

from datetime import datetime

from sqlalchemy import delete

from triage_server.repositories.database import Database
from triage_server.repositories.tables import VerdictRow

_KNOWN = "SELECT verdict FROM verdicts WHERE digest = $1"
_KEEP = """
INSERT INTO verdicts (digest, verdict) VALUES ($1, $2)
ON CONFLICT (digest) DO UPDATE SET verdict = verdicts.verdict RETURNING verdict
"""


class VerdictRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def known(self, digest: str) -> bool | None:
        rows = await self._database.fetch(_KNOWN, digest)
        return rows[0][0] if rows else None

    async def keep(self, digest: str, verdict: bool) -> bool:
        """Gives the one that stands: another replica may have asked first."""
        return bool((await self._database.write(_KEEP, digest, verdict))[0][0])

    async def forget(self, before: datetime) -> None:
        async with self._database.transaction(patient=True) as session:
            await session.execute(delete(VerdictRow).where(VerdictRow.created_at < before))
