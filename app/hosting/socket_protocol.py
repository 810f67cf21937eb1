"""Uvicorn's WebSocket protocol, fitted to a client that sends one message and awaits its reply.

Such a client's message nearly always arrives as one whole text frame in one read. That case, and a
plain text reply, skip the general parser and writer, which cost as much as grading the step.
Everything else is metered, and is not read while the client leaves its replies unread.
"""

import asyncio
from collections import deque
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import apply_mask  # type: ignore[attr-defined]
from websockets.protocol import State

from app.errors import Overloaded
from app.hosting.intake import Intake

# RFC 6455, section 5.2.
_WHOLE_TEXT = 0x81
_MASKED = 0x80
_TWO_BYTE_LENGTH = 126
_MASK_BYTES = 4
_TRY_AGAIN_LATER = 1013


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
    frames: list[Any]
    _must_close = False
    _reads_are_frames = True
    """Until one read is anything but a frame. From then on the general parser takes them all."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.queue = _Mailbox(self.loop)

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._intake = Intake(transport, super().data_received, self._is_ready, self._refuse)

    def connection_lost(self, exc: Exception | None) -> None:
        self._intake.close()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self.handshake_initiated:
            super().data_received(data)
            return
        start = _payload_start(data) if self._reads_are_frames else None
        self._reads_are_frames = start is not None
        is_its_turn = self.queue.reader is not None and self.conn.state is State.OPEN
        is_next = not (self.frames or self._intake.rest)
        if start and is_its_turn and is_next and data[0] == _WHOLE_TEXT:
            payload = apply_mask(data[start:], data[start - _MASK_BYTES : start])
            # As bytes: the app decodes them, and names the fault if they are not UTF-8.
            self.queue.put_nowait({"type": "websocket.receive", "bytes": payload})
        else:
            self._intake.take(data)

    def _is_ready(self) -> bool:
        return self.writable.is_set() and (self.queue.empty() or self.close_sent)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._intake.wake()

    def handle_cont(self, event: Any) -> None:
        # One buffer, as a fragment of a byte would take forty as an object.
        if type(self.frames[0]) is bytes:
            self.frames[0] = bytearray(self.frames[0])
        self.frames[0] += event.data
        if event.fin:
            self.send_receive_event_to_app()

    def send_receive_event_to_app(self) -> None:
        message, self.frames = bytes(self.frames[0]), []
        self._intake.message_ended()
        if not self.close_sent:
            self.queue.put_nowait({"type": "websocket.receive", "bytes": message})

    def handle_ping(self) -> None:
        super().handle_ping()
        self._control_frame_ended()

    def handle_pong(self, event: Any) -> None:
        super().handle_pong(event)
        self._control_frame_ended()

    def _control_frame_ended(self) -> None:
        if not self.frames:
            self._intake.message_ended()

    def _refuse(self, error: Overloaded) -> None:
        self.conn.fail(_TRY_AGAIN_LATER, str(error))
        self.transport.write(b"".join(self.conn.data_to_send()))
        self.close_sent, self.frames = True, []
        self.transport.close()

    def receive(self) -> Any:
        if self._must_close:
            self._must_close = False
            self.queue = _Mailbox(self.loop)
            super().shutdown()
        elif self._intake.is_paused:
            self._intake.wake()
        return self.queue.get()

    async def send(self, message: Any) -> None:
        is_flowing = self.conn.state is State.OPEN and self.writable.is_set()
        if message.get("text") and is_flowing and not self.disconnected:
            payload = message["text"].encode()
            if _TWO_BYTE_LENGTH <= len(payload) < 2**16:
                length = len(payload).to_bytes(2)
                self.transport.write(b"%c%c%b%b" % (_WHOLE_TEXT, _TWO_BYTE_LENGTH, length, payload))
                return
        await super().send(message)
        self._intake.wake()

    def shutdown(self) -> None:
        """Uvicorn would close at once, and lose the reply to a step that is being committed."""
        if self.close_sent or not self.handshake_complete or self.queue.reader is not None:
            super().shutdown()
        else:
            self._must_close = True
