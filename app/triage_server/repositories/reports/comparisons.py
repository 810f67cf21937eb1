"""Pairs the tickets that two runs share."""

from sqlalchemy import text

from triage_gym_sdk.data import Json
from triage_server.repositories.reports.reader import ReportReader
from triage_server.repositories.reports.runs import (
    CLUSTER,
    FIRST_TICKET,
    SUCCESS,
    TEXT,
    TICKET_SCORES,
)

# A world's episode is paired whole, by its first ticket: its tickets' own scores leave out harm.
_UNITS = f"""
LATERAL (SELECT ticket_id, et.score FROM {TICKET_SCORES} WHERE e.environment <> ALL(:worlds)
         UNION ALL
         SELECT {FIRST_TICKET}, CASE WHEN :by_success THEN {SUCCESS} ELSE e.score END
         WHERE e.environment = ANY(:worlds)) et
"""

# Scores are kept to six places, so a smaller difference is float noise.
_PAIRED = text(f"""
WITH pairs AS MATERIALIZED (
    SELECT *, round((b - a)::numeric, 6)::float8 AS difference
    FROM (SELECT d.environment, e.task, d.name AS dataset, et.ticket_id, max(d.id) AS dataset_id,
                 avg(et.score) FILTER (WHERE e.run = :a) AS a,
                 avg(et.score) FILTER (WHERE e.run = :b) AS b
          FROM episodes e JOIN datasets d ON d.id = e.dataset_id, {_UNITS}
          WHERE e.run IN (:a, :b) AND e.done AND e.forked_from ISNULL
          GROUP BY 1, 2, 3, 4) scores
    LEFT JOIN LATERAL (
        SELECT scores.environment || ' ' || {CLUSTER} AS problem, {TEXT} AS text FROM tickets t
        WHERE t.dataset_id = scores.dataset_id AND t.id = scores.ticket_id OFFSET 0) alike ON true
), tasks AS (
    SELECT environment, task, dataset, count(difference) AS tickets,
           count(*) FILTER (WHERE b ISNULL) AS only_a, count(*) FILTER (WHERE a ISNULL) AS only_b,
           avg(a) FILTER (WHERE b NOTNULL) AS a, avg(b) FILTER (WHERE a NOTNULL) AS b,
           avg(difference) AS difference, stddev_samp(difference) AS deviation,
           analytics.clustered_margin(array_agg(difference), array_agg(problem)) AS by_problem,
           count(DISTINCT text) FILTER (WHERE difference NOTNULL) AS texts,
           count(*) FILTER (WHERE difference > 0) AS better,
           count(*) FILTER (WHERE difference < 0) AS worse
    FROM pairs GROUP BY 1, 2, 3
), overall AS (
    SELECT count(*) AS tickets, avg(a) AS a, avg(b) AS b, avg(difference) AS difference,
           stddev_samp(difference) AS deviation, count(*) FILTER (WHERE difference > 0) AS better,
           count(*) FILTER (WHERE difference < 0) AS worse,
           analytics.clustered_margin(array_agg(difference), array_agg(problem)) AS by_problem,
           count(DISTINCT text) AS texts
    FROM (SELECT avg(a) AS a, avg(b) AS b, round(avg(difference)::numeric, 6)::float8 AS difference,
                 min(problem) AS problem, min(text) AS text
          FROM pairs WHERE difference NOTNULL GROUP BY environment, dataset, ticket_id) tickets
), changed AS (
    SELECT environment, task, dataset, ticket_id, title, left(body, 200) AS excerpt,
           a, b, difference
    FROM ((SELECT * FROM pairs WHERE difference > 0
           ORDER BY difference DESC, ticket_id, task LIMIT :limit)
          UNION ALL
          (SELECT * FROM pairs WHERE difference < 0
           ORDER BY difference, ticket_id, task LIMIT :limit)) most
    LEFT JOIN tickets t ON t.dataset_id = most.dataset_id AND t.id = most.ticket_id
)
SELECT (SELECT coalesce(json_agg(tasks), '[]') FROM tasks) AS tasks,
       (SELECT to_json(overall) FROM overall) AS overall,
       (SELECT coalesce(json_agg(changed ORDER BY abs(difference) DESC, ticket_id, task), '[]')
        FROM changed) AS changed
""")


class ComparisonRepository:
    def __init__(self, reader: ReportReader) -> None:
        self._reader = reader

    async def paired(
        self, a: str, b: str, limit: int, worlds: list[str], *, by_success: bool
    ) -> Json:
        """The difference by task and overall, and the `limit` tickets that moved most each way."""
        values = {"a": a, "b": b, "limit": limit, "worlds": worlds, "by_success": by_success}
        return (await self._reader.rows(_PAIRED, values))[0]
