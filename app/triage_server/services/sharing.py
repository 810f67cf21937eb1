"""Keeps one caller's work from holding the process, which has one thread for all callers."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from time import perf_counter
from types import coroutine
from typing import Any, TypeVar

from triage_server.inputs.errors import Unavailable
from triage_server.installed.registry import PLUG_INS

T = TypeVar("T")

# Below these many bytes, the slowest input takes a few milliseconds to parse, or to grade.
LARGE_BODY = 32_768
LARGE_STEP = 8_000
LONG_EPISODE = 50

# What all batches together may spend between two looks at the sockets.
_SECONDS_A_TURN = 0.012
# Each further thread would lengthen the event loop's wait for the interpreter.
_THREADS = ThreadPoolExecutor(2, "large-input")
_batch_thread: ContextVar[asyncio.Lock | None] = ContextVar("batch_thread", default=None)
_AT_ONCE = 8
_batch_share: ContextVar[asyncio.Semaphore | None] = ContextVar("batch_share", default=None)


async def in_a_thread(work: Callable[..., T], *arguments: Any) -> T:
    """For pure work on a large input. The calls of one batch share one thread."""
    async with _batch_thread.get() or asyncio.Lock():
        return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)


@cache
def _thread_of(plug_in: str) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, plug_in)


async def environments_work(
    environment: str, work: Callable[..., T], *arguments: Any, is_large: bool = False
) -> T:
    """Other people's code may take any time, so each plug-in has a thread of its own."""
    if environment in PLUG_INS:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(_thread_of(environment), work, *arguments)
    return await in_a_thread(work, *arguments) if is_large else work(*arguments)


async def take_turns(calls: Sequence[Coroutine[Any, Any, None]]) -> None:
    """Run one caller's many calls, but only for a few milliseconds of each turn of the loop."""
    batch, loop = _Batch(), asyncio.get_running_loop()
    token = _batch_thread.set(asyncio.Lock())
    share = _batch_share.set(asyncio.Semaphore(_AT_ONCE // 2))
    _Batch.running += 1
    try:
        for task in [loop.create_task(batch.run(call)) for call in calls]:
            await task
    finally:
        _Batch.running -= 1
        _batch_thread.reset(token)
        _batch_share.reset(share)


class FewAtOnce:
    """For work that takes much memory while it waits for the database. A batch gets half."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_AT_ONCE)
        self._outage: Unavailable | None = None

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        before = self._outage
        async with _batch_share.get() or nullcontext(), self._places:
            # Those who waited would each wait out a timeout of their own.
            if self._outage is not before:
                raise Unavailable(str(self._outage))
            try:
                yield
            except Unavailable as outage:
                self._outage = Unavailable(str(outage))
                raise


class Pauses:
    """For a long loop that seldom waits. A pause after each item would cost it a whole turn."""

    def __init__(self) -> None:
        self._since = perf_counter()

    async def if_due(self) -> None:
        if perf_counter() - self._since > _SECONDS_A_TURN:
            await asyncio.sleep(0)
            self._since = perf_counter()


class _Batch:
    running = 0

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._seconds_left = _SECONDS_A_TURN / (_Batch.running + 1)
        self._resumed = 0
        self._has_next_turn = False

    async def run(self, call: Coroutine[Any, Any, None]) -> None:
        await self._metered(call)

    @coroutine
    def _metered(self, call: Coroutine[Any, Any, None]) -> Generator[Any, None, None]:
        """`await call`, but that it resumes only while the batch has time left."""
        thrown: BaseException | None = None
        while True:
            try:
                while self._seconds_left <= 0 and thrown is None:
                    yield from self._next_turn()
            except asyncio.CancelledError as error:
                thrown = error
            began = perf_counter()
            try:
                awaited = call.send(None) if thrown is None else call.throw(thrown)
            except StopIteration:
                return
            finally:
                self._seconds_left -= perf_counter() - began
                self._resumed += 1
            try:
                thrown = None
                yield awaited
            except BaseException as error:
                thrown = error

    def _next_turn(self) -> asyncio.Future[None]:
        future = self._loop.create_future()
        self._waiting.append(future)
        self._plan_a_turn()
        return future

    def _plan_a_turn(self) -> None:
        if self._waiting and not self._has_next_turn:
            self._has_next_turn = True
            self._loop.call_soon(self._take_a_turn)

    def _take_a_turn(self) -> None:
        self._has_next_turn = False
        self._seconds_left = _SECONDS_A_TURN / max(1, _Batch.running)
        # Twice as many as fitted in the last turn. Those that find no time wait again.
        woken, self._resumed = min(2 * self._resumed + 1, len(self._waiting)), 0
        for _ in range(woken):
            if not (future := self._waiting.popleft()).done():
                future.set_result(None)
        self._plan_a_turn()
