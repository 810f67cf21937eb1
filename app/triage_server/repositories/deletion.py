"""Deletes episodes, and what was stored only for them, while others are being played."""

from collections.abc import Iterable
from uuid import UUID

from sqlalchemy import ColumnElement, delete, exists, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import aliased

from triage_server.repositories.database import Database
from triage_server.repositories.tables import (
    DatasetRow,
    EpisodeRow,
    EpisodeTicketRow,
    RunRow,
    StepRow,
    TicketRow,
)

_DELETED_AT_ONCE = 500


async def delete_episodes(session: AsyncSession, condition: ColumnElement[bool]) -> int:
    """Delete the episodes that meet the condition, with their steps and ticket states."""
    await _close_the_ones_before(session, condition)
    # Locked first, so that no step lands between deleting the children and their episode.
    doomed = select(EpisodeRow.id).where(condition)
    locked = doomed.with_for_update().subquery()
    count = await session.scalar(select(func.count()).select_from(locked))
    if count:
        for child in (StepRow, EpisodeTicketRow):
            await session.execute(delete(child).where(child.episode_id.in_(doomed)))
        await session.execute(
            delete(EpisodeRow).where(condition), execution_options={"synchronize_session": False}
        )
    return count or 0


async def delete_in_pages(database: Database, *conditions: ColumnElement[bool]) -> int:
    """A page to a transaction: a step that waits for a lock holds up all that share its commit."""
    deleted, last = 0, UUID(int=0)
    page = select(EpisodeRow.id, EpisodeRow.run).where(*conditions).order_by(EpisodeRow.id)
    while True:
        async with database.transaction(patient=True) as session:
            # Found first and locked after, as the search may be long.
            found = page.where(EpisodeRow.id > last).limit(_DELETED_AT_ONCE)
            rows = (await session.execute(found)).all()
            if not rows:
                return deleted
            last = rows[-1].id
            listed = EpisodeRow.id.in_([row.id for row in rows])
            # In a transaction of its own, since to lock two sets of episodes could deadlock.
            await _close_the_ones_before(session, listed)
        async with database.transaction(patient=True) as session:
            locked = select(EpisodeRow.id).where(listed, *conditions).order_by(EpisodeRow.id)
            ids = (await session.scalars(locked.with_for_update())).all()
            await _note_the_loss(session, EpisodeRow.id.in_(ids))
            deleted += await delete_episodes(session, EpisodeRow.id.in_(ids))
            await delete_emptied_runs(session, {row.run for row in rows})


async def _close_the_ones_before(session: AsyncSession, doomed: ColumnElement[bool]) -> None:
    """A session or an alias must not fall back to an older episode when its newest is gone."""
    older = aliased(EpisodeRow)
    for name in ("session", "alias"):
        closed = getattr(EpisodeRow, f"{name}_closed")
        before = select(older.id).where(
            getattr(older, name) == getattr(EpisodeRow, name),
            older.environment == EpisodeRow.environment,
            older.ordinal < EpisodeRow.ordinal,
        )
        just_before = before.order_by(older.ordinal.desc()).limit(1).scalar_subquery()
        found = select(just_before).select_from(EpisodeRow).where(doomed).correlate(None)
        still_open = select(EpisodeRow.id).where(EpisodeRow.id.in_(found), ~closed)
        if ids := (
            await session.scalars(still_open.order_by(EpisodeRow.id).with_for_update())
        ).all():
            await session.execute(
                update(EpisodeRow).where(EpisodeRow.id.in_(ids)).values({closed: True})
            )


async def _note_the_loss(session: AsyncSession, doomed: ColumnElement[bool]) -> None:
    """What is left of a run must not pass for the whole of it."""
    counted = (doomed, EpisodeRow.run.is_not(None), EpisodeRow.forked_from.is_(None))
    lost = select(EpisodeRow.run, func.count(), func.min(EpisodeRow.created_at)).where(*counted)
    note = insert(RunRow).from_select(
        ("name", "pruned", "created_at"), lost.group_by(EpisodeRow.run)
    )
    more = {"pruned": RunRow.pruned + note.excluded.pruned}
    await session.execute(note.on_conflict_do_update(index_elements=["name"], set_=more))


async def delete_emptied_runs(session: AsyncSession, names: Iterable[str | None]) -> None:
    emptied = ~exists().where(EpisodeRow.run == RunRow.name)
    await session.execute(delete(RunRow).where(RunRow.name.in_(names), emptied))


async def delete_unplayed_tickets(
    database: Database, generated: Iterable[tuple[str, str]], worlds: Iterable[str]
) -> None:
    """Of the datasets with these environments and names, and of worlds: they can be made again."""
    named = tuple_(DatasetRow.environment, DatasetRow.name).in_(list(generated))
    is_a_company = DatasetRow.environment.in_(list(worlds))
    datasets = select(DatasetRow.id).where(
        named | (DatasetRow.origin == "generated") | is_a_company
    )
    is_played = exists().where(
        EpisodeTicketRow.ticket_id == TicketRow.id,
        EpisodeRow.id == EpisodeTicketRow.episode_id,
        EpisodeRow.dataset_id == TicketRow.dataset_id,
    )
    async with database.transaction() as session:
        dataset_ids = (await session.scalars(datasets)).all()
    for dataset_id in dataset_ids:
        unplayed, last = (TicketRow.dataset_id == dataset_id, ~is_played), ""
        page = select(TicketRow.id).where(*unplayed).order_by(TicketRow.id).limit(_DELETED_AT_ONCE)
        while True:
            async with database.transaction(patient=True) as session:
                ids = (await session.scalars(page.where(TicketRow.id > last))).all()
                if not ids:
                    break
                last = ids[-1]
                # A reset locks its tickets until it commits. So once the lock is ours, a later
                # statement sees every episode that needs the ticket.
                lock = page.where(TicketRow.id.in_(ids)).with_for_update(
                    skip_locked=True, of=TicketRow
                )
                ours = TicketRow.id.in_((await session.scalars(lock)).all())
                await session.execute(
                    delete(TicketRow).where(ours, *unplayed),
                    execution_options={"synchronize_session": False},
                )
