"""An import's tickets in temporary tables, where they are split, named and numbered.

All of it is one transaction, so a failure or a dry run leaves nothing behind.
"""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

from triage_gym_sdk.data import SPLITS, Json, LabelSet
from triage_gym_sdk.help_desk import CATEGORY, HOURS, PRIORITY, RESOLUTION, SIMILAR, TEAM
from triage_server.repositories.appending import replace_those_that_come_again
from triage_server.repositories.database import Database
from triage_server.repositories.datasets import lock_dataset_name, set_audience
from triage_server.repositories.quality import write_for_checks
from triage_server.repositories.similar_tickets import SIMILAR_OF_STAGED, find_similar
from triage_server.repositories.splits import Splits
from triage_server.repositories.staged_ticket import StagedTicket
from triage_server.repositories.tables import DatasetRow

_LABELS = (PRIORITY, CATEGORY, TEAM)
_ANSWERS = (RESOLUTION, SIMILAR, HOURS)
_COLUMNS = ", ".join(name for name in StagedTicket._fields if name != "raw_key")
_BATCH = 10_000

Rewrite = Callable[[list[StagedTicket]], Awaitable[list[StagedTicket]]]

_CREATE = """
SET LOCAL work_mem = '32MB';
SET LOCAL statement_timeout = 0;
SET LOCAL idle_in_transaction_session_timeout = 0;
CREATE TEMP TABLE staged (
    n int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, text_key bigint, split text COLLATE "C",
    title text, body text, user_name text, user_department text, submitted_at text COLLATE "C",
    priority text, category text, assigned_team text, answer jsonb, raw_key bigint,
    was text
) ON COMMIT DROP;
"""


def _renamed(answer: str, old: str, new: str) -> str:
    return (
        f"CASE WHEN {answer} ? '{old}' THEN ({answer} - '{old}') "
        f"|| jsonb_build_object('{new}', {answer} -> '{old}') ELSE {answer} END"
    )


# Hours are graded by their range. It is set aside, as a later split may make it worth grading.
_RANGE, _RANGE_ASIDE = "hours_range", "ungraded_hours_range"
# The labels that a ticket had before they were merged, which may since have become common.
_MERGED = "merged"
_CARRIED = f"""
SELECT text_key, split, title, body, context ->> 'user_name', context ->> 'user_department',
       context ->> 'submitted_at', labels ->> 'priority',
       coalesce(answer -> '{_MERGED}' ->> 'category', labels ->> 'category'),
       coalesce(answer -> '{_MERGED}' ->> 'assigned_team', labels ->> 'assigned_team'),
       ({_renamed("answer::jsonb", _RANGE_ASIDE, _RANGE)}
        - 'similar_ticket_ids' - '{_MERGED}')::{{}}, text_key
FROM tickets WHERE dataset_id = $1 AND split <> ALL($2)
"""
_WITHHOLD = """
UPDATE datasets SET audience = 'admin'
WHERE (environment, name) = ($1, $2) AND fingerprint <> $3 AND EXISTS (
    SELECT FROM json_each(details -> 'sources') WHERE (value ->> 'redacted')::bool IS NOT true)
"""
_LABEL_COUNTS = """
SELECT priority, category, assigned_team, count(*) FROM staged
GROUP BY GROUPING SETS (priority, category, assigned_team)
"""
# The narrow columns, which are all that the sorts need. `held` is what a ticket is graded on.
_OUTLINE = f"""
CREATE TEMP TABLE outline ON COMMIT DROP AS
SELECT n, text_key, split, priority, category, assigned_team,
       (answer ->> 'source_id') COLLATE "C" AS source_id, answer ? 'resolution' AS is_resolved,
       (answer -> '{_RANGE}' ->> 0)::int AS low, (answer -> '{_RANGE}' ->> 1)::int AS high,
       ('x' || encode(substr(sha256(convert_to(ROW({_COLUMNS})::text, 'UTF8')), 1, 8), 'hex'))
           ::bit(64)::bigint AS checksum,
       array_remove(ARRAY[
           CASE WHEN priority NOTNULL THEN '{PRIORITY}' END,
           CASE WHEN category NOTNULL THEN '{CATEGORY}' END,
           CASE WHEN assigned_team NOTNULL THEN '{TEAM}' END,
           CASE WHEN answer ? 'resolution' THEN '{RESOLUTION}' END,
           CASE WHEN answer ? 'hours' THEN '{HOURS}' END], NULL) AS held
FROM staged;
ANALYZE outline (n, text_key, split), staged (n, text_key);
"""
_TOTALS = "SELECT split, count(*), count(source_id), sum(checksum) FROM outline GROUP BY split"
_HOURS_RANGES = "SELECT low, high, count(*) FROM outline WHERE low NOTNULL GROUP BY 1, 2"
_SHARED_WITH_TRAIN = """
SELECT count(*) FROM outline
WHERE split <> 'train' AND text_key IN (SELECT text_key FROM outline WHERE split = 'train')
"""
_HAS_REPEATED_IDS = "SELECT count(source_id) > count(DISTINCT lower(source_id)) FROM outline"
_NEIGHBOURS = f"""
SELECT {", ".join(f"count(*) FILTER (WHERE {field}), count({field})" for field in _LABELS)}
FROM (SELECT {", ".join(f"{field} = lag({field}) OVER ids AS {field}" for field in _LABELS)}
      FROM outline WHERE source_id NOTNULL
      WINDOW ids AS (ORDER BY length(source_id), source_id)) pairs
"""
# A new id, like a position, follows from the text alone: never from a label or the file's order.
_NAME = """
CREATE TEMP TABLE named ON COMMIT DROP AS
SELECT n, text_key, split, copy, array_remove(held, $1::text) AS held, is_resolved,
       coalesce({own_id}, 'T-' || lpad(to_hex(text_key), 16, '0')
                          || CASE WHEN copy > 1 THEN '-' || copy ELSE '' END) AS id
FROM (SELECT *, row_number() OVER (PARTITION BY text_key ORDER BY split DESC, checksum) AS copy
      FROM outline) copies
"""
_NAMED_TICKETS = """
SELECT staged.text_key, id, title, body, staged.split, priority, category, assigned_team
FROM staged JOIN named USING (n)
"""
_PLACE = f"""
CREATE TEMP TABLE placed ON COMMIT DROP AS
WITH graded AS (
    SELECT n, id, split, text_key, copy, entries,
           CASE WHEN entries <> '{{}}' THEN held || '{SIMILAR}'::text ELSE held END AS held
    FROM named LEFT JOIN found USING (n)),
every_field AS (
    SELECT count(DISTINCT field) AS total
    FROM (SELECT DISTINCT held FROM graded) kinds, unnest(held) field),
tiered AS (
    SELECT *, CASE WHEN cardinality(held) = (SELECT total FROM every_field) THEN ''
                   ELSE array_to_string(held, '+') END COLLATE "C" AS tier
    FROM graded)
SELECT n, id, split, tier, held, entries,
       row_number() OVER (PARTITION BY split, tier ORDER BY text_key, copy) - 1 AS position
FROM tiered ORDER BY n;
CREATE INDEX ON placed (n);
ANALYZE placed (n);
"""
_SIZES = "SELECT split, tier, held, count(*) FROM placed GROUP BY 1, 2, 3 ORDER BY 1, 2"
_STORE = f"""
INSERT INTO tickets (dataset_id, id, split, tier, position, text_key, title, body, context,
                     labels, answer)
SELECT $1, placed.id, placed.split, tier, position, text_key, title, body,
       json_build_object('user_name', user_name, 'user_department', user_department,
                         'submitted_at', submitted_at, 'similar_tickets', coalesce(shown, '[]')),
       jsonb_strip_nulls(jsonb_build_object('priority', priority, 'category', category,
                                            'assigned_team', assigned_team)),
       (CASE WHEN $4 THEN answer ELSE {_renamed("answer", _RANGE, _RANGE_ASIDE)} END
        || CASE WHEN shown ISNULL THEN '{{}}'
                ELSE jsonb_build_object('similar_ticket_ids', related) END)::json
FROM staged JOIN placed USING (n), LATERAL ({SIMILAR_OF_STAGED}) past_tickets
WHERE staged.n > $2 AND staged.n <= $3 AND placed.n > $2 AND placed.n <= $3
"""


class Summary(Struct, frozen=True, kw_only=True):
    splits: dict[str, int]
    checksum: str
    """Of the tickets, whatever their order and whichever file they came from."""
    with_ids: int
    shared_with_train: int


class Staging:
    """Its methods are the steps of an import, in order."""

    def __init__(
        self, session: AsyncSession, driver: Any, draft: DatasetRow, newest: DatasetRow | None
    ) -> None:
        self._session, self._driver, self._draft = session, driver, draft
        self._count, self._grades_hours = 0, True
        self.newest = newest
        self.splits = Splits(driver, draft.environment, draft.name)

    async def load(self, spool: Path) -> None:
        await self._driver.execute(_CREATE)
        await self._driver.copy_to_table(
            "staged",
            source=spool,
            columns=StagedTicket._fields,
            format="csv",
            force_not_null=[name for name in StagedTicket._fields if name not in _LABELS],
        )

    async def carry_over_all_but(self, splits: list[str], rewrite: Rewrite | None) -> None:
        if not self.newest:
            return
        if not rewrite:
            carried = f"SELECT *, split FROM ({_CARRIED.format('jsonb')}) carried"
            insert = f"INSERT INTO staged ({_COLUMNS}, raw_key, was) {carried}"
            await self._driver.execute(insert, self.newest.id, splits)
            return
        cursor = await self._driver.cursor(_CARRIED.format("text"), self.newest.id, splits)
        while rows := await cursor.fetch(_BATCH):
            tickets = await rewrite([StagedTicket(*row) for row in rows])
            records = [(*ticket, ticket.split) for ticket in tickets]
            await self._driver.copy_records_to_table(
                "staged", records=records, columns=(*StagedTicket._fields, "was")
            )

    async def append(self, rewrite: Rewrite | None) -> tuple[int, bool]:
        """How many tickets replace themselves, and whether they were known by their ids."""
        await self.carry_over_all_but([], rewrite)
        return await replace_those_that_come_again(self._driver)

    async def label_counts(self) -> dict[str, Counter[str]]:
        rows = await self._driver.fetch(_LABEL_COUNTS)
        counts = {
            field: Counter({row[field]: row["count"] for row in rows if row[field] is not None})
            for field in _LABELS
        }
        return {field: found for field, found in counts.items() if found}

    async def respell(self, field: str, spellings: dict[str, str]) -> None:
        assert field in _LABELS
        if spellings:
            await self._driver.execute(
                f"UPDATE staged SET {field} = usual FROM unnest($1::text[], $2::text[]) "
                f"AS spelling(given, usual) WHERE {field} = given",
                list(spellings),
                list(spellings.values()),
            )

    async def merge(self, field: str, labels: list[str], into: str) -> None:
        assert field in _LABELS
        await self._driver.execute(
            f"UPDATE staged SET {field} = $2, answer = jsonb_set(answer, '{{{_MERGED}}}', "
            f"coalesce(answer -> '{_MERGED}', '{{}}') || jsonb_build_object('{field}', {field})) "
            f"WHERE {field} = ANY($1)",
            labels,
            into,
        )

    async def summarise(self) -> Summary:
        await self._driver.execute(_OUTLINE)
        rows = sorted(await self._driver.fetch(_TOTALS), key=lambda row: SPLITS.index(row[0]))
        # Replaced tickets leave gaps among the numbers that the batches go by.
        self._count = await self._driver.fetchval("SELECT coalesce(max(n), 0) FROM staged")
        return Summary(
            splits={row[0]: row[1] for row in rows},
            with_ids=sum(row[2] for row in rows),
            checksum=str(sum(int(row[3]) for row in rows)),
            shared_with_train=await self._driver.fetchval(_SHARED_WITH_TRAIN),
        )

    async def hours_ranges(self) -> dict[tuple[int, int], int]:
        """How many tickets accept each range of hours."""
        return {(low, high): count for low, high, count in await self._driver.fetch(_HOURS_RANGES)}

    def leave_hours_ungraded(self) -> None:
        self._grades_hours = False

    async def has_repeated_ids(self) -> bool:
        return bool(await self._driver.fetchval(_HAS_REPEATED_IDS))

    async def agreement_of_neighbouring_ids(self) -> dict[str, tuple[int, int]]:
        """For each label: how many pairs of consecutive ids share it, out of how many."""
        row = await self._driver.fetchrow(_NEIGHBOURS)
        return {field: (row[2 * at], row[2 * at + 1]) for at, field in enumerate(_LABELS)}

    async def give_ids(self, *, keep_own: bool) -> None:
        statement = _NAME.format(own_id="source_id" if keep_own else "NULL")
        await self._driver.execute(statement, "" if self._grades_hours else HOURS)

    async def write_for_checks(self, spool: Path) -> None:
        await write_for_checks(self._driver, spool, _NAMED_TICKETS)

    async def find_similar(self, on_progress: Callable[[float], None]) -> None:
        await find_similar(self._driver, self._count, on_progress)

    async def store(
        self,
        version: int,
        fingerprint: str,
        labels: dict[str, LabelSet],
        policy: str,
        details: Json,
        on_progress: Callable[[float], None],
    ) -> None:
        on_progress(0)
        await self._driver.execute(_PLACE)
        sizes: Json = {}
        held: set[str] = set()
        for split, tier, fields, count in await self._driver.fetch(_SIZES):
            sizes.setdefault(split, {})[tier] = count
            held.update(fields)
        row = self._draft
        row.version, row.fingerprint, row.details = version, fingerprint, details
        row.labels, row.sizes, row.policy = msgspec.to_builtins(labels), sizes, policy
        row.answers = [field for field in _ANSWERS if field in held]
        self._session.add(row)
        await self._session.flush()
        for start in range(0, self._count, _BATCH):
            await self._driver.execute(_STORE, row.id, start, start + _BATCH, self._grades_hours)
            on_progress(min((start + _BATCH) / self._count, 1))
        self.newest = row

    def add_details(self, details: Json) -> None:
        """To the newest version, which is this import's once it is stored."""
        assert self.newest
        self.newest.details = (self.newest.details or {}) | details

    async def settle(self, recipe: Json, *, public: bool | None) -> None:
        """The last step, whether or not a version was stored."""
        assert self.newest
        dataset = self.newest.environment, self.newest.name
        self.newest.recipe = recipe
        await self._session.flush()
        if recipe["redact"]:
            await self._driver.execute(_WITHHOLD, *dataset, self.newest.fingerprint)
        if public is not None:
            await set_audience(self._session, *dataset, public=public)


class ImportRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def newest(self, environment: str, name: str) -> DatasetRow | None:
        async with self._database.transaction() as session:
            return await _newest(session, environment, name)

    @asynccontextmanager
    async def staging(self, environment: str, name: str) -> AsyncIterator[Staging]:
        async with self._database.transaction(patient=True) as session:
            await lock_dataset_name(session, environment, name)
            newest = await _newest(session, environment, name)
            pooled = await (await session.connection()).get_raw_connection()
            draft = DatasetRow(environment=environment, name=name, origin="imported", policy="")
            yield Staging(session, pooled.driver_connection, draft, newest)


async def _newest(session: AsyncSession, environment: str, name: str) -> DatasetRow | None:
    versions = select(DatasetRow).filter_by(environment=environment, name=name)
    return (await session.scalars(versions.order_by(DatasetRow.version.desc()).limit(1))).first()
