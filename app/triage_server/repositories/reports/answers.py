"""Each ticket's last answer in a run, beside its truth and what it can be sliced by."""

from msgspec import Struct
from sqlalchemy import text

from triage_gym_sdk import Json
from triage_server.inputs.limits import MAX_TICKETS_LEARNT
from triage_server.repositories.datasets import just_deleted
from triage_server.repositories.reports.reader import ReportReader
from triage_server.repositories.reports.runs import CLUSTER, NEWEST, TICKET_SCORES

_ANSWERS = text(f"""
SELECT et.ticket_id, et.labels AS given, t.labels AS truth,
       analytics.confidence(s.action) AS confidence, analytics.handed_over(s.action) AS handed_over,
       substring(t.context ->> 'submitted_at' FROM '^[0-9]{{4}}-[0-9]{{2}}') AS month,
       coalesce(t.answer -> 'kept', '{{}}') AS kept, et.score, t.text_key, {CLUSTER} AS cluster
FROM {NEWEST} CROSS JOIN {TICKET_SCORES}
CROSS JOIN LATERAL (SELECT labels, context, answer, text_key FROM tickets
                    WHERE dataset_id = :dataset_id AND id = et.ticket_id OFFSET 0) t
LEFT JOIN LATERAL (SELECT action FROM steps
                   WHERE episode_id = e.id AND breakdown ->> 'ticket_id' = et.ticket_id
                   ORDER BY number DESC LIMIT 1) s ON true
""")
# The tickets that the `majority` agent learns from. Of generated ones, only the played are stored.
_MAJORITY = text(f"""
SELECT DISTINCT ON (l.key) l.key AS field, l.value AS label
FROM (SELECT labels FROM tickets
      WHERE dataset_id = :id AND split = 'train'
        AND (SELECT origin FROM datasets WHERE id = :id) <> 'generated'
      ORDER BY tier, position LIMIT {MAX_TICKETS_LEARNT}) learnt, jsonb_each_text(labels) l
GROUP BY 1, 2 ORDER BY l.key, count(*) DESC, l.value COLLATE "C"
""")
_ON_VALIDATION = text("""
SELECT name AS run, plan FROM runs
WHERE agent = :agent AND status = 'finished' AND plan ->> 'split' = 'validation'
  AND plan ->> 'dataset' = :dataset
ORDER BY name = :preferred DESC, created_at DESC LIMIT 200
""")
_DATASET = text("""
SELECT name, version, labels, sizes, recipe, details -> 'sources' NOTNULL AS is_an_export,
       details -> 'quality' -> 'findings' AS findings
FROM datasets WHERE id = :id
""")
_PROMISE = text("SELECT promise ->> 'sentence' AS sentence FROM kept_agents WHERE run = :run")
_TEXTS = text("""
SELECT id, left(CASE WHEN title IN ('', body) THEN body ELSE title || ': ' || body END, 400) AS text
FROM tickets WHERE dataset_id = :dataset_id AND id = ANY(:ids)
""")


class Answer(Struct, frozen=True, gc=False):
    ticket_id: str
    given: dict[str, str]
    truth: dict[str, str]
    confidence: float | None = None
    handed_over: bool = False
    month: str | None = None
    kept: dict[str, str] = {}
    score: float = 0.0
    text_key: int | None = None
    cluster: str | None = None

    @property
    def text(self) -> str:
        """The same for tickets that repeat one another."""
        return self.ticket_id if self.text_key is None else str(self.text_key)


class AnswerRepository:
    def __init__(self, reader: ReportReader) -> None:
        self._reader = reader

    async def answers(self, task: Json) -> list[Answer]:
        """`task` is as `RunReportRepository` takes it."""
        return [Answer(**row) for row in await self._reader.rows(_ANSWERS, task)]

    async def majority(self, dataset_id: int) -> dict[str, str]:
        rows = await self._reader.rows(_MAJORITY, {"id": dataset_id})
        return {row["field"]: row["label"] for row in rows}

    async def dataset(self, dataset_id: int) -> Json:
        if not (rows := await self._reader.rows(_DATASET, {"id": dataset_id})):
            raise just_deleted()
        return rows[0]

    async def promise(self, run: str) -> str | None:
        rows = await self._reader.rows(_PROMISE, {"run": run})
        return rows[0]["sentence"] if rows else None

    async def runs_on_validation(self, agent: str, dataset: str, preferred: str) -> list[Json]:
        values = {"agent": agent, "dataset": dataset, "preferred": preferred}
        return await self._reader.rows(_ON_VALIDATION, values, by_index=False)

    async def texts(self, dataset_id: int, ids: list[str]) -> dict[str, str]:
        rows = await self._reader.rows(_TEXTS, {"dataset_id": dataset_id, "ids": ids})
        return {row["id"]: row["text"] for row in rows}
