"""Lists runs, and sums up the episodes of one.

A fork repeats its parent's steps, so it is counted apart and enters no score.
"""

from datetime import datetime

from sqlalchemy import text

from triage_gym_sdk.data import Json
from triage_server.repositories.reports.reader import ReportReader
from triage_server.repositories.reports.words import word_patterns

# With `run = :run`, Postgres may walk every run's episodes by id to find the newest of this one.
OF_RUN = "run BETWEEN :run AND :run"

# A run need not have a row of its own. `named` hops through the index from one name to the next.
_NAMES = """
WITH RECURSIVE named(run) AS (
    SELECT min(run) FROM episodes WHERE run NOTNULL
    UNION ALL
    SELECT (SELECT min(run) FROM episodes WHERE run > named.run) FROM named WHERE run NOTNULL
)
SELECT run FROM named WHERE run NOTNULL UNION SELECT name FROM runs
"""
_DESCRIBED = """
SELECT n.run, r.agent, r.plan, coalesce(r.status, 'open') AS status, r.error, r.refused,
       coalesce(r.pruned, 0) AS pruned,
       coalesce(r.created_at, (SELECT created_at FROM episodes WHERE run BETWEEN n.run AND n.run
                               ORDER BY run, id LIMIT 1)) AS created_at
FROM ({names}) n LEFT JOIN runs r ON r.name = n.run
"""
_PAGE = text(f"""
SELECT * FROM ({_DESCRIBED.format(names=_NAMES)}) described
WHERE concat_ws(' ', run, agent) ~* ALL(:words)
  AND (CAST(:created_at AS timestamptz) ISNULL OR (created_at, run) < (:created_at, :after))
ORDER BY created_at DESC, run DESC LIMIT :limit
""")
_ONE = text(_DESCRIBED.format(names="SELECT CAST(:run AS text) AS run"))

_COUNTS = """
count(*) FILTER (WHERE forked_from ISNULL) AS episodes, count(forked_from) AS forks,
count(*) FILTER (WHERE done AND forked_from ISNULL) AS finished,
avg(score) FILTER (WHERE done AND forked_from ISNULL) AS mean_score, max(updated_at) AS updated_at
"""
_TOTALS = text(f"""
SELECT wanted.run, d.environment, d.name AS dataset, totals.*
FROM unnest(CAST(:runs AS text[])) AS wanted(run),
     LATERAL (SELECT dataset_id, {_COUNTS} FROM episodes WHERE run = wanted.run
              GROUP BY dataset_id) totals
     JOIN datasets d ON d.id = totals.dataset_id
ORDER BY d.environment, d.name
""")
_TASKS = text(f"""
SELECT d.environment, d.name AS dataset, d.version AS dataset_version, d.fingerprint, totals.*
FROM (SELECT task, dataset_id, split, profile, reward_version, {_COUNTS},
             sum(step_count) FILTER (WHERE done AND forked_from ISNULL) AS steps,
             string_agg(DISTINCT options ->> 'judge', ', ')
                 FILTER (WHERE profile = 'judged') AS judge,
             array_agg(DISTINCT options::text)
                 FILTER (WHERE done AND forked_from ISNULL AND options NOTNULL) AS options,
             array_agg(DISTINCT episode_length)
                 FILTER (WHERE done AND forked_from ISNULL AND episode_length NOTNULL) AS lengths
      FROM episodes WHERE run = :run
      GROUP BY task, dataset_id, split, profile, reward_version) totals
JOIN datasets d ON d.id = totals.dataset_id
""")

_FINISHED = f"""
SELECT id, score, seed FROM episodes
WHERE {OF_RUN} AND done AND forked_from ISNULL AND dataset_id = :dataset_id AND task = :task
  AND split = :split AND profile = :profile AND reward_version = :reward_version
"""
NEWEST = f"({_FINISHED} ORDER BY run DESC, id DESC LIMIT :counted) e"

TICKET_LIST = (
    "ARRAY(SELECT ticket_id FROM episode_tickets WHERE episode_id = e.id ORDER BY position)"
)
# The only ticket of an episode has the episode's score, which counts every try at it.
TICKET_SCORES = """
LATERAL (SELECT ticket_id, labels,
                CASE WHEN count(*) OVER () = 1 THEN e.score ELSE coalesce(score, 0) END AS score
         FROM episode_tickets WHERE episode_id = e.id) et
"""

FIRST_TICKET = "(SELECT ticket_id FROM episode_tickets WHERE episode_id = e.id AND position = 1)"
SUCCESS = """(SELECT (outcome ->> 'success')::bool::int::float8 FROM steps
              WHERE episode_id = e.id ORDER BY number DESC LIMIT 1)"""

PROBLEM = "t.answer ->> 'problem'"
TEXT = "coalesce(t.text_key::text, t.id)"
# An agent that is right on one ticket of a generated problem, or of a repeated text, is so on all.
CLUSTER = f"coalesce({PROBLEM}, t.text_key::text)"

# Episodes on the same tickets are one cluster, whatever their seeds.
_SCORE = text(f"""
SELECT count(*) AS clusters, avg(score) AS score, stddev_samp(score) AS deviation,
       avg(passed) AS pass_rate, min(first_id) AS first_id
FROM (SELECT avg(score) AS score, avg((score >= :pass_score)::int::float8) AS passed,
             min(id::text COLLATE "C") AS first_id
      FROM {NEWEST} GROUP BY {TICKET_LIST}) clusters
""")
_COARSER = text(f"""
SELECT analytics.clustered_margin(array_agg(score), array_agg({CLUSTER})) AS margin,
       nullif(count(DISTINCT {PROBLEM}), 0) AS problems, count(DISTINCT {TEXT}) AS texts,
       count(*) - count(DISTINCT {TEXT}) AS repeated_texts
FROM (SELECT et.ticket_id, avg(et.score) AS score FROM {NEWEST}, {TICKET_SCORES} GROUP BY 1) played,
     LATERAL (SELECT id, answer, text_key FROM tickets
              WHERE dataset_id = :dataset_id AND id = played.ticket_id OFFSET 0) t
""")
# Slicing an array is quicker than numbering each row.
_CURVE = f"""
SELECT first, block.*, ids[first] AS first_id
FROM (SELECT array_agg(id) AS ids, array_agg(score) AS scores, array_agg(cluster) AS clusters
      FROM (SELECT id, score, {{cluster}}::text AS cluster
            FROM ({_FINISHED} ORDER BY run, id) e) in_order) played,
     generate_series(1, cardinality(ids), :block) AS first,
     LATERAL (SELECT count(*) AS episodes, avg(score) AS score, stddev_samp(score) AS deviation,
                     analytics.clustered_margin(scores[first : first + :block - 1],
                                                clusters[first : first + :block - 1]) AS margin
              FROM unnest(scores[first : first + :block - 1]) AS score) block
ORDER BY first
"""
_CURVE_BY_TICKETS = text(_CURVE.format(cluster=TICKET_LIST))
_CURVE_BY_SEED = text(_CURVE.format(cluster="seed"))
_CONFUSIONS = text(f"""
SELECT truth.key AS field, truth.value AS truth, given.labels ->> truth.key AS answer,
       sum(given.tickets)::bigint AS tickets
FROM (SELECT et.ticket_id, et.labels, count(*) AS tickets
      FROM {NEWEST},
           LATERAL (SELECT * FROM episode_tickets WHERE episode_id = e.id OFFSET 0) et
      GROUP BY 1, 2) given,
     jsonb_each_text((SELECT labels FROM tickets
                      WHERE dataset_id = :dataset_id AND id = given.ticket_id)) truth
GROUP BY 1, 2, 3 ORDER BY 1, 4 DESC, 2, 3
""")
STEPS = f"{NEWEST}, LATERAL (SELECT * FROM steps WHERE episode_id = e.id OFFSET 0) s"
# Few steps differ in what they were paid, so each distinct breakdown is taken apart once.
_CREDIT = text(f"""
SELECT part.kind, part.name, sum(part.amount * paid.steps) AS total,
       sum(paid.steps)::bigint AS steps,
       coalesce(sum(paid.steps) FILTER (WHERE part.amount <= 0), 0)::bigint AS unpaid_steps
FROM (SELECT s.breakdown ->> 'components' AS components, s.breakdown ->> 'penalties' AS penalties,
             count(*) AS steps
      FROM {STEPS} GROUP BY 1, 2) paid,
     LATERAL (SELECT 'component' AS kind, key AS name, value::float8 AS amount
              FROM json_each_text(components::json)
              UNION ALL
              SELECT 'penalty', key, -value::float8 FROM json_each_text(penalties::json)) part
GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2
""")
_USAGE = text(f"""
SELECT sum(prompt_tokens) AS prompt_tokens, sum(completion_tokens) AS completion_tokens,
       sum(cached_tokens) AS cached_tokens, avg(latency_ms) AS mean_latency_ms
FROM {STEPS}
""")
_WORST = text(f"""
SELECT worst.*, t.title, left(t.body, 200) AS excerpt
FROM (SELECT et.ticket_id, avg(et.score) AS score, count(*) AS plays
      FROM {NEWEST}, {TICKET_SCORES}
      GROUP BY 1 HAVING avg(et.score) < :pass_score ORDER BY 2, 3 DESC, 1 LIMIT :limit) worst
JOIN tickets t ON t.dataset_id = :dataset_id AND t.id = worst.ticket_id
ORDER BY score, plays DESC, ticket_id
""")


class RunReportRepository:
    """A `task` is a row of `tasks`, with its `run`, and how many of its newest are `counted`."""

    def __init__(self, reader: ReportReader) -> None:
        self._reader = reader

    async def page(self, search: str, after: tuple[datetime, str] | None, limit: int) -> list[Json]:
        created_at, name = after or (None, "")
        values = {"created_at": created_at, "after": name, "limit": limit}
        return await self._reader.rows(_PAGE, values | {"words": word_patterns(search)})

    async def described(self, run: str) -> Json | None:
        (row,) = await self._reader.rows(_ONE, {"run": run})
        return row if row["created_at"] else None

    async def totals(self, runs: list[str]) -> list[Json]:
        """A row for each run and dataset version."""
        return await self._reader.rows(_TOTALS, {"runs": runs})

    async def tasks(self, run: str) -> list[Json]:
        """A row for each task, dataset version, split and reward version."""
        return await self._reader.rows(_TASKS, {"run": run})

    async def score(self, task: Json, pass_score: float) -> Json:
        return (await self._reader.rows(_SCORE, task | {"pass_score": pass_score}))[0]

    async def curve(self, task: Json, block: int) -> list[Json]:
        """A GRPO group is one cluster. In a long run its seed finds it, which costs no look-up."""
        query = _CURVE_BY_SEED if task["counted"] < task["finished"] else _CURVE_BY_TICKETS
        return await self._reader.rows(query, task | {"block": block})

    async def coarser(self, task: Json) -> Json:
        """The margin if the tickets of one problem, or of one text, are one cluster."""
        return (await self._reader.rows(_COARSER, task))[0]

    async def confusions(self, task: Json) -> list[Json]:
        return await self._reader.rows(_CONFUSIONS, task)

    async def credit(self, task: Json) -> list[Json]:
        return await self._reader.rows(_CREDIT, task)

    async def usage(self, task: Json) -> Json:
        return (await self._reader.rows(_USAGE, task))[0]

    async def worst_tickets(self, task: Json, pass_score: float, limit: int) -> list[Json]:
        return await self._reader.rows(_WORST, task | {"pass_score": pass_score, "limit": limit})
