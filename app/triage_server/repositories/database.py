"""Connections to Postgres, which give up promptly when it is away."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import asyncpg
import msgspec
from sqlalchemy import event, exc
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncSession, create_async_engine

from triage_server.inputs.errors import Unavailable
from triage_server.repositories.poolers import check_session_mode
from triage_server.repositories.url_options import asyncpg_arguments, libpq_url

logger = logging.getLogger(__name__)

Rows = Sequence[Sequence[Any]]

IN_USE = "hashtextextended('triage-gym in use ' || coalesce(current_schema(), ''), 0)"
"""The key of a lock that every connection shares, and a restore needs for itself."""
RECONNECT_SECONDS = 0.2
# A full disk fails writes alone. After this long, readiness lets traffic back in to try again.
_WRITE_FAILURE_SECONDS = 2

# SQLSTATE prefixes that blame the server, not the statement: connection, read-only standby,
# login, no such database, out of disk or memory, shutdown, I/O.
_AWAY_STATES = ("08", "25006", "28", "3D", "53", "57", "58")
# asyncpg raises its internal error on a connection that Postgres has ended, but not yet closed.
_CONNECT_ERRORS = (
    *(OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError),
    exc.SQLAlchemyError,
)

# Stronger values, such as remote_apply, are left alone.
_DURABLE = """
SELECT set_config('synchronous_commit', 'on', false)
WHERE current_setting('synchronous_commit') = 'off';
SET jit = off;
"""
# Every statement on the play path looks rows up by key. A plan made while the tables were still
# small would otherwise scan them, and be kept as they grow.
_BY_KEY_ONLY = """
SET plan_cache_mode = force_generic_plan;
SET enable_seqscan = off; SET enable_bitmapscan = off;
SET enable_hashjoin = off; SET enable_mergejoin = off;
"""
# A restore makes the tables anew, so their numbers tell one from another.
_IDENTITY = """
SELECT oid || '/' || to_regclass('datasets')::oid
FROM pg_database WHERE datname = current_database()
"""


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _discard_if_closed(connection: Any, *_: object) -> None:
    if connection.driver_connection.is_closed():
        raise exc.DisconnectionError


def _says_it_is_away(error: BaseException) -> bool:
    return (getattr(error, "sqlstate", "") or "").startswith(_AWAY_STATES)


def _ends_the_connection(error: BaseException, pooled: Any) -> bool:
    """One that is cut between two of its round trips may fail with an error of any class."""
    if isinstance(error, asyncpg.PostgresError):
        return _says_it_is_away(error)
    try:
        return isinstance(error, (asyncio.CancelledError, *_CONNECT_ERRORS)) or pooled.is_closed()
    except asyncpg.InterfaceError:
        return True  # It was lost, and has left the pool.


async def _keep_its_settings(_: object) -> None:
    """The pool's own reset would undo them, and cost a round trip."""


async def _hold_until_lost(connection: Any) -> None:
    lost = asyncio.Event()
    connection.add_termination_listener(lambda _: lost.set())
    try:
        await lost.wait()
    finally:
        connection.terminate()


class Database:
    def __init__(self, url: str, timeout: float = 5.0) -> None:
        self.replaced = asyncio.Event()
        """Set once other tables stand in the place of ours. Every later call then fails."""
        self._identity: str | None = None
        self._presence: asyncio.Task[None] | None = None
        self._write_failed_at = -math.inf
        self.url = libpq_url(url)
        self._arguments = asyncpg_arguments(self.url) | {"timeout": timeout}
        self._timeout = timeout
        self._reachable = True
        # The play path's own, so that a slow report never holds up a step. It is plain asyncpg:
        # for a lone step, an engine's checkout and cursor cost more than the grading.
        self._play = asyncpg.create_pool(
            min_size=0,
            max_size=12,
            max_inactive_connection_lifetime=0,
            connect=lambda *_, **__: self._connect(_DURABLE + _BY_KEY_ONLY),
            reset=_keep_its_settings,
        )
        self._engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=partial(self._connect, _DURABLE),
            pool_size=2,
            max_overflow=8,
            pool_timeout=timeout,
            hide_parameters=True,
            json_serializer=to_json,
            json_deserializer=msgspec.json.decode,
        )
        event.listen(self._engine.sync_engine, "checkout", _discard_if_closed)

    async def check_pooler(self) -> None:
        connect = partial(
            asyncpg.connect,
            **self._arguments,
            statement_cache_size=0,
            command_timeout=self._timeout,
        )
        try:
            await check_session_mode(connect)
        except _CONNECT_ERRORS as error:
            raise self._away(error) from None

    async def _connect(self, preamble: str) -> Any:
        connection = await asyncpg.connect(
            **self._arguments, server_settings={"application_name": "triage-gym"}
        )
        try:
            await connection.execute(preamble, timeout=self._timeout)
            await self._check_not_restored(connection)
        except BaseException:
            connection.terminate()
            raise
        self._presence = self._presence or asyncio.create_task(self._stay_present())
        return connection

    async def _check_not_restored(self, connection: Any) -> None:
        ask = partial(connection.fetchval, timeout=self._timeout)
        if not await ask(f"SELECT pg_try_advisory_lock_shared({IN_USE})"):
            raise ConnectionError("a backup is being restored")
        identity = await ask(_IDENTITY)
        self._identity = self._identity or identity
        if identity != self._identity:
            self.replaced.set()
            raise ConnectionError("it was replaced by a backup while this process ran")

    async def _stay_present(self) -> None:
        """Keeps a connection, so that a restore sees an idle process after Postgres restarts."""
        while not self.replaced.is_set():
            with suppress(*_CONNECT_ERRORS):
                await _hold_until_lost(await self._connect("SET idle_session_timeout = 0"))
            await asyncio.sleep(RECONNECT_SECONDS)

    async def note_tables(self) -> None:
        """For a database that had none when it was first reached."""
        self._identity = self._identity or (await self.fetch(_IDENTITY))[0][0]

    async def fetch(self, statement: str, *arguments: object) -> Rows:
        """Run one statement of the play path as a transaction of its own."""
        try:
            connection = await (await self._play).acquire(timeout=self._timeout)
        except _CONNECT_ERRORS as error:
            raise self._away(error) from None
        alarm = self._cut_off_if_slow(connection)
        try:
            rows: Rows = await connection.fetch(statement, *arguments)
        except (asyncio.CancelledError, Exception) as error:
            if not _ends_the_connection(error, connection):
                raise
            # A connection that was lost has left the pool already.
            with suppress(asyncpg.InterfaceError):
                connection.terminate()
            if isinstance(error, asyncio.CancelledError):
                raise
            is_late = alarm.when() <= asyncio.get_running_loop().time()
            raise self._away(TimeoutError() if is_late else error) from None
        finally:
            alarm.cancel()
            await self._play.release(connection)
        self._answered()
        return rows

    async def write(self, statement: str, *arguments: object) -> Rows:
        """`fetch`, for a statement whose failure should also fail the readiness check."""
        try:
            rows = await self.fetch(statement, *arguments)
        except Unavailable as error:
            self._write_failed_at = time.monotonic()
            raise Unavailable(
                f"{error} The call may or may not have been stored. Sent again with the same "
                "Idempotency-Key or request_id, it applies once."
            ) from None
        self._write_failed_at = -math.inf
        return rows

    @property
    def writes_are_failing(self) -> bool:
        return time.monotonic() - self._write_failed_at < _WRITE_FAILURE_SECONDS

    @asynccontextmanager
    async def transaction(self, *, patient: bool = False) -> AsyncIterator[AsyncSession]:
        """An ORM session that commits on success. Only a `patient` one may outlast the timeout."""
        async with (
            self._connection(patient) as connection,
            AsyncSession(connection, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @asynccontextmanager
    async def _connection(self, patient: bool) -> AsyncIterator[AsyncConnection]:
        try:
            connection = await self._engine.connect()
        except _CONNECT_ERRORS as error:
            raise self._away(error) from None
        assert connection.sync_connection is not None
        driver: Any = connection.sync_connection.connection.driver_connection
        alarm = None if patient else self._cut_off_if_slow(driver)
        try:
            yield connection
        except Exception as error:
            if driver.is_closed() or _says_it_is_away(getattr(error, "orig", error)):
                await connection.invalidate()
                raise self._away(error) from None
            raise
        else:
            self._answered()
        finally:
            if alarm:
                alarm.cancel()
            await connection.close()

    def _cut_off_if_slow(self, driver: Any) -> asyncio.TimerHandle:
        """Cancelling a query needs a server that answers. Cutting the socket does not."""
        return asyncio.get_running_loop().call_later(self._timeout, driver.terminate)

    def _answered(self) -> None:
        if not self._reachable:
            self._reachable = True
            logger.info("The database is back.")

    def _away(self, cause: BaseException) -> Unavailable:
        reason = str(getattr(cause, "orig", cause)).partition("\n")[0] or "no answer in time"
        if self._reachable:
            self._reachable = False
            logger.warning("The database is unavailable: %s", reason)
        return Unavailable(f"The database is unavailable: {reason.rstrip('.')}.")

    async def close(self) -> None:
        if self._presence:
            self._presence.cancel()
            await asyncio.wait([self._presence])
        await self._engine.dispose()
        with suppress(*_CONNECT_ERRORS):
            await asyncio.wait_for((await self._play).close(), self._timeout)
