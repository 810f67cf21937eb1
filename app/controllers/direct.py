"""Answers a POST straight over ASGI.

Building Litestar's Request and Response costs more than grading and storing a step, so the two
busiest routes go without.
"""

from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl

from litestar.exceptions import MethodNotAllowedException
from litestar.types import Receive, Send

from app.controllers.context import address_of, body_too_large, encode, parse_body, token_in
from app.environments.core.data import Json
from app.errors import Malformed
from app.limits import MAX_BODY_BYTES
from app.services.commands import Address
from app.services.container import Services
from app.services.environment_service import EnvironmentService

Call = Callable[[EnvironmentService, Address, Any], Awaitable[Json]]

_JSON = (b"content-type", b"application/json")


async def answer_post(
    scope: Any, receive: Receive, send: Send, call: Call, *, query_is_body: bool = False
) -> None:
    if scope.get("method") != "POST":
        raise MethodNotAllowedException("Use POST.", headers={"Allow": "POST"})
    services: Services = scope["litestar_app"].state["services"]
    if services.settings.api_key:
        services.access.require_player(token_in(scope))
    raw = b""
    while True:
        event = await receive()
        if event["type"] != "http.request":
            raise Malformed("The body was cut short.")
        raw += event["body"]
        if len(raw) > MAX_BODY_BYTES:
            raise body_too_large(MAX_BODY_BYTES)
        if not event["more_body"]:
            break
    body = parse_body(raw)
    if query_is_body and scope["query_string"] and isinstance(body, dict | None):
        query = parse_qsl(scope["query_string"].decode("latin-1").replace("%00", "\ufffd"))
        body = dict(query) | {"episode_id": None} | (body or {})
    content = encode(await call(services.play, address_of(scope), body))
    headers = [_JSON, (b"content-length", b"%d" % len(content))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": content, "more_body": False})
