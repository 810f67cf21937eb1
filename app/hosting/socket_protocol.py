"""Uvicorn's WebSocket protocol, fitted to a client that sends one message and awaits its reply.

Such a client's message nearly always arrives as one whole text frame in one read. That case, and a
plain text reply, skip the general parser and writer, which cost as much as grading the step.
"""

import asyncio
from collections import deque
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import apply_mask  # type: ignore[attr-defined]
from websockets.protocol import State

# RFC 6455, section 5.2.
_WHOLE_TEXT = 0x81
_MASKED = 0x80
_TWO_BYTE_LENGTH = 126
_MASK_BYTES = 4


def _payload_start(data: bytes) -> int | None:
    """Where the payload starts, if the data is exactly one masked frame of under 64 KiB."""
    if len(data) < 2 + _MASK_BYTES:
        return None
    start, length = 2 + _MASK_BYTES, data[1] - _MASKED
    if length == _TWO_BYTE_LENGTH:
        start, length = start + 2, int.from_bytes(data[2:4])
    elif not 0 <= length < _TWO_BYTE_LENGTH:
        return None
    return start if start + length == len(data) else None


class _Mailbox:
    """What Uvicorn uses of a queue. With one reader, an event can go straight to it."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._events: deque[Any] = deque()
        self.reader: asyncio.Future[Any] | None = None
        """Set while the app has answered every event, and waits for the next."""

    def empty(self) -> bool:
        return not self._events

    def put_nowait(self, event: Any) -> None:
        reader, self.reader = self.reader, None
        if reader is None or reader.cancelled():
            self._events.append(event)
        else:
            reader.set_result(event)

    def get(self) -> asyncio.Future[Any]:
        future = self._loop.create_future()
        if self._events:
            future.set_result(self._events.popleft())
        else:
            self.reader = future
        return future


class TurnTakingProtocol(WebSocketsSansIOProtocol):
    queue: Any
    _must_close = False
    _reads_are_frames = True
    """Until one read is anything but a frame. From then on the general parser takes them all."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.queue = _Mailbox(self.loop)

    def data_received(self, data: bytes) -> None:
        if not self.handshake_complete:
            super().data_received(data)
            self._reads_are_frames &= data.find(b"\r\n\r\n") == len(data) - 4
            return
        start = _payload_start(data) if self._reads_are_frames else None
        self._reads_are_frames = start is not None
        is_its_turn = self.queue.reader is not None and self.conn.state is State.OPEN
        if start and is_its_turn and data[0] == _WHOLE_TEXT and not self.frames:
            payload = apply_mask(data[start:], data[start - _MASK_BYTES : start])
            # As bytes: the app decodes them, and names the fault if they are not UTF-8.
            self.queue.put_nowait({"type": "websocket.receive", "bytes": payload})
        else:
            super().data_received(data)

    async def receive(self) -> Any:
        if self._must_close:
            self._must_close = False
            super().shutdown()
            return {"type": "websocket.disconnect", "code": 1012}
        return await super().receive()

    async def send(self, message: Any) -> None:
        is_flowing = self.conn.state is State.OPEN and self.writable.is_set()
        if message.get("text") and is_flowing and not self.disconnected:
            payload = message["text"].encode()
            if _TWO_BYTE_LENGTH <= len(payload) < 2**16:
                length = len(payload).to_bytes(2)
                self.transport.write(b"%c%c%b%b" % (_WHOLE_TEXT, _TWO_BYTE_LENGTH, length, payload))
                return
        await super().send(message)

    def shutdown(self) -> None:
        """Uvicorn would close at once, and lose the reply to a step that is being committed."""
        if self.close_sent or not self.handshake_complete or self.queue.reader is not None:
            super().shutdown()
        else:
            self._must_close = True
