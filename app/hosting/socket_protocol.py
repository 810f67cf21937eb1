"""Uvicorn's WebSocket protocol, fitted to a client that sends one message and awaits its reply.

Such a client's message nearly always arrives as one whole text frame in one read. That case, and a
plain text reply, skip the general parser and writer, which cost as much as grading the step.
"""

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


class TurnTakingProtocol(WebSocketsSansIOProtocol):
    _is_idle = False
    _must_close = False
    _reads_are_frames = True
    """Until one read is anything but a frame. From then on the general parser takes them all."""

    def data_received(self, data: bytes) -> None:
        if not self.handshake_complete:
            super().data_received(data)
            self._reads_are_frames &= data.find(b"\r\n\r\n") == len(data) - 4
            return
        start = _payload_start(data) if self._reads_are_frames else None
        self._reads_are_frames = start is not None
        is_its_turn = self._is_idle and self.queue.empty() and self.conn.state is State.OPEN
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
        self._is_idle = True
        try:
            return await super().receive()
        finally:
            self._is_idle = False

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
        if self.close_sent or not self.handshake_complete or (self._is_idle and self.queue.empty()):
            super().shutdown()
        else:
            self._must_close = True
