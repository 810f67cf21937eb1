"""Errors as RFC 9457 problem documents."""

import logging
from http import HTTPStatus
from typing import Any

from litestar import Response
from litestar.exceptions import HTTPException
from msgspec import Struct

from triage_gym_sdk.data import Json
from triage_server.controllers.context import AnyRequest, Reply, encode
from triage_server.inputs.errors import TriageError
from triage_server.runtime import telemetry

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Problem(Struct):
    title: str
    status: int
    detail: str
    field: str | None = None


def problem(error: Exception) -> Json:
    """Describe an error and count it. The text of an unforeseen one goes to the log alone."""
    field = None
    if isinstance(error, TriageError):
        status, detail, field = error.status, str(error), error.field
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
        if isinstance(error.extra, list) and error.extra:
            field = error.extra[0].get("key")
            detail = f"{field} is not valid: {error.extra[0].get('message')}."
    else:
        logger.error("A request failed.", exc_info=error)
        status, detail = 500, "The server failed. Its log has the cause."
    telemetry.REFUSALS.labels(status).inc()
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
    }
    return document | {"field": field} if field else document


def problem_response(_: AnyRequest, error: Exception) -> Reply:
    document = problem(error)
    headers = getattr(error, "headers", None) or _HEADERS.get(document["status"])
    return Response(
        encode(document), status_code=document["status"], media_type=MEDIA_TYPE, headers=headers
    )


def headers_of(status: int, body: bytes) -> list[tuple[bytes, bytes]]:
    fields = {"Content-Type": MEDIA_TYPE, "Content-Length": str(len(body))}
    return [
        (key.encode(), text.encode()) for key, text in (fields | _HEADERS.get(status, {})).items()
    ]


async def send_problem(send: Any, error: Exception) -> None:
    """The same, from in front of Litestar."""
    document = problem(error)
    status, body = document["status"], encode(document)
    await send(
        {"type": "http.response.start", "status": status, "headers": headers_of(status, body)}
    )
    await send({"type": "http.response.body", "body": body})
