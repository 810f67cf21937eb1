"""What is recorded of a run besides its episodes: who played, by what plan, and how it ended."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import exists, select, text
from sqlalchemy.dialects.postgresql import insert

from triage_gym_sdk import Json
from triage_server.repositories.database import Database
from triage_server.repositories.reports.runs import CLUSTER, TEXT
from triage_server.repositories.tables import EpisodeRow, RunRow

_EXPOSURE = text(
    "SELECT test_tickets, played_before, earlier_plays FROM analytics.run_exposure WHERE run = :run"
)
_VERSIONS = text("""
SELECT DISTINCT d.version, profile, reward_version AS rewards,
       CASE WHEN profile = 'judged' THEN options ->> 'judge' END AS judge
FROM episodes JOIN datasets d ON d.id = dataset_id
WHERE run = :run AND d.name = :dataset AND forked_from ISNULL
""")
_CLUSTERS = text(f"""
SELECT task, analytics.clustered_margin(array_agg(score), array_agg({CLUSTER})) AS margin,
       count(*) AS tickets, count(DISTINCT {TEXT}) AS texts
FROM analytics.run_tickets p
JOIN datasets d
  ON (d.environment, d.name, d.version) = (p.environment, p.dataset, p.dataset_version)
JOIN tickets t ON t.dataset_id = d.id AND t.id = p.ticket_id
WHERE run = :run GROUP BY task
""")


class RunRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def editing(self, name: str) -> AsyncIterator[tuple[RunRow, bool, bool]]:
        """The run's row, made if need be and locked, and whether it holds any episode or step."""
        async with self._database.transaction() as session:
            await session.execute(insert(RunRow).values(name=name).on_conflict_do_nothing())
            run = await session.get_one(RunRow, name, with_for_update=True)
            played = exists().where(EpisodeRow.run == name)
            found = await session.execute(select(played, played.where(EpisodeRow.step_count > 0)))
            is_played, has_steps = found.one()
            yield run, is_played, has_steps

    async def exposure(self, name: str) -> Json | None:
        """How many of its test tickets were played before. None if it has finished none."""
        async with self._database.transaction(patient=True) as session:
            row = (await session.execute(_EXPOSURE, {"run": name})).mappings().first()
        return dict(row) if row else None

    async def versions(self, name: str, dataset: str) -> list[Json]:
        async with self._database.transaction(patient=True) as session:
            rows = await session.execute(_VERSIONS, {"run": name, "dataset": dataset})
            return [dict(row) for row in rows.mappings()]

    async def clusters(self, name: str) -> dict[str, Json]:
        """Each task's margin, if the tickets of one problem or one text are one cluster."""
        async with self._database.transaction(patient=True) as session:
            rows = await session.execute(_CLUSTERS, {"run": name})
            return {row["task"]: dict(row) for row in rows.mappings()}
