"""Finds episodes by their own columns, their tickets and their steps."""

import tempfile
from collections.abc import AsyncGenerator
from functools import partial
from typing import Annotated, Literal
from uuid import UUID

from msgspec import Meta, Struct
from msgspec.structs import asdict
from sqlalchemy import text

from triage_gym_sdk.data import Json
from triage_server.inputs.limits import MAX_NAME_LENGTH
from triage_server.repositories.reports.reader import ReportReader
from triage_server.repositories.reports.runs import OF_RUN, TICKET_LIST
from triage_server.repositories.reports.words import word_patterns

Text = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
Version = Annotated[int, Meta(ge=0, lt=2**31)]
Score = Annotated[float, Meta(ge=-1, le=1)]


class TaskFilter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    environment: Text | None = None
    task: Text | None = None
    dataset: Text | None = None
    dataset_version: Version | None = None
    split: Text | None = None
    profile: Text | None = None
    reward_version: Version | None = None


class EpisodeFilter(TaskFilter, frozen=True, kw_only=True):
    run: Text | None = None
    status: Literal["done", "active", "abandoned"] | None = None
    min_score: Score | None = None
    max_score: Score | None = None
    fork: bool | None = None
    from_id: UUID | None = None
    before_id: UUID | None = None
    text: Text | None = None
    ticket_id: Text | None = None
    field: Text | None = None
    truth: str | None = None
    answer: str | None = None
    """With `field` and `truth`, None means that no valid label was given."""
    part: Text | None = None
    unpaid: bool = False
    difficulty: Text | None = None
    fault: Text | None = None
    failed_check: Text | None = None
    missed_twist: Text | None = None


_IDLE = "e.updated_at < now() - interval '30 minutes'"
_STATUSES = {"done": "done", "active": f"NOT done AND NOT {_IDLE}"}
_STATUSES["abandoned"] = f"NOT done AND {_IDLE}"
_ON_EPISODE = {
    "run": OF_RUN,
    "environment": "environment = :environment",
    "task": "task = :task",
    "dataset": "dataset_id = ANY(ARRAY(SELECT id FROM datasets WHERE name = :dataset))",
    "dataset_version": "dataset_id = ANY(ARRAY(SELECT id FROM datasets "
    "WHERE version = :dataset_version))",
    "split": "split = :split",
    "profile": "profile = :profile",
    "reward_version": "reward_version = :reward_version",
    "difficulty": "options ->> 'difficulty' = :difficulty",
    "min_score": "score >= :min_score",
    "max_score": "score <= :max_score",
    "fork": "(forked_from NOTNULL) = :fork",
    "from_id": "id >= :from_id",
    "before_id": "id < :before_id",
}
_ON_TICKET = {
    "ticket_id": "et.ticket_id = :ticket_id",
    "field": "t.labels ->> :field = :truth AND et.labels ->> :field IS NOT DISTINCT FROM :answer",
    "text": "concat_ws(' ', t.id, t.title, t.body) ~* ANY(:words)",
}
# What an episode holds many of, each with the ticket that it is about.
_ROWS = {
    "steps": "s.breakdown ->> 'ticket_id'",
    "analytics.faults": "s.ticket_id",
    "analytics.checks": "s.ticket_id",
    "analytics.twists": "s.ticket_id",
}
_ON_ROW = {
    "part": (
        "steps",
        "s.breakdown -> 'penalties' ->> :part NOTNULL OR "
        "(s.breakdown -> 'components' ->> :part)::float8 <= "
        "CASE WHEN :unpaid THEN 0 ELSE 'Infinity'::float8 END",
    ),
    "fault": ("analytics.faults", "s.fault = :fault"),
    "failed_check": ("analytics.checks", "s.name = :failed_check AND NOT s.passed"),
    "missed_twist": ("analytics.twists", "s.twist = :missed_twist AND NOT s.caught"),
    "text": ("steps", "concat_ws(' ', s.completion, s.action::text) ~* ANY(:words)"),
}
_TICKETS = """episode_tickets et
    LEFT JOIN tickets t ON t.dataset_id = e.dataset_id AND t.id = et.ticket_id
    WHERE et.episode_id = e.id"""
# OFFSET 0 keeps each a look-up by episode, so that a search stops when its page is full.
_A_TICKET = f"EXISTS (SELECT FROM {_TICKETS} AND ({{}}) OFFSET 0)"
_A_ROW = "EXISTS (SELECT FROM {} s WHERE s.episode_id = e.id AND ({}) OFFSET 0)"
_ANY_WORD = "ANY(:words)"
_DESCRIBED = f"""
SELECT v.*, e.options ->> 'difficulty' AS difficulty,
       named.ticket_id, named.title, named.excerpt, named.fit > 0 AS asked_for,
       (SELECT count(*) FROM episode_tickets WHERE episode_id = v.episode_id) AS tickets
FROM analytics.episodes v
JOIN episodes e ON e.id = v.episode_id
LEFT JOIN LATERAL (
    SELECT et.ticket_id, t.title, left(t.body, 200) AS excerpt, {{}} AS fit
    FROM {_TICKETS} ORDER BY fit DESC, et.position LIMIT 1) named ON true
WHERE v.episode_id = ANY(:ids) ORDER BY v.episode_id DESC
"""
_IDS_AT_ONCE = 100
_STEPS_AT_ONCE = 400


def _own_conditions(wanted: EpisodeFilter) -> str:
    found = [sql for name, sql in _ON_EPISODE.items() if getattr(wanted, name) is not None]
    return " AND ".join([*found, _STATUSES.get(wanted.status or "", "true")])


def _for_each_word(condition: str) -> str:
    return f"FROM unnest(CAST(:words AS text[])) word WHERE {condition.replace(_ANY_WORD, 'word')}"


def _child_conditions(wanted: EpisodeFilter) -> str:
    found = []
    for name in filter(partial(getattr, wanted), _ON_TICKET | _ON_ROW):
        ways = [_A_TICKET.format(_ON_TICKET[name])] if name in _ON_TICKET else []
        ways += [_A_ROW.format(*_ON_ROW[name])] if name in _ON_ROW else []
        met = f"({' OR '.join(ways)})"
        # One word may be in a ticket, and another in a reply.
        found.append(
            f"NOT EXISTS (SELECT {_for_each_word(f'NOT {met}')})" if name == "text" else met
        )
    return " AND ".join(found)


def _fit(wanted: EpisodeFilter) -> str:
    """How many of the filter's conditions and words one ticket meets."""
    met = [sql for name, sql in _ON_TICKET.items() if getattr(wanted, name)]
    met += [
        _A_ROW.format(rows, f"({sql}) AND {_ROWS[rows]} = et.ticket_id")
        for name, (rows, sql) in _ON_ROW.items()
        if getattr(wanted, name)
    ]
    counts = [
        f"(SELECT count(*) {_for_each_word(sql)})"
        if _ANY_WORD in sql
        else f"(({sql}) IS TRUE)::int"
        for sql in met
    ]
    return " + ".join(["0", *counts])


def _values(wanted: EpisodeFilter) -> Json:
    return asdict(wanted) | {"words": word_patterns(wanted.text)}


class EpisodeSearchRepository:
    def __init__(self, reader: ReportReader) -> None:
        self._reader = reader

    async def newest(
        self, wanted: EpisodeFilter, limit: int, reach: int | None
    ) -> tuple[list[UUID], UUID | None]:
        """The newest matches. No index covers tickets or steps, so a search of those may be held
        to a `reach` of episodes. If that cut it short, the last id that it read comes too."""
        order = "ORDER BY run DESC, id DESC" if wanted.run else "ORDER BY id DESC"
        candidates = (
            f"SELECT id, dataset_id FROM episodes e WHERE {_own_conditions(wanted)} {order}"
        )
        values = _values(wanted) | {"limit": limit, "reach": reach}
        if not (inside := _child_conditions(wanted)):
            page = text(f"{candidates} LIMIT :limit")
            rows = await self._reader.rows(page, values, by_index=bool(wanted.run))
            return [row["id"] for row in rows], None
        # The episode at the end of the reach comes back whether it matches or not.
        search = f"""
            SELECT id, n = :reach AS is_last, {inside} AS matches
            FROM (SELECT *, row_number() OVER () AS n FROM ({candidates} LIMIT :reach) near) e
            WHERE n = :reach OR {inside} LIMIT :limit
        """
        rows = await self._reader.rows(text(search), values)
        stopped_at = rows[-1]["id"] if rows and rows[-1]["is_last"] else None
        return [row["id"] for row in rows if row["matches"]], stopped_at

    async def described(self, ids: list[UUID], wanted: EpisodeFilter) -> list[Json]:
        """Each with the ticket that fits the filter best, or else its first."""
        query = text(_DESCRIBED.format(_fit(wanted)))
        return await self._reader.rows(query, _values(wanted) | {"ids": ids})

    async def id_pages(
        self, wanted: EpisodeFilter, *, by_tickets: bool = False
    ) -> AsyncGenerator[list[str]]:
        """Oldest first, or with the episodes on the same tickets side by side.

        The ids wait in a file, so that a slow download holds neither memory nor a transaction.
        """
        same = f"dataset_id, task, profile, {TICKET_LIST}, " if by_tickets else ""
        query = (
            f"SELECT id || ' ' || step_count FROM episodes e WHERE {_own_conditions(wanted)} "
            f"ORDER BY {same}e.id"
        )
        with tempfile.TemporaryFile("w+") as spool:
            async with self._reader.session() as session:
                ids = await session.stream_scalars(text(query), _values(wanted))
                async for some in ids.partitions(10 * _IDS_AT_ONCE):
                    spool.writelines(f"{each}\n" for each in some)
            spool.seek(0)
            page: list[str] = []
            room = _STEPS_AT_ONCE
            for id_, steps in map(str.split, spool):
                page.append(id_)
                room -= int(steps)
                if len(page) == _IDS_AT_ONCE or room <= 0:
                    yield page
                    page, room = [], _STEPS_AT_ONCE
            if page:
                yield page
