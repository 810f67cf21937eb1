"""Sums up what a run's episodes did with tools, and how its model's replies were read."""

from sqlalchemy import text

from triage_gym_sdk import Json
from triage_server.repositories.reports.reader import ReportReader
from triage_server.repositories.reports.runs import FIRST_TICKET, NEWEST, STEPS, SUCCESS

_HAS_TRACES = text(f"""
SELECT outcome -> 'trace' NOTNULL AS found FROM (SELECT * FROM {STEPS} LIMIT 1) first
""")

_BY_DIFFICULTY = text(f"""
SELECT difficulty, count(*) AS episodes, avg(score) AS score,
       analytics.clustered_margin(array_agg(score), array_agg(seed::text)) AS margin,
       avg({SUCCESS}) AS success
FROM {NEWEST}, LATERAL (SELECT options -> 'difficulty' #>> '{{}}' AS difficulty
                        FROM episodes WHERE id = e.id) chosen
WHERE difficulty NOTNULL GROUP BY 1 ORDER BY length(difficulty), 1
""")

_BY_FAULT = text(f"""
SELECT fault, count(*) AS tickets, avg(f.score) AS score
FROM {NEWEST}, LATERAL (SELECT * FROM analytics.faults WHERE episode_id = e.id OFFSET 0) f
GROUP BY 1 ORDER BY 3, 2 DESC, 1
""")

_BY_CHECK = text(f"""
SELECT kind, name, count(*) AS checked, count(*) FILTER (WHERE NOT passed) AS failed,
       min(e.id::text) FILTER (WHERE NOT passed) AS episode_id
FROM {NEWEST}, LATERAL (SELECT * FROM analytics.checks WHERE episode_id = e.id OFFSET 0) c
GROUP BY 1, 2 ORDER BY 4 DESC, 1, 2
""")

_BY_OUTCOME = text(f"""
SELECT difficulty, outcome, count(*) AS times, count(ticket_id) AS tickets
FROM {NEWEST}, LATERAL (SELECT * FROM analytics.outcomes WHERE episode_id = e.id OFFSET 0) o
GROUP BY 1, 2 ORDER BY 1, 2
""")

_BY_TWIST = text(f"""
SELECT twist AS name, count(*) AS planted, count(*) FILTER (WHERE caught) AS caught,
       min(e.id::text) FILTER (WHERE NOT caught) AS episode_id
FROM {NEWEST}, LATERAL (SELECT * FROM analytics.twists WHERE episode_id = e.id OFFSET 0) t
GROUP BY 1 ORDER BY avg(caught::int), 2 DESC, 1
""")

_SCORES = text(f"SELECT {FIRST_TICKET} AS ticket_id, score FROM {NEWEST}")

_BY_TOOL = text(f"""
SELECT tool, count(*) AS calls, count(error) AS failed
FROM {STEPS}, json_to_record(s.outcome -> 'trace') AS trace(tool text, error text)
WHERE s.action NOTNULL
GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1
""")

# Of unfinished episodes too: a reply may be why one is unfinished.
_REPLIES = text("""
SELECT count(*) FILTER (WHERE NOT coalesce((reply ->> 'is_further_call')::bool, false)) AS replies,
       count(*) FILTER (WHERE reading = 'cut_off') AS cut_off,
       count(*) FILTER (WHERE coalesce(reading, outcome ->> 'reading') = 'unparsed') AS unparsed,
       count(*) FILTER (WHERE reading = 'repaired') AS repaired,
       count(*) FILTER (WHERE reading = 'refused') AS refused
FROM (SELECT id FROM episodes WHERE run BETWEEN :run AND :run AND forked_from ISNULL
      ORDER BY run DESC, id DESC LIMIT :newest) e,
     LATERAL (SELECT * FROM steps WHERE episode_id = e.id OFFSET 0) s
WHERE completion NOTNULL OR reply NOTNULL
""")


class ToolUseRepository:
    def __init__(self, reader: ReportReader) -> None:
        self._reader = reader

    async def _has_traces(self, task: Json) -> bool:
        return any(row["found"] for row in await self._reader.rows(_HAS_TRACES, task))

    async def outcomes(self, task: Json) -> list[Json]:
        return await self._reader.rows(_BY_OUTCOME, task) if await self._has_traces(task) else []

    async def episode_scores(self, task: Json) -> list[Json]:
        """Each episode goes by its first ticket."""
        return await self._reader.rows(_SCORES, task)

    async def twists(self, task: Json) -> list[Json]:
        return await self._reader.rows(_BY_TWIST, task)

    async def failed_checks(self, task: Json) -> list[Json]:
        checks = await self._reader.rows(_BY_CHECK, task) if await self._has_traces(task) else []
        return [check for check in checks if check["failed"]]

    async def breakdown(self, task: Json) -> Json | None:
        """None for a task whose steps leave no trace."""
        if not await self._has_traces(task):
            return None
        queries = {
            "difficulties": _BY_DIFFICULTY,
            "faults": _BY_FAULT,
            "checks": _BY_CHECK,
            "tools": _BY_TOOL,
        }
        return {name: await self._reader.rows(query, task) for name, query in queries.items()}

    async def replies(self, run: str, newest: int | None) -> Json:
        return (await self._reader.rows(_REPLIES, {"run": run, "newest": newest}))[0]
