"""Clients that no library would be: they never read, or never finish."""

import socket
import time

from websockets.frames import Frame, Opcode

_UPGRADE = (
    b"GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def frame(payload: bytes, opcode: int = Opcode.TEXT, *, final: bool = True) -> bytes:
    return Frame(Opcode(opcode), payload, final).serialize(mask=True)


def open_socket(port: int, *, upgrade: bool = False) -> socket.socket:
    raw = socket.create_connection(("127.0.0.1", port), timeout=30)
    if upgrade:
        raw.sendall(_UPGRADE)
        assert raw.recv(4096).startswith(b"HTTP/1.1 101")
    return raw


def flood(raw: socket.socket, data: bytes, seconds: float) -> int:
    """Send it over and over, until the server stops reading. Returns the bytes that it took."""
    raw.settimeout(1)
    sent, until = 0, time.monotonic() + seconds
    try:
        while time.monotonic() < until:
            raw.sendall(data)
            sent += len(data)
    except OSError:
        pass
    return sent
