"""A way round the general WebSocket parser and writer, which cost as much as grading a step.

A player sends one message and awaits its reply, so a read is nearly always one whole text frame.
Anything else, and anything out of turn, takes the metered way.
"""

from typing import Any

from websockets.frames import Frame, apply_mask  # type: ignore[attr-defined]
from websockets.protocol import OPEN

from triage_server.hosting.socket_protocol import MeteredProtocol

# RFC 6455, section 5.2.
_WHOLE_TEXT = 0x81
_MASKED = 0x80
_TWO_BYTE_LENGTH = 126
_EIGHT_BYTE_LENGTH_FROM = 2**16
_MASK_BYTES = 4
_SHORT_HEAD, _MEDIUM_HEAD, _LONG_HEAD = (2 + more + _MASK_BYTES for more in (0, 2, 8))
_MEDIUM_REPLY = bytes((_WHOLE_TEXT, _TWO_BYTE_LENGTH))


def _least_size(frame: Frame) -> int:
    length = len(frame.data)
    if length < _TWO_BYTE_LENGTH:
        return _SHORT_HEAD + length
    return (_MEDIUM_HEAD if length < _EIGHT_BYTE_LENGTH_FROM else _LONG_HEAD) + length


def _text_in(data: bytes) -> bytes | None:
    """The payload, if the data is exactly one text frame of under 64 KiB."""
    if len(data) <= _SHORT_HEAD or data[0] != _WHOLE_TEXT:
        return None
    head, length = _SHORT_HEAD, data[1] - _MASKED
    if length == _TWO_BYTE_LENGTH:
        head, length = _MEDIUM_HEAD, data[2] << 8 | data[3]
    elif length > _TWO_BYTE_LENGTH:
        return None
    if head + length != len(data):
        return None
    return apply_mask(data[head:], data[head - _MASK_BYTES : head])


class WholeFrameProtocol(MeteredProtocol):
    _unparsed = 0
    """Bytes that took the metered way, and are in no frame that has ended."""

    def data_received(self, data: bytes) -> None:
        is_awaited = self.queue.reader is not None and self.conn.state is OPEN
        if is_awaited and not (self._unparsed or self.frames) and (text := _text_in(data)):
            self.queue.put_nowait({"type": "websocket.receive", "bytes": text})
            return
        if self.handshake_initiated:
            self._unparsed += len(data)
        super().data_received(data)

    def handle_events(self) -> None:
        ended = [event for event in self.conn.events if isinstance(event, Frame)]
        self._unparsed -= sum(map(_least_size, ended))
        super().handle_events()

    async def send(self, message: Any) -> None:
        payload = message.get("utf8", b"")
        if (
            _TWO_BYTE_LENGTH <= len(payload) < _EIGHT_BYTE_LENGTH_FROM
            and self.conn.state is OPEN
            and self.writable.is_set()
            and not self.disconnected
        ):
            self.transport.write(_MEDIUM_REPLY + len(payload).to_bytes(2) + payload)
        else:
            await super().send(message)
