"""Picks our own objects out of a `pg_dump` archive, and moves them to the schema in use."""

import re
from collections.abc import Iterable, Iterator

from triage_server.repositories.database import IN_USE, RECONNECT_SECONDS
from triage_server.repositories.schema import TABLES

_TABLE = f"(?:{'|'.join(TABLES)})"

IS_IN_USE = "triage-gym is in use"
# After Postgres has started, and after our own connections close, others need a moment to show.
TAKE_FOR_OURSELVES = f"""
SELECT pg_sleep({10 * RECONNECT_SECONDS} - extract(epoch FROM now() - pg_postmaster_start_time()));
DO $$ BEGIN
    FOR try IN 1..5 LOOP
        PERFORM pg_sleep({2 * RECONNECT_SECONDS} / try);
        IF pg_try_advisory_xact_lock({IN_USE}) THEN RETURN; END IF;
    END LOOP;
    RAISE '{IS_IN_USE}';
END $$;
"""
DROP_OURS = f"""
DROP SCHEMA IF EXISTS analytics CASCADE;
DROP TABLE IF EXISTS {", ".join(TABLES)} CASCADE;
"""


def schema_in(contents: str) -> str | None:
    """`contents` is what `pg_restore --list` prints."""
    schemas = [
        set(re.findall(rf" TABLE DATA (.+) {table} \S+$", contents, re.MULTILINE))
        for table in ("alembic_version", "episodes", "episode_tickets")
    ]
    return min(set.intersection(*schemas), default=None)


def our_entries(contents: str, schema: str) -> str:
    home = re.escape(schema)
    ours = re.compile(
        r"\d+; \d+ \d+ (?:SCHEMA - analytics |[A-Z ]+ analytics "
        rf"|(?:TABLE(?: DATA)?|(?:FK |CHECK )?CONSTRAINT|DEFAULT) {home} {_TABLE} "
        rf"|(?:INDEX|SEQUENCE(?: OWNED BY| SET)?) {home} (?:ix_|uq_)?{_TABLE}_)"
    )
    return "".join(filter(ours.match, contents.splitlines(keepends=True)))


def moved(script: Iterable[bytes], source: str, target: str) -> Iterator[bytes]:
    """The script's statements on `target`. The rows between them pass as they are."""
    quoted = re.escape(source.replace('"', '""'))
    qualifier = re.compile(rf'(?:\b{quoted}|"{quoted}")\.(?={_TABLE})'.encode())
    in_rows = False
    for line in script:
        if in_rows:
            in_rows = line != b"\\.\n"
            yield line
        # pg_restore 18 writes this setting, which Postgres 15 and 16 don't know.
        elif line != b"SET transaction_timeout = 0;\n":
            in_rows = line.startswith(b"COPY ")
            yield qualifier.sub(lambda _: f"{target}.".encode(), line)
