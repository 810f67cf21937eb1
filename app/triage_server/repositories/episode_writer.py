"""Group commit: every reset and step that is waiting goes into one durable statement."""

import asyncio
from collections.abc import Sequence
from enum import Enum, auto
from functools import partial
from itertools import count
from operator import attrgetter
from time import perf_counter
from typing import Any

from asyncpg import DivisionByZeroError, ForeignKeyViolationError, UniqueViolationError
from msgspec import Raw, Struct
from msgspec.json import encode
from msgspec.structs import asdict

from triage_gym_sdk.data import Json
from triage_server.playing.moment import Tickets
from triage_server.playing.records import NewStep
from triage_server.repositories.batcher import Batcher
from triage_server.repositories.database import Database, to_json
from triage_server.repositories.datasets import just_deleted
from triage_server.runtime import telemetry


class Written(Enum):
    WHOLE = auto()
    OUTSIDE_ITS_RUN = auto()
    """A reset that named a run which is closed to it."""
    NOT = auto()
    """Another write came first."""


class NewEpisode(Struct, kw_only=True, omit_defaults=True, gc=False):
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
    options: Json | None = None
    tools: bool | None = None
    wording_id: int
    shown: Any
    run: str | None = None
    player: str | None = None
    """Who claims a place in an evaluation's run."""
    session: str | None = None
    alias: str | None = None
    request_key: str | None = None
    request_digest: str | None = None
    entry: int = -1


ADMITS = """coalesce((
    SELECT CASE WHEN players ISNULL THEN status <> 'finished'
                ELSE status = 'open' AND coalesce({player} = ANY(players), false) END
    FROM runs WHERE name = {run}), true)"""

# Child rows are only written beside their episode's own row, which is why they need no foreign
# key, whose check would cost more than the insert.
_RESETS = f"""
reset AS (
    SELECT r.*, run ISNULL OR {ADMITS.format(run="r.run", player="player")} AS admitted
    FROM json_to_recordset($1::text::json) AS r(
        entry bigint, id uuid, environment text, task text, seed bigint, dataset_id int, split text,
        profile text, reward_version int, prompt bool, ticket_ids json, episode_length int,
        options json, tools bool, wording_id int, shown json, run text, player text, session text,
        alias text, request_key text, request_digest text)
), started AS (
    INSERT INTO episodes (id, environment, task, seed, dataset_id, split, profile, reward_version,
                          prompt, episode_length, options, tools, wording_id, shown, session, alias,
                          request_key, request_digest, run, asked_run)
    SELECT id, environment, task, seed, dataset_id, split, profile, reward_version,
           prompt, episode_length, options, tools, wording_id, shown, session, alias,
           request_key, request_digest,
           CASE WHEN admitted THEN run END, CASE WHEN NOT admitted THEN run END
    FROM reset WHERE admitted OR player ISNULL
    ON CONFLICT (request_key) WHERE request_key NOTNULL DO NOTHING
    RETURNING id
), kept AS (
    SELECT * FROM reset WHERE (request_key ISNULL AND admitted) OR id IN (SELECT id FROM started)
), opened AS (
    INSERT INTO episode_tickets (episode_id, position, ticket_id)
    SELECT id, t.position, t.ticket_id
    FROM kept, json_array_elements_text(ticket_ids) WITH ORDINALITY AS t(ticket_id, position)
), named AS (
    INSERT INTO runs (name) SELECT DISTINCT run FROM kept WHERE run NOTNULL ORDER BY run
    ON CONFLICT DO NOTHING
), generated AS (
    INSERT INTO tickets AS t
        (dataset_id, id, split, tier, position, title, body, context, labels, answer, scene)
    SELECT DISTINCT ON (dataset_id, id) *
    FROM json_to_recordset($2::text::json) AS sent(
        dataset_id int, id text, split text, tier text, position int, title text, body text,
        context json, labels jsonb, answer json, scene text)
    WHERE dataset_id = ANY(ARRAY(SELECT DISTINCT dataset_id FROM kept))
    ORDER BY 1, 2
    -- This locks a stored ticket against a prune. It differs only if another generator stored
    -- it a moment ago, and then the null fails the write.
    ON CONFLICT (dataset_id, id) DO UPDATE SET body = NULL
    WHERE (t.title, t.body, t.context::text, t.labels, t.answer::text, t.scene)
        IS DISTINCT FROM (excluded.title, excluded.body, excluded.context::text, excluded.labels,
                          excluded.answer::text, excluded.scene)
), held AS (
    SELECT FROM unnest($3::int[], $4::text[]) AS referred(dataset_id, id), LATERAL (
        SELECT FROM tickets WHERE dataset_id = referred.dataset_id AND id = referred.id
        FOR KEY SHARE) locked_against_a_prune
)"""
_FAILS_UNLESS_HELD = "(SELECT 1 / (count(*) = cardinality($4))::int FROM held)"

_STEP_COLUMNS = """episode_id, number, action, reward, breakdown, done, outcome, shown, completion,
    reply, reading, prompt_tokens, completion_tokens, cached_tokens, latency_ms, request_key,
    request_digest"""
_STEP_TYPES = """episode_id uuid, number int, action json, reward float8, breakdown json, done bool,
    outcome json, shown json, completion text, reply json, reading text, prompt_tokens int,
    completion_tokens int, cached_tokens int, latency_ms float8, request_key text,
    request_digest text"""
_STEPS = f"""
moved AS (
    UPDATE episodes e
    SET step_count = s.number - (s.action ISNULL)::int, done = s.done, score = s.score,
        total_reward = s.total_reward, end_reason = s.outcome ->> 'end_reason', updated_at = now()
    FROM json_to_recordset($STEPS::text::json) AS s(
        entry bigint, score float8, total_reward float8, earlier json, {_STEP_TYPES})
    WHERE e.id = s.episode_id AND NOT e.done
      AND e.step_count = s.number - 1 - coalesce(json_array_length(s.earlier), 0)
    RETURNING s.*
), made AS (
    SELECT {_STEP_COLUMNS} FROM moved
    UNION ALL
    SELECT s.* FROM moved, json_to_recordset(earlier) AS s({_STEP_TYPES}) WHERE earlier NOTNULL
), stepped AS (
    INSERT INTO steps ({_STEP_COLUMNS}) SELECT * FROM made
), changed AS MATERIALIZED (
    SELECT DISTINCT ON (1, 2) episode_id, key::int + 1 AS position, value AS state
    FROM made, jsonb_each((made.outcome -> 'tickets')::jsonb)
    ORDER BY 1, 2, number DESC
), handled AS (
    UPDATE episode_tickets t
    SET status = coalesce(state ->> 'status', 'open'), labels = coalesce(state -> 'labels', '{{}}'),
        response = state ->> 'response', notes = coalesce((state -> 'notes')::json, '[]'),
        escalated = coalesce((state ->> 'escalated')::bool, false),
        score = (state ->> 'score')::float8
    FROM changed c
    WHERE t.episode_id = c.episode_id AND t.position = c.position
)"""

# Each returns the entries that were applied, and those of them that their run left out. A reset is
# not applied if its request key is taken, or it claims a place in a run that is closed to it.
# A step is not if its episode has moved on. Postgres sets up even an empty part of a statement.
_LEFT_OUT = "ARRAY(SELECT entry FROM kept WHERE NOT admitted)"
_WRITE_RESETS = f"""
WITH {_RESETS} SELECT ARRAY(SELECT entry FROM kept), {_LEFT_OUT}, {_FAILS_UNLESS_HELD}
"""
_WRITE_STEPS = f"""
WITH {_STEPS.replace("$STEPS", "$1")} SELECT ARRAY(SELECT entry FROM moved), ARRAY[]::bigint[]
"""
_WRITE_BOTH = f"""
WITH {_RESETS}, {_STEPS.replace("$STEPS", "$5")}
SELECT ARRAY(SELECT entry FROM kept UNION ALL SELECT entry FROM moved), {_LEFT_OUT},
       {_FAILS_UNLESS_HELD}
"""


class _Queued(Struct, gc=False):
    """A row as JSON. It is encoded as it is queued, while it is still in the processor's cache."""

    entry: int
    json: Raw
    episode_id: str
    steps: int = 0
    """0 for a reset."""
    generated: tuple[int, Tickets] | None = None
    """A reset's dataset and tickets, if they are a generator's."""


class EpisodeWriter:
    """Each write resolves once its row is committed, or is known not to be."""

    def __init__(self, database: Database, max_queued: int) -> None:
        self._database = database
        self._entries = count()
        # Two lanes: one group is gathered and sent while the other waits for its flush.
        self._batcher = Batcher(self._commit, limit=max_queued, lanes=2)

    def reset(self, row: NewEpisode, tickets: Tickets) -> asyncio.Future[Written]:
        row.entry = next(self._entries)
        generated = (row.dataset_id, tickets) if tickets.slots else None
        queued = _Queued(row.entry, Raw(encode(row)), row.id, generated=generated)
        return self._batcher.submit(queued, len(queued.json) + tickets.size)

    def step(self, row: NewStep, size: int) -> asyncio.Future[Written]:
        row.entry = next(self._entries)
        queued = _Queued(row.entry, Raw(encode(row)), row.episode_id, 1 + len(row.earlier or ()))
        return self._batcher.submit(queued, size)

    async def finish(self) -> None:
        await self._batcher.finish()

    async def _commit(self, rows: list[_Queued]) -> list[Written]:
        resets = [row for row in rows if not row.steps]
        steps = [row for row in rows if row.steps]
        # Replicas that lock episodes in one order can't deadlock.
        steps.sort(key=attrgetter("episode_id"))
        began = perf_counter()
        try:
            applied, left_out, *_ = await self._write(resets, steps)
        except ForeignKeyViolationError as error:
            if error.constraint_name == "episodes_dataset_id_fkey":
                raise just_deleted() from None
            raise
        telemetry.COMMIT_SECONDS.observe(perf_counter() - began)
        written = dict.fromkeys(applied, Written.WHOLE)
        written |= dict.fromkeys(left_out, Written.OUTSIDE_ITS_RUN)
        started = [row for row in resets if row.entry in written]
        for row in started:
            if row.generated:
                row.generated[1].is_stored = True
        telemetry.EPISODES.inc(len(started))
        telemetry.STEPS.inc(sum([row.steps for row in steps if row.entry in written]))
        return [written.get(row.entry) or Written.NOT for row in rows]

    async def _write(self, resets: list[_Queued], steps: list[_Queued]) -> Sequence[Any]:
        stepped = [to_json([row.json for row in steps])] if steps else []
        if not resets:
            return (await self._database.write(_WRITE_STEPS, *stepped))[0]
        statement = _WRITE_BOTH if steps else _WRITE_RESETS
        write = partial(self._database.write, statement, to_json([row.json for row in resets]))
        generated = {row.generated for row in resets if row.generated}
        try:
            return (await write(*_sent_and_referred_to(generated), *stepped))[0]
        except DivisionByZeroError:
            pass  # A prune has taken a ticket that was only referred to.
        except UniqueViolationError as error:
            if error.table_name != "tickets":
                raise
            # Two commits stored one new ticket at once, and met on its second key.
        for _, tickets in generated:
            tickets.is_stored = False
        return (await write(*_sent_and_referred_to(generated), *stepped))[0]


def _sent_and_referred_to(
    generated: set[tuple[int, Tickets]],
) -> tuple[str, list[int], list[str]]:
    """The new tickets as JSON, and the datasets and ids of the stored ones."""
    sent, datasets, ids = [], [], []
    for dataset_id, tickets in generated:
        for slot, item in zip(tickets.slots or (), tickets.items, strict=True):
            if tickets.is_stored:
                datasets.append(dataset_id)
                ids.append(item.id)
            else:
                sent.append(asdict(item) | asdict(slot) | {"dataset_id": dataset_id})
    return to_json(sent), datasets, ids
