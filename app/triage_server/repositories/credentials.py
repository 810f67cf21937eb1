"""Generated secrets, and the read-only role for analysts."""

import os
import secrets
from pathlib import Path

from sqlalchemy import func, select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from triage_server.inputs.errors import Forbidden
from triage_server.repositories.database import Database
from triage_server.repositories.tables import SecretRow

# format() quotes the role and password, which DDL can't take as parameters.
_ANALYST_STATEMENTS = text("""
SELECT format(template, CAST(:role AS text), CAST(:password AS text))
FROM unnest(ARRAY[
    CASE WHEN to_regrole(quote_ident(:role)) ISNULL THEN 'CREATE' ELSE 'ALTER' END
        || ' ROLE %1$I LOGIN PASSWORD %2$L',
    'ALTER ROLE %1$I SET default_transaction_read_only = on',
    'GRANT USAGE ON SCHEMA analytics TO %1$I',
    'GRANT SELECT ON ALL TABLES IN SCHEMA analytics TO %1$I',
    'ALTER DEFAULT PRIVILEGES IN SCHEMA analytics GRANT SELECT ON TABLES TO %1$I'
]) AS template
""")


def write_private(path: Path, content: str) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


class CredentialRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def secret(self, name: str) -> tuple[str, bool]:
        """The named secret, and whether this call is the one that made it."""
        fresh = secrets.token_hex(24)
        async with self._database.transaction() as session:
            await session.execute(
                insert(SecretRow).values(name=name, value=fresh).on_conflict_do_nothing()
            )
            kept = (await session.get_one(SecretRow, name)).value
        return kept, kept == fresh

    async def ensure_analyst(self, role: str) -> str:
        """Create a role that can read the `analytics` views alone, and return its password."""
        password, _ = await self.secret(f"role/{role}")
        try:
            async with self._database.transaction() as session:
                if role == await session.scalar(select(func.current_user())):
                    raise Forbidden(f"The analysts' role can't be {role!r}, the server's own.")
                await session.execute(select(func.pg_advisory_xact_lock(func.hashtext("analyst"))))
                connection = await session.connection()
                values = {"role": role, "password": password}
                for statement in (await session.scalars(_ANALYST_STATEMENTS, values)).all():
                    await connection.exec_driver_sql(statement)
        except DBAPIError as error:
            # The error's own text would quote the statement, with the password.
            raise Forbidden(f"The role {role!r} could not be set up: {error.orig}") from None
        return password
