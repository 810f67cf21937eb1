"""Group commit: every reset and step that is waiting goes into one durable statement."""

import asyncio
from operator import attrgetter
from time import perf_counter

from asyncpg import ForeignKeyViolationError
from msgspec import Raw, Struct

from app import telemetry
from app.errors import NotFound
from app.repositories.batcher import Batcher
from app.repositories.database import Database, to_json
from triage_gym_sdk.data import Item, Slot
from triage_gym_sdk.episode import Grade, TicketState


class NewEpisode(Struct, kw_only=True, omit_defaults=True):
    id: str
    environment: str
    task: str
    seed: int
    dataset_id: int
    split: str
    profile: str
    reward_version: int
    prompt: bool
    ticket_ids: list[str]
    episode_length: int | None = None
    run: str | None = None
    session: str | None = None
    alias: str | None = None
    request_key: str | None = None
    request_digest: str | None = None
    generated: list[tuple[Slot, Item]] | None = None
    """Tickets that may not be in the database yet."""
    entry: int = -1


class NewStep(Struct, kw_only=True, omit_defaults=True):
    episode_id: str
    number: int
    action: Raw
    reward: float
    breakdown: Grade
    done: bool
    score: float
    total_reward: float
    changed: list[tuple[int, TicketState]]
    completion: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    latency_ms: float | None = None
    request_key: str | None = None
    request_digest: str | None = None
    entry: int = -1


# Child rows are only written beside their episode's own row, which is why they need no foreign
# key, whose check would cost more than the insert.
_RESETS = """
reset AS (
    SELECT * FROM json_to_recordset($1::text::json) AS r(
        entry int, id uuid, environment text, task text, seed bigint, dataset_id int, split text,
        profile text, reward_version int, prompt bool, ticket_ids json, episode_length int,
        run text, session text, alias text, request_key text, request_digest text, generated json)
), started AS (
    INSERT INTO episodes (id, environment, task, seed, dataset_id, split, profile, reward_version,
                          prompt, episode_length, run, session, alias, request_key, request_digest)
    SELECT id, environment, task, seed, dataset_id, split, profile, reward_version,
           prompt, episode_length, run, session, alias, request_key, request_digest
    FROM reset
    ON CONFLICT (request_key) WHERE request_key NOTNULL DO NOTHING
    RETURNING id
), kept AS (
    SELECT * FROM reset WHERE request_key ISNULL OR id IN (SELECT id FROM started)
), opened AS (
    INSERT INTO episode_tickets (episode_id, position, ticket_id)
    SELECT id, t.position, t.ticket_id
    FROM kept, json_array_elements_text(ticket_ids) WITH ORDINALITY AS t(ticket_id, position)
), named AS (
    INSERT INTO runs (name) SELECT DISTINCT run FROM kept WHERE run NOTNULL ORDER BY run
    ON CONFLICT DO NOTHING
), generated AS (
    INSERT INTO tickets
        (dataset_id, id, split, tier, position, title, body, context, labels, answer)
    SELECT dataset_id, i.id, s.split, s.tier, s.position, title, body, context, labels, answer
    FROM kept, json_array_elements(generated) AS pair,
         json_to_record(pair -> 0) AS s(split text, tier text, position int),
         json_to_record(pair -> 1)
             AS i(id text, title text, body text, context json, labels jsonb, answer json)
    ORDER BY 1, 2
    ON CONFLICT DO NOTHING
)"""
_STEPS = """
moved AS (
    UPDATE episodes e
    SET step_count = s.number, done = s.done, score = s.score, total_reward = s.total_reward,
        updated_at = now()
    FROM json_to_recordset({}::text::json) AS s(
        entry int, episode_id uuid, number int, action json, reward float8, breakdown json,
        done bool, score float8, total_reward float8, completion text, prompt_tokens int,
        completion_tokens int, latency_ms float8, request_key text, request_digest text,
        changed json)
    WHERE e.id = s.episode_id AND e.step_count = s.number - 1
    RETURNING s.*
), stepped AS (
    INSERT INTO steps (episode_id, number, action, reward, breakdown, done, completion,
                       prompt_tokens, completion_tokens, latency_ms, request_key, request_digest)
    SELECT episode_id, number, action, reward, breakdown, done, completion,
           prompt_tokens, completion_tokens, latency_ms, request_key, request_digest
    FROM moved
), changed AS MATERIALIZED (
    SELECT episode_id, (pair ->> 0)::int + 1 AS position, c.*
    FROM moved, json_array_elements(moved.changed) AS pair,
         json_to_record(pair -> 1) AS c(
             status text, labels jsonb, response text, notes json, escalated bool, score float8)
), handled AS (
    UPDATE episode_tickets t
    SET status = c.status, labels = c.labels, response = c.response, notes = c.notes,
        escalated = c.escalated, score = c.score
    FROM changed c
    WHERE t.episode_id = c.episode_id AND t.position = c.position
)"""
# Each returns the entries that were applied. A reset is not if its request key is taken, and a step
# is not if its episode has moved on. Postgres sets up every part of a statement, even an empty one.
_WRITE_RESETS = f"WITH {_RESETS} SELECT ARRAY(SELECT entry FROM kept)"
_WRITE_STEPS = f"WITH {_STEPS.format('$1')} SELECT ARRAY(SELECT entry FROM moved)"
_WRITE_BOTH = f"""
WITH {_RESETS}, {_STEPS.format("$2")}
SELECT ARRAY(SELECT entry FROM kept UNION ALL SELECT entry FROM moved)
"""


class EpisodeWriter:
    def __init__(self, database: Database, max_queued: int) -> None:
        self._database = database
        # Two lanes: one group is gathered and sent while the other waits for its flush.
        self._batcher = Batcher(self._commit, limit=max_queued, lanes=2)

    def write(self, row: NewEpisode | NewStep, size: int = 0) -> asyncio.Future[bool]:
        """Resolves once the row is committed, or to False if another write came first."""
        return self._batcher.submit(row, size)

    async def finish(self) -> None:
        await self._batcher.finish()

    async def _commit(self, rows: list[NewEpisode | NewStep]) -> list[bool]:
        resets, steps = [], []
        for entry, row in enumerate(rows):
            row.entry = entry
            if isinstance(row, NewStep):
                steps.append(row)
            else:
                resets.append(row)
        # Replicas that lock episodes in one order can't deadlock.
        steps.sort(key=attrgetter("episode_id"))
        statement = _WRITE_BOTH if resets and steps else _WRITE_RESETS if resets else _WRITE_STEPS
        arguments = [to_json(some) for some in (resets, steps) if some]
        began = perf_counter()
        try:
            result = await self._database.write(statement, *arguments)
        except ForeignKeyViolationError as error:
            if error.constraint_name == "episodes_dataset_id_fkey":
                raise NotFound("The dataset has just been deleted.", field="dataset") from None
            raise
        telemetry.COMMIT_SECONDS.observe(perf_counter() - began)
        applied = set(result[0][0])
        started = sum([reset.entry in applied for reset in resets])
        telemetry.EPISODES.inc(started)
        telemetry.STEPS.inc(len(applied) - started)
        return [entry in applied for entry in range(len(rows))]
