"""Runs the queries that sum up many episodes. They keep nothing, so they cost a step nothing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import Executable, text
from sqlalchemy.ext.asyncio import AsyncSession

from triage_gym_sdk.data import Json
from triage_server.repositories.database import Database

# Leaves connections for forks, imports and sign-ins.
_AT_ONCE = 4
# One run holds ten episodes and the next 200,000, so no plan suits both.
_TUNE = text("""
SELECT set_config('plan_cache_mode', 'force_custom_plan', true),
       set_config('work_mem', '64MB', true),
       set_config('enable_seqscan', :scans, true), set_config('enable_bitmapscan', :scans, true)
""")


class ReportReader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turns = asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def session(self, *, by_index: bool = True) -> AsyncIterator[AsyncSession]:
        """`by_index` is for a query that walks an index in order, and may stop early."""
        async with self._turns, self._database.transaction(patient=True) as session:
            await session.execute(_TUNE, {"scans": "off" if by_index else "on"})
            yield session

    async def rows(
        self, query: Executable, values: Json | None = None, *, by_index: bool = True
    ) -> list[Json]:
        async with self.session(by_index=by_index) as session:
            return [dict(row) for row in (await session.execute(query, values)).mappings()]
