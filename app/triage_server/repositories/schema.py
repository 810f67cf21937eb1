"""The database as a whole: its migrations, and what state it is in."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from triage_server.inputs.errors import Conflict, Unavailable
from triage_server.repositories.database import Database
from triage_server.repositories.privileges import check_may_create, keep_private
from triage_server.repositories.tables import Base
from triage_server.runtime.shipped import MIGRATIONS_DIR

_OLDEST_POSTGRES = 15

TABLES = ["alembic_version", *Base.metadata.tables]

_NEIGHBOURS = text("""
SELECT quote_ident(current_schema()), ARRAY(
    SELECT format('%I.%I', current_schema(), relname) FROM pg_class
    WHERE relnamespace = to_regnamespace(quote_ident(current_schema()))
      AND relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relname <> ALL(:tables)
      AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid
                      AND relkind = 'S' AND deptype IN ('a', 'i')))
""")
_HOLDS_USER_DATA = """
SELECT EXISTS (SELECT FROM episodes) OR EXISTS (SELECT FROM datasets WHERE origin = 'imported')
"""


def _revisions() -> list[str]:
    """Files are named `<revision>_<subject>.py`, so a start need not import Alembic to check."""
    files = (MIGRATIONS_DIR / "versions").glob("[0-9]*.py")
    return sorted(path.name.partition("_")[0] for path in files)


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS_DIR).replace("%", "%%"))
    command.upgrade(config, "head")


async def migrate(database: Database) -> str:
    """Returns the revision reached. Servers that start together take turns."""
    revisions = _revisions()
    await database.check_pooler()
    async with database.transaction(patient=True) as session:
        connection = await session.connection()
        major = int((connection.dialect.server_version_info or (0,))[0])
        if major < _OLDEST_POSTGRES:
            raise Conflict(f"Postgres {major} is too old: {_OLDEST_POSTGRES} or later is needed.")
        await session.execute(select(func.pg_advisory_xact_lock(func.hashtext("migrate"))))
        current = None
        if await session.scalar(text("SELECT to_regclass('alembic_version') NOTNULL")):
            current = await session.scalar(text("SELECT version_num FROM alembic_version"))
        if current is not None and current not in revisions:
            raise Conflict(
                f"The database is at revision {current}, which this release does not know. "
                "Upgrade Triage Gym, or use another database."
            )
        if current != revisions[-1]:
            await check_may_create(session)
            await connection.run_sync(_upgrade)
        await keep_private(session, TABLES)
    await database.note_tables()
    return revisions[-1]


class Home(NamedTuple):
    """The schema that holds our tables, and what else it holds, as SQL names them."""

    schema: str
    neighbours: list[str]


async def home(database: Database) -> Home:
    async with database.transaction() as session:
        return Home(*(await session.execute(_NEIGHBOURS, {"tables": TABLES})).one())


async def check_writable(database: Database) -> None:
    if (await database.fetch("SELECT current_setting('transaction_read_only')::bool"))[0][0]:
        raise Unavailable("The database is read-only.")
    if database.writes_are_failing:
        raise Unavailable("The database answers, but it refused the last write.")


async def holds_user_data(database: Database) -> bool:
    async with database.transaction() as session:
        return bool(await session.scalar(text(_HOLDS_USER_DATA)))
