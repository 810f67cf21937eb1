"""Uvicorn's WebSocket protocol, metered. It reads nothing while a client leaves replies unread."""

import asyncio
from collections import deque
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from triage_server.hosting.intake import Intake
from triage_server.inputs.errors import Overloaded

_TRY_AGAIN_LATER = 1013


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


class MeteredProtocol(WebSocketsSansIOProtocol):
    queue: Any
    frames: list[Any]
    _must_close = False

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
        if self.handshake_initiated:
            self._intake.take(data)
        else:
            super().data_received(data)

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
        """Beside ASGI's `text`, it takes `utf8`: text that is encoded already."""
        if "utf8" in message:
            message = {"type": message["type"], "text": message["utf8"].decode()}
        await super().send(message)
        self._intake.wake()

    def shutdown(self) -> None:
        """Uvicorn would close at once, and lose the reply to a step that is being committed."""
        if self.close_sent or not self.handshake_complete or self.queue.reader is not None:
            super().shutdown()
        else:
            self._must_close = True
