import asyncio

import pytest
from asyncpg import DivisionByZeroError

from harness.stack import free_port
from triage_server.inputs.errors import Unavailable
from triage_server.repositories.database import Database

MORE_THAN_THE_POOL = 30


@pytest.fixture
async def database(postgres):
    opened = Database(postgres.new_database(), timeout=20)
    yield opened
    await opened.close()


async def backends(database):
    calls = (database.fetch("SELECT pg_backend_pid()") for _ in range(MORE_THAN_THE_POOL))
    return {rows[0][0] for rows in await asyncio.gather(*calls)}


async def test_many_calls_share_a_few_connections(database):
    assert 1 < len(await backends(database)) <= 12


async def test_a_bad_statement_keeps_its_connection(database):
    before = await database.fetch("SELECT pg_backend_pid()")
    for _ in range(MORE_THAN_THE_POOL):
        with pytest.raises(DivisionByZeroError):
            await database.fetch("SELECT 1 / 0")
    assert await database.fetch("SELECT pg_backend_pid()") == before


async def test_a_cancelled_call_frees_its_place_and_its_connection_is_not_reused(database):
    for _ in range(MORE_THAN_THE_POOL):
        before = await database.fetch("SELECT pg_backend_pid()")
        call = asyncio.create_task(database.fetch("SELECT pg_sleep(1)"))
        await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])
        assert await database.fetch("SELECT pg_backend_pid()") != before


async def test_a_failed_connect_frees_its_place():
    database = Database(f"postgres://nobody@127.0.0.1:{free_port()}/none")
    for _ in range(MORE_THAN_THE_POOL):
        with pytest.raises(Unavailable, match=r"refused|Connect call failed"):
            await database.fetch("SELECT 1")
