"""Meters what a connection sends, so that it can hold neither the process nor its memory.

Uvicorn parses each read whole, and goes on reading while earlier requests wait for their turn.
"""

import asyncio
from collections.abc import Callable
from time import perf_counter
from typing import ClassVar

from triage_server.inputs.errors import Overloaded
from triage_server.inputs.limits import MAX_BATCH_BYTES, MAX_UNFINISHED_BYTES, MIB

SLICE_BYTES = 4_096
_SECONDS_A_TURN = 0.002


class Intake:
    """Feeds a parser a slice at a time while it `is_ready`, and reads no more until all is fed."""

    _unfinished: ClassVar[dict["Intake", int]] = {}
    """The bytes of each message that is still arriving, with the longest silent first."""
    _unfinished_bytes: ClassVar[int] = 0

    def __init__(
        self,
        transport: asyncio.Transport,
        feed: Callable[[bytes], None],
        is_ready: Callable[[], bool],
        refuse: Callable[[Overloaded], None],
    ) -> None:
        self._transport = transport
        self._feed, self._is_ready, self._refuse = feed, is_ready, refuse
        self._loop = asyncio.get_running_loop()
        self._is_scheduled = False
        self.is_paused = False
        self.rest = bytearray()
        self.message_bytes = 0

    def take(self, data: bytes) -> None:
        self.rest += data
        self._work()

    def wake(self) -> None:
        """The parser may be ready again."""
        if self.is_paused and not self._is_scheduled:
            self._is_scheduled = True
            self._loop.call_soon(self._resume)

    def message_ended(self) -> None:
        self.message_bytes = 0
        Intake._unfinished_bytes -= self._unfinished.pop(self, 0)

    def close(self) -> None:
        """The connection is gone, or has passed to another protocol."""
        self.rest.clear()
        self.message_ended()

    def _resume(self) -> None:
        self._is_scheduled = False
        self._work()

    def _work(self) -> None:
        transport, rest, until = self._transport, self.rest, perf_counter() + _SECONDS_A_TURN
        has_time = True
        while rest and has_time and self._is_ready() and not transport.is_closing():
            piece = bytes(rest[:SLICE_BYTES])
            del rest[:SLICE_BYTES]
            self.message_bytes += len(piece)
            self._feed(piece)
            has_time = perf_counter() < until
        if transport.is_closing():
            return
        if self.is_paused != bool(rest):
            self.is_paused = bool(rest)
            (transport.pause_reading if rest else transport.resume_reading)()
        if not has_time:
            self.wake()
        if self.message_bytes > SLICE_BYTES:
            self._charge()

    def _charge(self) -> None:
        # Anything longer is an upload, which goes to disk as it comes.
        held, unfinished = min(self.message_bytes, MAX_BATCH_BYTES), self._unfinished
        Intake._unfinished_bytes += held - unfinished.pop(self, 0)
        unfinished[self] = held
        while Intake._unfinished_bytes > MAX_UNFINISHED_BYTES:
            stalest = next(iter(unfinished))
            stalest.close()
            stalest._refuse(
                Overloaded(
                    f"Messages that are still arriving hold {MAX_UNFINISHED_BYTES // MIB} MiB, "
                    "and this one was silent longest. Send it again."
                )
            )
