"""Uvicorn's WebSocket protocol, metered. It reads nothing while a client leaves replies unread."""

import asyncio
from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from triage_server.hosting.intake import Intake
from triage_server.inputs.errors import Overloaded

_TRY_AGAIN_LATER = 1013


class MeteredProtocol(WebSocketsSansIOProtocol):
    frames: list[Any]
    _is_idle = False
    """The app has answered every message, and waits for the next."""
    _must_close = False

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

    async def receive(self) -> Any:
        if self._must_close:
            self._must_close = False
            self.queue = asyncio.Queue()
            super().shutdown()
        self._intake.wake()
        self._is_idle = True
        try:
            return await super().receive()
        finally:
            self._is_idle = False

    async def send(self, message: Any) -> None:
        await super().send(message)
        self._intake.wake()

    def shutdown(self) -> None:
        """Uvicorn would close at once, and lose the reply to a step that is being committed."""
        if self.close_sent or not self.handshake_complete or (self._is_idle and self.queue.empty()):
            super().shutdown()
        else:
            self._must_close = True
