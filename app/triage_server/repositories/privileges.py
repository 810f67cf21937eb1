"""What the server's role needs to be granted, and what other roles must not be."""

import logging
from collections.abc import Sequence

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncSession

from triage_server.inputs.errors import Forbidden

logger = logging.getLogger(__name__)

_MISSING = text("""
SELECT concat_ws(' ',
    CASE WHEN current_schema() ISNULL
         THEN format('CREATE SCHEMA IF NOT EXISTS %1$s; GRANT ALL ON SCHEMA %1$s TO %2$I;',
                     trim(substring(current_setting('search_path') FROM '[^,]*$')), current_user)
         WHEN NOT has_schema_privilege(current_schema(), 'CREATE')
         THEN format('GRANT CREATE ON SCHEMA %I TO %I;', current_schema(), current_user) END,
    CASE WHEN to_regnamespace('analytics') ISNULL
              AND NOT has_database_privilege(current_database(), 'CREATE')
         THEN format('GRANT CREATE ON DATABASE %I TO %I;', current_database(), current_user) END)
""")
# A host may grant every new table to roles of its own, as Supabase does to its anonymous key.
# A grant that somebody made by hand, to a role with no such default, is left.
_UNASKED = text("""
SELECT string_agg(DISTINCT CAST(CAST(c.oid AS regclass) AS text), ', '),
       CASE WHEN granted.grantee = 0 THEN 'PUBLIC'
            ELSE CAST(CAST(granted.grantee AS regrole) AS text) END
FROM pg_class c, aclexplode(c.relacl) granted
WHERE c.oid IN (SELECT to_regclass(name) FROM unnest(CAST(:tables AS text[])) name)
  AND granted.grantee NOT IN (c.relowner, to_regrole(quote_ident(current_user)))
  AND pg_has_role(c.relowner, 'USAGE')
  AND (granted.grantee = 0 OR granted.grantee IN (
        SELECT by_default.grantee FROM pg_default_acl d, aclexplode(d.defaclacl) by_default
        WHERE d.defaclobjtype = 'r' AND d.defaclnamespace IN (0, c.relnamespace)))
GROUP BY granted.grantee
""")


async def check_may_create(session: AsyncSession) -> None:
    if statements := await session.scalar(_MISSING):
        raise Forbidden(f"This role can't create the tables. As an admin, run: {statements}")


async def keep_private(session: AsyncSession, tables: Sequence[str]) -> None:
    connection = await session.connection()
    for names, role in (await session.execute(_UNASKED, {"tables": tables})).all():
        await connection.exec_driver_sql(f"REVOKE ALL ON {names} FROM {role}")
        logger.warning("Revoked %s's access to the tables, which hold ground truth.", role)
