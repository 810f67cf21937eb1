"""Work on stored episodes that is off the play path."""

from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from uuid import UUID

from msgspec.structs import asdict
from sqlalchemy import ColumnElement, func, literal, select, text, update
from sqlalchemy.dialects.postgresql import insert

from triage_gym_sdk.data import Json
from triage_gym_sdk.episode import Progress
from triage_server.inputs.errors import NotFound
from triage_server.repositories.database import Database
from triage_server.repositories.deletion import delete_in_pages
from triage_server.repositories.episode_writer import ADMITS, NewEpisode, Written
from triage_server.repositories.tables import (
    EpisodeRow,
    EpisodeTicketRow,
    RegradeRow,
    RunRow,
    StepRow,
)

_ADMITS = text("SELECT " + ADMITS.format(run=":run", player="CAST(:player AS text)"))
_PAGE = 500


class EpisodeRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add_fork(self, fork: NewEpisode, parent_id: str, state: Progress) -> Written:
        """Store an episode that begins with its parent's steps. A run admits it as a reset."""
        values = {
            field: value for field, value in asdict(fork).items() if hasattr(EpisodeRow, field)
        }
        values |= {
            "forked_from": parent_id,
            "forked_at_step": len(state.grades),
            "step_count": state.step_count,
            "done": state.done,
            "end_reason": state.end_reason,
            "score": state.score,
            "total_reward": state.total_reward,
        }
        copied = (
            "number",
            "action",
            "reward",
            "breakdown",
            "done",
            "completion",
            "reply",
            "reading",
            "outcome",
            "shown",
        )
        inherited = select(
            literal(UUID(fork.id)), *(getattr(StepRow, name) for name in copied)
        ).where(StepRow.episode_id == parent_id, StepRow.number <= len(state.grades))
        async with self._database.transaction() as session:
            # Held until the copy is committed, so that a prune can't take the steps from under it.
            parent = select(EpisodeRow.id).filter_by(id=parent_id).with_for_update(read=True)
            if not await session.scalar(parent):
                raise NotFound("The episode has just been deleted.", field="episode_id")
            admitted = await session.scalar(_ADMITS, {"run": fork.run, "player": fork.player})
            if not admitted:
                values |= {"run": None, "asked_run": fork.run}
            add = insert(EpisodeRow).values(values).on_conflict_do_nothing()
            if (fork.player and not admitted) or not await session.scalar(
                add.returning(EpisodeRow.id)
            ):
                return Written.NOT
            await session.execute(insert(StepRow).from_select(("episode_id", *copied), inherited))
            session.add_all(
                EpisodeTicketRow(episode_id=fork.id, position=at, ticket_id=id_, **asdict(ticket))
                for at, (id_, ticket) in enumerate(
                    zip(fork.ticket_ids, state.tickets, strict=True), start=1
                )
            )
            if fork.run:
                await session.execute(insert(RunRow).values(name=fork.run).on_conflict_do_nothing())
        return Written.WHOLE if admitted else Written.OUTSIDE_ITS_RUN

    async def close_session_at(self, episode_id: str) -> None:
        async with self._database.transaction() as session:
            await session.execute(
                update(EpisodeRow).where(EpisodeRow.id == episode_id).values(session_closed=True)
            )

    async def id_pages(
        self, *, run: str | None = None, environment: str | None = None
    ) -> AsyncIterator[list[str]]:
        """The ids of the matching episodes, oldest first, a page at a time."""
        query = select(EpisodeRow.id).order_by(EpisodeRow.id).limit(_PAGE)
        if run is not None:
            query = query.where(EpisodeRow.run == run)
        if environment is not None:
            query = query.where(EpisodeRow.environment == environment)
        last = UUID(int=0)
        while True:
            async with self._database.transaction(patient=True) as session:
                ids = (await session.scalars(query.where(EpisodeRow.id > last))).all()
            if not ids:
                return
            last = ids[-1]
            yield [str(episode_id) for episode_id in ids]

    async def save_regrades(self, regrades: Sequence[Json]) -> None:
        statement = insert(RegradeRow)
        # An unfinished episode may have gone on since it was last regraded.
        statement = statement.on_conflict_do_update(
            constraint=RegradeRow.__table__.primary_key,  # type: ignore[arg-type]
            set_={name: statement.excluded[name] for name in ("score", "rewards", "done", "judge")},
        )
        if regrades:
            async with self._database.transaction() as session:
                await session.execute(statement, list(regrades))

    async def prune(
        self, *, idle_since: datetime | None, run: str | None, unfinished: bool, dry_run: bool
    ) -> int:
        """Delete the episodes that meet every condition given, a page to a transaction."""
        conditions: list[ColumnElement[bool]] = []
        if idle_since is not None:
            conditions.append(EpisodeRow.updated_at < idle_since)
        if run is not None:
            conditions.append(EpisodeRow.run == run)
        if unfinished:
            conditions.append(~EpisodeRow.done)
        if not dry_run:
            return await delete_in_pages(self._database, *conditions)
        async with self._database.transaction(patient=True) as session:
            count = select(func.count()).select_from(EpisodeRow).where(*conditions)
            return await session.scalar(count) or 0
