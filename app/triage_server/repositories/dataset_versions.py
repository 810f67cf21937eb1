"""Lists, pages through and deletes stored datasets, off the play path."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select

from triage_server.inputs.errors import Conflict
from triage_server.repositories.database import Database
from triage_server.repositories.datasets import lock_dataset_name, set_audience
from triage_server.repositories.deletion import (
    delete_emptied_runs,
    delete_episodes,
    delete_in_pages,
)
from triage_server.repositories.tables import DatasetRow, EpisodeRow, KeptAgentRow, TicketRow


class DatasetVersionRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def versions(self, environment: str | None, name: str | None) -> Sequence[DatasetRow]:
        """Each name's versions, oldest first."""
        query = select(DatasetRow).order_by(
            DatasetRow.environment, DatasetRow.name, DatasetRow.version
        )
        if environment is not None:
            query = query.filter_by(environment=environment)
        if name is not None:
            query = query.filter_by(name=name)
        async with self._database.transaction() as session:
            return (await session.scalars(query)).all()

    async def episode_counts(self, dataset_ids: Sequence[int]) -> dict[int, int]:
        query = select(EpisodeRow.dataset_id, func.count()).group_by(EpisodeRow.dataset_id)
        async with self._database.transaction(patient=True) as session:
            rows = await session.execute(query.where(EpisodeRow.dataset_id.in_(dataset_ids)))
            return {row[0]: row[1] for row in rows}

    async def tickets(
        self, dataset_id: int, split: str, tier: str, positions: range
    ) -> Sequence[TicketRow]:
        query = (
            select(TicketRow)
            .filter_by(dataset_id=dataset_id, split=split, tier=tier)
            .where(TicketRow.position.between(positions.start, positions.stop - 1))
            .order_by(TicketRow.position)
        )
        async with self._database.transaction() as session:
            return (await session.scalars(query)).all()

    async def share(self, environment: str, name: str, *, public: bool) -> None:
        async with self._database.transaction(patient=True) as session:
            await lock_dataset_name(session, environment, name)
            await set_audience(session, environment, name, public=public)

    async def delete(
        self, environment: str, name: str, dataset_ids: Sequence[int], *, with_episodes: bool
    ) -> int:
        """Returns how many episodes went with the versions."""
        played, doomed = EpisodeRow.dataset_id.in_(dataset_ids), DatasetRow.id.in_(dataset_ids)
        unsynchronised = {"synchronize_session": False}
        deleted = await delete_in_pages(self._database, played) if with_episodes else 0
        async with self._database.transaction(patient=True) as session:

            async def clear_episodes() -> int:
                if not with_episodes:
                    if count := await session.scalar(select(func.count()).where(played)):
                        raise Conflict(
                            f"Dataset {name!r} is used by {count:,} episodes. To delete them with "
                            "it, pass --with-episodes.",
                            field="with_episodes",
                        )
                    kept = select(KeptAgentRow.run).where(KeptAgentRow.dataset_id.in_(dataset_ids))
                    if run := await session.scalar(kept.limit(1)):
                        raise Conflict(
                            f"Dataset {name!r} is used by the agent that run {run!r} keeps. To "
                            "delete that and its predictions with it, pass --with-episodes.",
                            field="with_episodes",
                        )
                    return 0
                runs = (
                    await session.scalars(select(EpisodeRow.run).where(played).distinct())
                ).all()
                count = await delete_episodes(session, played)
                await delete_emptied_runs(session, runs)
                return count

            await lock_dataset_name(session, environment, name)
            if not with_episodes:
                await clear_episodes()
            # The slow part comes before any lock that a reset or a step could wait for.
            await session.execute(
                delete(TicketRow).where(TicketRow.dataset_id.in_(dataset_ids)),
                execution_options=unsynchronised,
            )
            await session.execute(select(DatasetRow.id).where(doomed).with_for_update())
            # Those that began in the meantime.
            deleted += await clear_episodes()
            await session.execute(
                delete(DatasetRow).where(doomed), execution_options=unsynchronised
            )
            return deleted
