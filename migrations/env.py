"""Alembic's entry point, for the server's own upgrade and for the `alembic` command."""

import asyncio

from alembic import context
from sqlalchemy import Connection

from triage_server.repositories.address import database_url
from triage_server.repositories.database import Database
from triage_server.repositories.tables import Base
from triage_server.runtime.settings import read_settings


def run(connection: Connection) -> None:
    context.configure(connection, target_metadata=Base.metadata)
    with context.begin_transaction():
        context.run_migrations()


async def run_on(url: str) -> None:
    database = Database(url)
    try:
        async with database.transaction(patient=True) as session:
            await (await session.connection()).run_sync(run)
    finally:
        await database.close()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with database_url(read_settings()) as configured:
        asyncio.run(run_on(configured))
