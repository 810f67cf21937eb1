"""Uvicorn's HTTP protocol, with bounds on headers, pipelined requests and unfinished bodies."""

import asyncio
from typing import Any

import msgspec
from uvicorn.protocols.http.flow_control import FlowControl
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from triage_server.controllers.problems import headers_of, problem
from triage_server.hosting.intake import Intake
from triage_server.inputs.errors import HeadersTooLarge, TriageError
from triage_server.inputs.limits import MAX_HEADER_BYTES


class _Flow(FlowControl):
    """Leaves the socket to the intake."""

    def __init__(self, transport: asyncio.Transport, intake: Intake) -> None:
        super().__init__(transport)
        self._intake = intake

    def pause_reading(self) -> None:
        self.read_paused = True

    def resume_reading(self) -> None:
        self.read_paused = False
        self._intake.wake()


class BoundedProtocol(HttpToolsProtocol):
    _head_bytes = 0
    """What has come since the last byte of a body: a request's line, its headers or trailers."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._intake = Intake(transport, self._parse, self._is_ready, self._refuse)
        self.flow = _Flow(transport, self._intake)

    def connection_lost(self, exc: Exception | None) -> None:
        self._intake.close()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._intake.take(data)

    def _is_ready(self) -> bool:
        return not (self.flow.read_paused or self.pipeline)

    def _parse(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEADER_BYTES:
            limit = f"{MAX_HEADER_BYTES:,} bytes"
            self._refuse(HeadersTooLarge(f"The URL and the headers are over the limit of {limit}."))

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        self._intake.message_ended()
        super().on_message_complete()

    def handle_websocket_upgrade(self) -> None:
        self._intake.close()
        super().handle_websocket_upgrade()

    def _refuse(self, error: TriageError) -> None:
        if not self.cycle or self.cycle.response_complete or not self.cycle.response_started:
            body = msgspec.json.encode(problem(error))
            fields = [*headers_of(error.status, body), (b"connection", b"close")]
            head = b"".join([b"%b: %b\r\n" % field for field in fields])
            self.transport.write(b"%b%b\r\n%b" % (STATUS_LINE[error.status], head, body))
        self.transport.close()
