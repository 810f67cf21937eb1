"""Uvicorn's WebSocket protocol, fitted to a client that sends one message and awaits its reply."""

from typing import Any

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol


class TurnTakingProtocol(WebSocketsSansIOProtocol):
    _is_idle = False
    _must_close = False

    def send_receive_event_to_app(self) -> None:
        # Uvicorn stops and restarts reading around every message, at two system calls each.
        # That is only needed of a client that sends ahead of its replies.
        if self._is_idle and self.queue.empty() and not self.read_paused:
            self.read_paused = True
            super().send_receive_event_to_app()
            self.read_paused = False
        else:
            super().send_receive_event_to_app()

    async def receive(self) -> Any:
        if self._must_close:
            self._must_close = False
            super().shutdown()
            return {"type": "websocket.disconnect", "code": 1012}
        self._is_idle = True
        try:
            return await super().receive()
        finally:
            self._is_idle = False

    def shutdown(self) -> None:
        """Uvicorn would close at once, and lose the reply to a step that is being committed."""
        if self.close_sent or not self.handshake_complete or (self._is_idle and self.queue.empty()):
            super().shutdown()
        else:
            self._must_close = True
