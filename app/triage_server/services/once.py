"""Loads each thing that never changes once, however many callers want it at the same moment."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Once(Generic[Key, Value]):
    def __init__(self, most: int = 1_000, seconds: float | None = None) -> None:
        self.known: dict[Key, Value] = {}
        self._most, self._seconds = most, seconds
        self._loading: dict[Key, asyncio.Future[Value]] = {}

    async def get(self, key: Key, load: Callable[[], Awaitable[Value]]) -> Value:
        """A failure goes to all who waited, and is not kept."""
        if key in self.known:
            return self.known[key]
        if key not in self._loading:
            self._loading[key] = asyncio.ensure_future(self._load(key, load))
        # A caller that leaves must not cancel it for the others.
        return await asyncio.shield(self._loading[key])

    async def _load(self, key: Key, load: Callable[[], Awaitable[Value]]) -> Value:
        try:
            self.known[key] = value = await load()
        finally:
            del self._loading[key]
        if len(self.known) > self._most:
            del self.known[next(iter(self.known))]
        if self._seconds:
            asyncio.get_running_loop().call_later(self._seconds, self.known.pop, key, None)
        return value
