"""Divides an import's staged tickets, which arrive divided by the hash of their text."""

from collections.abc import Sequence
from datetime import date
from typing import Any

_DATES = """
SELECT count(*) FILTER (WHERE submitted_at = '') AS undated, count(*) AS tickets,
       max(submitted_at) AS newest, percentile_disc(ARRAY[0.8, 0.9])
           WITHIN GROUP (ORDER BY nullif(submitted_at, '')) AS cuts
FROM staged
"""
_BY_DATE = """
UPDATE staged SET split = CASE WHEN submitted_at > $2 THEN 'test'
                               WHEN submitted_at > $1 THEN 'validation' ELSE 'train' END
"""
_BY_HASH = """
UPDATE staged SET split = CASE text_key % 10 WHEN 8 THEN 'validation' WHEN 9 THEN 'test'
                                             ELSE 'train' END
"""
_AS_THEY_WERE = "UPDATE staged SET split = was WHERE was <> split"
_FROM_DAY = "UPDATE staged SET split = CASE WHEN submitted_at >= $1 THEN 'test' ELSE 'train' END"
# By the text's hash, so that duplicates go together.
_HOLD_OUT = """
UPDATE staged SET split = 'validation' WHERE split = 'train' AND abs(text_key % 100) < $1
"""
_EARLIER = """
CREATE TEMP TABLE earlier ON COMMIT DROP AS
SELECT version, split, text_key, answer ->> 'source_id' AS source_id,
       (context ->> 'submitted_at') COLLATE "C" AS submitted_at
FROM datasets d JOIN tickets ON dataset_id = d.id
WHERE (environment, name) = ($1, $2) AND version >= $3 AND split = ANY($4)
"""
_ARRIVED = """
CREATE TEMP TABLE arrived ON COMMIT DROP AS
SELECT n, unnest(CASE WHEN raw_key = text_key THEN ARRAY[text_key]
                      ELSE ARRAY[text_key, raw_key] END) AS text_key,
       answer ->> 'source_id' AS source_id, submitted_at,
       count(*) OVER (PARTITION BY text_key) AS copies
FROM staged;
ANALYZE earlier, arrived;
"""
# What shows a ticket to be an earlier one, surest first. An id alone may be just a row's number.
_SAME_TICKET = (
    ("source_id, text_key", "true"),
    ("source_id, submitted_at", "submitted_at <> ''"),
    ("text_key, submitted_at", "true"),
    ("text_key", "$1"),
    ("source_id, submitted_at", "copies = 1"),
)
_MATCHES = " UNION ALL ".join(
    f"""SELECT n, split, {rank} AS rank FROM arrived
        JOIN (SELECT DISTINCT ON ({keys}) {keys}, split FROM earlier
              ORDER BY {keys}, version DESC, split) newest USING ({keys}) WHERE {condition}"""
    for rank, (keys, condition) in enumerate(_SAME_TICKET)
)
_KNOWN = f"""
CREATE TEMP TABLE known ON COMMIT DROP AS
SELECT DISTINCT ON (n) n, split FROM ({_MATCHES}) matches ORDER BY n, rank, split
"""
_MOVED = "SELECT count(*) FROM staged JOIN known USING (n) WHERE staged.split <> known.split"
_STAY = """
UPDATE staged SET split = known.split FROM known
WHERE staged.n = known.n AND staged.split <> known.split
"""
_FOLLOW_THE_KNOWN = """
UPDATE staged SET split = CASE WHEN submitted_at >= first_test THEN 'test'
                               WHEN submitted_at >= first_validation AND split = 'train'
                                   THEN 'validation'
                               WHEN submitted_at <= last_train THEN 'train'
                               WHEN submitted_at <= last_validation AND split = 'test'
                                   THEN 'validation'
                               ELSE split END
FROM (SELECT min(submitted_at) FILTER (WHERE known.split = 'test') AS first_test,
             min(submitted_at) FILTER (WHERE known.split = 'validation') AS first_validation,
             max(submitted_at) FILTER (WHERE known.split = 'validation') AS last_validation,
             max(submitted_at) FILTER (WHERE known.split = 'train') AS last_train
      FROM staged JOIN known USING (n) WHERE submitted_at <> '') edges
WHERE NOT EXISTS (SELECT FROM known WHERE known.n = staged.n)
"""


class Splits:
    def __init__(self, driver: Any, environment: str, name: str) -> None:
        self._driver, self._dataset = driver, (environment, name)

    async def suit_a_date_split(self) -> bool:
        """Whether most tickets have a date, and the dates differ enough to leave a test split."""
        undated, tickets, newest, cuts = await self._driver.fetchrow(_DATES)
        return bool(2 * undated < tickets and cuts[1] < newest)

    async def by_date(self, test_from: date | None) -> int:
        """Returns how many tickets have no date. They go to train."""
        undated, _, _, cuts = await self._driver.fetchrow(_DATES)
        if test_from:
            await self._driver.execute(_FROM_DAY, test_from.isoformat())
        elif cuts:
            await self._driver.execute(_BY_DATE, *cuts)
        return int(undated)

    async def by_hash(self) -> None:
        await self._driver.execute(_BY_HASH)

    async def hold_out(self, percent: int) -> None:
        await self._driver.execute(_HOLD_OUT, percent)

    async def recognise(self, since: int, splits: Sequence[str], *, by_text: bool) -> int:
        """Finds the tickets that versions from `since` held. Returns how many would move."""
        await self._driver.execute(_EARLIER, *self._dataset, since, splits)
        await self._driver.execute(_ARRIVED)
        await self._driver.execute(_KNOWN, by_text)
        return int(await self._driver.fetchval(_MOVED))

    async def keep_the_known(self, *, in_date_order: bool) -> None:
        """In date order, no new ticket goes to an earlier split than an older one is in."""
        await self._driver.execute(_STAY)
        if in_date_order:
            await self._driver.execute(_FOLLOW_THE_KNOWN)
        await self._driver.execute(_AS_THEY_WERE)
