"""What is recorded of a run besides its episodes: who played, by what plan, and how it ended."""

from sqlalchemy.dialects.postgresql import insert

from app.repositories.database import Database
from app.repositories.tables import RunRow
from triage_gym_sdk.data import Json


class RunRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(
        self, name: str, agent: str, plan: Json, status: str, error: str | None
    ) -> Json | None:
        """Create or update a run. If it exists with another agent or plan, return that instead."""
        async with self._database.transaction() as session:
            await session.execute(insert(RunRow).values(name=name).on_conflict_do_nothing())
            run = await session.get_one(RunRow, name, with_for_update=True)
            if run.agent is not None and (run.agent, run.plan) != (agent, plan):
                return {"agent": run.agent, **(run.plan or {})}
            run.agent, run.plan, run.status, run.error = agent, plan, status, error
        return None
