"""Reads the training tickets that a policy is drafted from, and stores a version with a policy."""

from msgspec import Struct
from sqlalchemy import insert, literal, select, text

from triage_gym_sdk import Json
from triage_server.inputs.errors import Conflict
from triage_server.repositories.database import Database
from triage_server.repositories.datasets import just_deleted, lock_dataset_name
from triage_server.repositories.tables import DatasetRow, TicketRow

_SAMPLES = text("""
SELECT field, label, max(tickets) AS tickets,
       array_agg(left(CASE WHEN title IN ('', body) THEN body ELSE title || ': ' || body END, 600)
                 ORDER BY place) AS texts
FROM (SELECT id, l.key AS field, l.value AS label,
             count(*) OVER (PARTITION BY l.key, l.value) AS tickets,
             row_number() OVER (PARTITION BY l.key, l.value ORDER BY position, tier) AS place
      FROM tickets, jsonb_each_text(labels) l WHERE dataset_id = :id AND split = 'train') chosen
JOIN tickets t ON t.dataset_id = :id AND t.id = chosen.id
WHERE place <= :most GROUP BY 1, 2
""")
_SAME_IN_THE_COPY = ("environment", "name", "origin", "fingerprint", "labels", "sizes", "answers")


class Sample(Struct, frozen=True):
    field: str
    label: str
    tickets: int
    """How many the training split holds."""
    texts: list[str]


class PolicyRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def samples(self, dataset_id: int, most: int) -> list[Sample]:
        async with self._database.transaction(patient=True) as session:
            rows = await session.execute(_SAMPLES, {"id": dataset_id, "most": most})
            return [Sample(*row) for row in rows]

    async def add_version(self, source: DatasetRow, policy: str, details: Json) -> tuple[int, bool]:
        """The newest version, and whether it is new. The fingerprint is of the tickets alone."""
        async with self._database.transaction(patient=True) as session:
            await lock_dataset_name(session, source.environment, source.name)
            named = select(DatasetRow).filter_by(environment=source.environment, name=source.name)
            newest = await session.scalar(named.order_by(DatasetRow.version.desc()).limit(1))
            current = await session.get(DatasetRow, source.id)
            if newest is None or current is None:
                raise just_deleted()
            if current.audience == "admin":
                raise Conflict(
                    f"Version {source.version} is from before the dataset was redacted, so it "
                    "can't become the newest.",
                    field="version",
                )
            if (newest.fingerprint, newest.policy) == (source.fingerprint, policy):
                return newest.version, False
            row = DatasetRow(
                **{name: getattr(source, name) for name in _SAME_IN_THE_COPY},
                version=newest.version + 1,
                policy=policy,
                recipe=newest.recipe,
                audience=current.audience,
                details=(source.details or {}) | details,
            )
            session.add(row)
            await session.flush()
            columns = [each for each in TicketRow.__table__.columns if each.name != "dataset_id"]
            copies = select(literal(row.id), *columns).where(TicketRow.dataset_id == source.id)
            names = ["dataset_id", *(each.name for each in columns)]
            await session.execute(insert(TicketRow).from_select(names, copies))
            return row.version, True
