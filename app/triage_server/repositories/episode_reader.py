"""Finds and loads stored episodes, for all the callers that wait at one moment."""

from collections.abc import Awaitable
from functools import partial

from triage_server.playing.records import StoredEpisode
from triage_server.repositories.batcher import Batcher
from triage_server.repositories.database import Database
from triage_server.repositories.mending import read_episode

_LOAD = """
SELECT (
    SELECT row_to_json(whole)::text FROM (
        SELECT e.*,
            ARRAY(SELECT json_build_object('id', t.id, 'title', t.title, 'body', t.body,
                      'context', t.context, 'labels', t.labels, 'answer', t.answer, 'tier', t.tier,
                      'scene', t.scene)
                  FROM episode_tickets et,
                       LATERAL (SELECT * FROM tickets WHERE dataset_id = e.dataset_id
                                AND id = et.ticket_id LIMIT 1) t
                  WHERE et.episode_id = e.id ORDER BY et.position) AS items,
            ARRAY(SELECT s FROM steps s WHERE s.episode_id = e.id ORDER BY s.number) AS steps
        FROM episodes e WHERE e.id = wanted.id::uuid) whole)
FROM unnest($1::text[]) WITH ORDINALITY AS wanted(id, entry) ORDER BY entry
"""

_NEWEST = """
SELECT (SELECT {result} FROM episodes
        WHERE {column} = wanted.name AND environment = wanted.environment
        ORDER BY ordinal DESC LIMIT 1)
FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted(environment, name, entry)
ORDER BY entry
"""
_NEWEST_IN_SESSION = _NEWEST.format(
    column="session", result="CASE WHEN NOT session_closed THEN id::text END"
)
_NEWEST_WITH_ALIAS = _NEWEST.format(
    column="alias", result="CASE WHEN NOT alias_closed THEN id::text END"
)
_STARTED_BY_REQUEST = "SELECT id::text FROM episodes WHERE request_key = $1"


class EpisodeReader:
    def __init__(self, database: Database, max_queued: int) -> None:
        self._database = database
        self._loads = Batcher(self._load, limit=max_queued)
        self._sessions = Batcher(partial(self._newest, _NEWEST_IN_SESSION), limit=max_queued)
        self._aliases = Batcher(partial(self._newest, _NEWEST_WITH_ALIAS), limit=max_queued)

    def load(self, episode_id: str) -> Awaitable[StoredEpisode | None]:
        return self._loads.submit(episode_id)

    def newest_in_session(self, environment: str, session: str) -> Awaitable[str | None]:
        return self._sessions.submit((environment, session))

    def newest_with_alias(self, environment: str, alias: str) -> Awaitable[str | None]:
        return self._aliases.submit((environment, alias))

    async def started_by_request(self, request_key: str) -> str | None:
        rows = await self._database.fetch(_STARTED_BY_REQUEST, request_key)
        return rows[0][0] if rows else None

    async def _load(self, ids: list[str]) -> list[StoredEpisode | None]:
        rows = await self._database.fetch(_LOAD, ids)
        return [row[0] and read_episode(row[0]) for row in rows]

    async def _newest(self, statement: str, wanted: list[tuple[str, str]]) -> list[str | None]:
        rows = await self._database.fetch(statement, *zip(*wanted, strict=True))
        return [row[0] for row in rows]
