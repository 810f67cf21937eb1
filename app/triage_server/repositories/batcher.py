"""Serves the calls that wait at one moment with one statement."""

import asyncio
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate
from typing import Generic, TypeVar

from triage_server.inputs.errors import Overloaded, Unavailable
from triage_server.inputs.limits import MAX_QUEUED_BYTES, MIB

Entry = TypeVar("Entry")
Result = TypeVar("Result")

_ENTRIES_WORTH_A_LANE = 64
_GROUP_ENTRIES = 500
_GROUP_BYTES = 4 * MIB


class Batcher(Generic[Entry, Result]):
    """`serve` takes a group and returns a result for each entry. It must be all or nothing."""

    def __init__(
        self,
        serve: Callable[[list[Entry]], Awaitable[Sequence[Result]]],
        *,
        limit: int,
        lanes: int = 1,
    ) -> None:
        self._serve = serve
        self._limit = limit
        self._lanes = lanes
        self._loop = asyncio.get_running_loop()
        self._waiting: list[Entry] = []
        self._futures: list[asyncio.Future[Result]] = []
        self._sizes: list[int] = []
        self._waiting_bytes = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._lane_is_starting = False

    def submit(self, entry: Entry, size: int = 0) -> asyncio.Future[Result]:
        if len(self._waiting) >= self._limit or self._waiting_bytes > MAX_QUEUED_BYTES:
            raise Overloaded(
                f"The limit on calls queued for the database is reached ({self._limit:,}, or "
                f"{MAX_QUEUED_BYTES // MIB} MiB). Nothing was stored. Retry shortly."
            )
        loop = self._loop
        future: asyncio.Future[Result] = loop.create_future()
        self._waiting.append(entry)
        self._futures.append(future)
        self._sizes.append(size)
        self._waiting_bytes += size
        busy = len(self._tasks)
        if not self._lane_is_starting and busy < self._lanes and self._is_worth_a_lane(busy):
            self._lane_is_starting = True
            self._tasks.add(loop.create_task(self._drain()))
        return future

    def _is_worth_a_lane(self, others: int) -> bool:
        """A statement costs as much as several entries, so a second one must be worth it."""
        return len(self._waiting) > others * _ENTRIES_WORTH_A_LANE

    async def finish(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def _drain(self) -> None:
        self._lane_is_starting = False
        try:
            while self._is_worth_a_lane(len(self._tasks) - 1):
                await self._settle(*self._take())
        finally:
            self._tasks.discard(asyncio.current_task())

    def _take(self) -> tuple[list[Entry], list[asyncio.Future[Result]]]:
        totals = list(accumulate(self._sizes[:_GROUP_ENTRIES]))
        count = min(bisect_left(totals, _GROUP_BYTES) + 1, len(totals))
        taken = self._waiting[:count], self._futures[:count]
        del self._waiting[:count], self._futures[:count], self._sizes[:count]
        self._waiting_bytes -= totals[count - 1]
        return taken

    async def _settle(self, entries: list[Entry], futures: list[asyncio.Future[Result]]) -> None:
        try:
            results = await self._serve(entries)
        except Unavailable as error:
            # Those behind would each wait out a timeout of their own.
            while self._waiting:
                futures += self._take()[1]
            for future in futures:
                _fail(future, Unavailable(str(error)))
        except Exception as error:
            if len(entries) == 1:
                _fail(futures[0], error)
                return
            # The group was rolled back. Halving it leaves the bad entry alone with its error.
            half = len(entries) // 2
            await self._settle(entries[:half], futures[:half])
            await self._settle(entries[half:], futures[half:])
        else:
            for future, result in zip(futures, results, strict=True):
                if not future.done():
                    future.set_result(result)


def _fail(future: asyncio.Future[Result], error: Exception) -> None:
    if not future.done():
        future.set_exception(error)
