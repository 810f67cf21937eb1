"""Finds and loads stored episodes, for all the callers that wait at one moment."""

from collections.abc import Awaitable
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct

from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import EndReason, Grade, TicketState, Trace
from triage_server.model_replies.message import Message
from triage_server.repositories.batcher import Batcher
from triage_server.repositories.database import Database


class StoredOutcome(Struct, omit_defaults=True, gc=False):
    """What of an `Outcome` has no column of its own."""

    score: float
    tickets: dict[int, TicketState] = {}
    result: Json | None = None
    change: Any = None
    success: bool | None = None
    trace: Trace | None = None
    verdicts: dict[str, bool] | None = None
    end_reason: EndReason | None = None
    info: Json | None = None


class StoredReply(Struct, omit_defaults=True):
    """How a step came from a model's reply."""

    message: Message | None = None
    finish_reason: str | None = None
    is_further_call: bool = False
    """Of the message that an earlier step holds."""
    note: str = ""


class StoredStep(Struct):
    number: int
    action: Json | None
    """None in the row with which a caller ended the episode, which is not one of its steps."""
    breakdown: Grade
    done: bool
    outcome: StoredOutcome
    shown: Any
    completion: str | None
    reply: StoredReply | None
    reading: str | None
    prompt_tokens: int | None
    completion_tokens: int | None
    latency_ms: float | None
    request_key: str | None
    request_digest: str | None


class StoredEpisode(Struct):
    id: str
    environment: str
    task: str
    seed: int
    dataset_id: int
    split: str
    profile: str
    reward_version: int
    episode_length: int | None
    prompt: bool
    run: str | None
    session: str | None
    alias: str | None
    request_digest: str | None
    forked_from: str | None
    forked_at_step: int | None
    wording_id: int
    shown: Any
    options: Json | None
    tools: bool | None
    asked_run: str | None
    step_count: int
    done: bool
    end_reason: EndReason | None
    score: float
    total_reward: float
    items: list[Item]
    steps: list[StoredStep]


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
_NEWEST_WITH_ALIAS = _NEWEST.format(column="alias", result="id::text")
_STARTED_BY_REQUEST = "SELECT id::text FROM episodes WHERE request_key = $1"

_decoder = msgspec.json.Decoder(StoredEpisode)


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
        return [row[0] and _decoder.decode(row[0]) for row in rows]

    async def _newest(self, statement: str, wanted: list[tuple[str, str]]) -> list[str | None]:
        rows = await self._database.fetch(statement, *zip(*wanted, strict=True))
        return [row[0] for row in rows]
