"""The play path's own connections, so that a slow report never holds up a step.

They are plain asyncpg: for a lone step, an engine's checkout and cursor cost more than the grading.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

_MOST_CONNECTIONS = 12


class PlayPool:
    def __init__(self, connect: Callable[[], Awaitable[Any]], timeout: float) -> None:
        self._connect = connect
        self._timeout = timeout
        self._turns = asyncio.Semaphore(_MOST_CONNECTIONS)
        self._idle: list[Any] = []

    async def take(self) -> Any:
        """An open connection, to be given back. The one used last, whose plans are still warm."""
        if self._turns.locked():
            await asyncio.wait_for(self._turns.acquire(), self._timeout)
        else:
            await self._turns.acquire()
        while self._idle:
            connection = self._idle.pop()
            if not connection.is_closed():
                return connection
        try:
            return await self._connect()
        except BaseException:
            self._turns.release()
            raise

    def give_back(self, connection: Any) -> None:
        self._idle.append(connection)
        self._turns.release()

    async def close(self) -> None:
        idle, self._idle = self._idle, []
        await asyncio.gather(
            *(connection.close(timeout=self._timeout) for connection in idle),
            return_exceptions=True,
        )
