"""Uvicorn's HTTP protocol, sending a POST's headers together with its body.

Uvicorn writes them one after the other, and a write costs more than grading a step.
"""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class _JoinedWrites:
    """The transport of one reply. The head of a 200 waits for the write of its body."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head = b""
        self._has_started = False

    def write(self, data: bytes) -> None:
        if not self._has_started and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""
        self._has_started = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class OneWriteProtocol(HttpToolsProtocol):
    def _start_asgi_task(self, cycle: Any, app: Any) -> None:
        if cycle.scope["method"] == "POST":
            cycle.transport = _JoinedWrites(cycle.transport)
        super()._start_asgi_task(cycle, app)
