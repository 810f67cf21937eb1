"""Matches an import's staged tickets with those of the version that they are added to."""

from typing import Any

# With fewer ids in common, a difference in text is likelier an edit than another ticket.
_FEWEST_TO_DOUBT_IDS = 5

_BOTH = """
CREATE TEMP TABLE sides ON COMMIT DROP AS
SELECT n, was NOTNULL AS is_old, was, text_key, submitted_at, answer ->> 'source_id' AS source_id
FROM staged;
ANALYZE sides;
"""
_SHARED_IDS = """
SELECT count(*), count(*) FILTER (WHERE new.text_key = old.text_key
                                     OR nullif(new.submitted_at, '') = old.submitted_at),
       count(*) > count(DISTINCT new.n)
FROM sides new JOIN sides old USING (source_id) WHERE old.is_old AND NOT new.is_old
"""
_PAIRS = "CREATE TEMP TABLE pairs (new int, old int, was text) ON COMMIT DROP"
# Copies pair off one to one, so that a text that recurs loses no ticket.
_PAIR_BY = """
WITH free AS (
    SELECT *, row_number() OVER (PARTITION BY is_old, {keys} ORDER BY n) AS copy FROM sides
    WHERE NOT EXISTS (SELECT FROM pairs WHERE new = n)
      AND NOT EXISTS (SELECT FROM pairs WHERE old = n))
INSERT INTO pairs
SELECT new.n, old.n, old.was FROM free new JOIN free old USING ({keys}, copy)
WHERE old.is_old AND NOT new.is_old AND {condition}
"""
_REPLACE = """
DELETE FROM staged USING pairs WHERE n = old;
UPDATE staged SET was = pairs.was FROM pairs WHERE n = new;
"""


async def replace_those_that_come_again(driver: Any) -> tuple[int, bool]:
    """How many there are, and whether ids tell them. Some exports only number their rows."""
    await driver.execute(_BOTH)
    shared, agreeing, are_repeated = await driver.fetchrow(_SHARED_IDS)
    by_id = not are_repeated and (shared < _FEWEST_TO_DOUBT_IDS or 2 * agreeing >= shared)
    lacks_an_id = "(new.source_id ISNULL OR old.source_id ISNULL)" if by_id else "true"
    await driver.execute(_PAIRS)
    for keys, condition in (
        ("source_id" if by_id else "source_id, text_key", "true"),
        ("text_key, submitted_at", lacks_an_id),
    ):
        await driver.execute(_PAIR_BY.format(keys=keys, condition=condition))
        await driver.execute("ANALYZE pairs")
    await driver.execute(_REPLACE)
    return await driver.fetchval("SELECT count(*) FROM pairs"), by_id
