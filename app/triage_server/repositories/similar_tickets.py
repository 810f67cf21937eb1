"""Finds each staged ticket's similar tickets, by full-text search over the training split.

The search runs once, at import, so that a reset only reads a row and a version never changes.
Its work for one ticket is bounded whatever the text: it follows the ticket's rarest lexemes,
each of which lists only a few tickets. A GIN index would visit every ticket with a common word.
"""

from collections.abc import Callable
from typing import Any

SHOWN = 4
LIBRARY_SIZE = 20_000
_SEARCHED_CHARACTERS = 400
_LEXEMES_FOLLOWED = 8
_TICKETS_PER_LEXEME = 24
_BATCH = 5_000

_LEXEMES = f"""
tsvector_to_array(to_tsvector('english', left(title || ' ' || body, {_SEARCHED_CHARACTERS})))
"""
_INDEX = f"""
CREATE TEMP TABLE library ON COMMIT DROP AS
SELECT (row_number() OVER (ORDER BY chosen.text_key))::int AS entry, chosen.text_key, id,
       category, assigned_team, answer -> 'keywords' AS keywords, {_LEXEMES} AS lexemes,
       json_build_object(
           'ticket_id', id,
           'title', left(coalesce(nullif(title, ''), body), 120),
           'resolution_summary', left(answer ->> 'resolution', 240),
           'resolved_in_hours', answer -> 'hours') AS summary
FROM (SELECT DISTINCT ON (text_key) text_key, n, id FROM named
      WHERE split = 'train' AND is_resolved
      ORDER BY text_key, copy LIMIT {LIBRARY_SIZE}) chosen
JOIN staged USING (n);
CREATE UNIQUE INDEX ON library (entry);

CREATE TEMP TABLE lexicon ON COMMIT DROP AS
SELECT lexeme COLLATE "C" AS lexeme,
       (1000 * ln(1 + (SELECT count(*) FROM library)::float8 / count(*)))::int AS rarity,
       (array_agg(entry ORDER BY entry))[:{_TICKETS_PER_LEXEME}] AS entries
FROM library, unnest(lexemes) lexeme GROUP BY 1;
CREATE INDEX ON lexicon USING hash (lexeme);

CREATE TEMP TABLE found (n int, entries int[]) ON COMMIT DROP;
ANALYZE library (entry, text_key), lexicon (lexeme);
"""
# Duplicates share one entry of the library, so leaving out `own` leaves them all out.
_SEARCH = f"""
INSERT INTO found
SELECT n, ARRAY(
    SELECT entry FROM (
        SELECT unnest(entries) AS entry, rarity FROM (
            SELECT entries, rarity FROM unnest({_LEXEMES}) word,
            LATERAL (SELECT * FROM lexicon WHERE lexeme = word COLLATE "C" LIMIT 1) known
            WHERE entries IS DISTINCT FROM ARRAY[own.entry]
            ORDER BY rarity DESC, lexeme LIMIT {_LEXEMES_FOLLOWED}) rarest) hits
    WHERE entry IS DISTINCT FROM own.entry
    GROUP BY entry ORDER BY sum(rarity) DESC, entry LIMIT {SHOWN})
FROM staged LEFT JOIN (SELECT entry, text_key FROM library) own USING (text_key)
WHERE n > $1 AND n <= $2 AND answer ? 'resolution'
"""

# What is shown depends on the text alone. Of those, the right ones were filed the same way, or
# else fixed the same way; the rest are the decoys.
SIMILAR_OF_STAGED = """
SELECT json_agg(summary ORDER BY rank) AS shown,
       coalesce(jsonb_agg(id ORDER BY rank) FILTER (WHERE coalesce(
           past.category = staged.category,
           past.assigned_team = staged.assigned_team,
           (SELECT 2 * count(*) >= jsonb_array_length(past.keywords)
            FROM jsonb_array_elements_text(past.keywords) keyword
            WHERE staged.answer -> 'keywords' ? keyword))), '[]') AS related
FROM unnest(placed.entries) WITH ORDINALITY AS hit(entry, rank),
LATERAL (SELECT * FROM library WHERE entry = hit.entry LIMIT 1) past
"""


async def find_similar(driver: Any, count: int, on_progress: Callable[[float], None]) -> None:
    """Fills the table `found` from `staged` and `named`."""
    on_progress(0)
    await driver.execute(_INDEX)
    if await driver.fetchval("SELECT EXISTS (SELECT FROM library)"):
        for start in range(0, count, _BATCH):
            await driver.execute(_SEARCH, start, start + _BATCH)
            on_progress(min((start + _BATCH) / count, 1))
