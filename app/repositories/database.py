"""Connections to Postgres, which give up promptly when it is away."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import asyncpg
import msgspec
from sqlalchemy import Row, event, exc
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, AsyncSession, create_async_engine

from app.errors import Invalid, Unavailable

logger = logging.getLogger(__name__)

SERVER_APPLICATION = "triage-gym serve"
# A full disk fails writes alone. After this long, readiness lets traffic back in to try again.
_WRITE_FAILURE_SECONDS = 2

# SQLSTATE prefixes that blame the server, not the statement: connection, read-only standby,
# login, no such database, out of disk or memory, shutdown, I/O.
_AWAY_STATES = ("08", "25006", "28", "3D", "53", "57", "58")
# libpq options that hosts put in their URLs, and that asyncpg would send on as server settings.
_LIBPQ_ONLY = {"channel_binding", "connect_timeout", "pgbouncer", "keepalives"}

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


def libpq_url(url: str) -> str:
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise Invalid("DATABASE_URL must look like postgres://user:password@host:5432/database.")
    return f"postgresql://{rest}"


def _asyncpg_url(url: str) -> str:
    options = [pair for pair in parse_qsl(urlsplit(url).query) if pair[0] not in _LIBPQ_ONLY]
    return f"{libpq_url(url).partition('?')[0]}?{urlencode(options)}"


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _discard_if_closed(connection: Any, *_: object) -> None:
    if connection.driver_connection.is_closed():
        raise exc.DisconnectionError


class Database:
    def __init__(self, url: str, timeout: float = 5.0, application: str = "triage-gym") -> None:
        self._application = application
        self._write_failed_at = -math.inf
        self.url = libpq_url(url)
        self._timeout = timeout
        self._reachable = True
        self._general = self._engine(_DURABLE, pool_size=2, max_overflow=8)
        # A pool of its own, so that a slow report never holds up a step.
        self._play = self._engine(
            _DURABLE + _BY_KEY_ONLY,
            pool_size=8,
            max_overflow=4,
            pool_use_lifo=True,
            pool_reset_on_return=None,
            isolation_level="AUTOCOMMIT",
        )

    def _engine(self, preamble: str, **options: Any) -> AsyncEngine:
        engine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=partial(self._connect, preamble),
            pool_timeout=self._timeout,
            hide_parameters=True,
            json_serializer=to_json,
            json_deserializer=msgspec.json.decode,
            **options,
        )
        event.listen(engine.sync_engine, "checkout", _discard_if_closed)
        return engine

    async def _connect(self, preamble: str) -> Any:
        connection = await asyncpg.connect(
            _asyncpg_url(self.url),
            timeout=self._timeout,
            server_settings={"application_name": self._application},
        )
        try:
            await connection.execute(preamble, timeout=self._timeout)
        except BaseException:
            connection.terminate()
            raise
        return connection

    async def fetch(self, statement: str, *arguments: object) -> Sequence[Row[Any]]:
        """Run one statement of the play path as a transaction of its own."""
        async with self._connection(self._play, self._timeout) as connection:
            return (await connection.exec_driver_sql(statement, arguments)).all()

    async def write(self, statement: str, *arguments: object) -> Sequence[Row[Any]]:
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
            self._connection(self._general, None if patient else self._timeout) as connection,
            AsyncSession(connection, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @asynccontextmanager
    async def _connection(
        self, engine: AsyncEngine, timeout: float | None
    ) -> AsyncIterator[AsyncConnection]:
        try:
            connection = await engine.connect()
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, exc.SQLAlchemyError) as e:
            raise self._away(e) from None
        assert connection.sync_connection is not None
        driver: Any = connection.sync_connection.connection.driver_connection
        # Cancelling a query needs a server that answers. Cutting the socket does not.
        alarm = timeout and asyncio.get_running_loop().call_later(timeout, driver.terminate)
        try:
            yield connection
        except Exception as error:
            cause = getattr(error, "orig", error)
            if driver.is_closed() or (getattr(cause, "sqlstate", "") or "").startswith(
                _AWAY_STATES
            ):
                await connection.invalidate()
                raise self._away(cause) from None
            raise
        else:
            if not self._reachable:
                self._reachable = True
                logger.info("The database is back.")
        finally:
            if alarm:
                alarm.cancel()
            await connection.close()

    def _away(self, cause: BaseException) -> Unavailable:
        reason = str(getattr(cause, "orig", cause)).partition("\n")[0] or "no answer in time"
        if self._reachable:
            self._reachable = False
            logger.warning("The database is unavailable: %s", reason)
        return Unavailable(f"The database is unavailable: {reason.rstrip('.')}.")

    async def close(self) -> None:
        await self._general.dispose()
        await self._play.dispose()
