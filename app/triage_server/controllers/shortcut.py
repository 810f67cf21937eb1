"""Answers a plain reset or step straight over ASGI.

Litestar's routing, Request and Response cost more than grading and storing a step. So a POST to one
of the known paths, with no query, is answered here by the controller's own function.
"""

from typing import Any

from litestar import Litestar

from triage_server.controllers.context import (
    OWN_BASES,
    address_of,
    body_too_large,
    parse_body,
    token_in,
)
from triage_server.controllers.play import Call, headers_after, reset_call, step_call
from triage_server.controllers.problems import send_problem
from triage_server.inputs.errors import Malformed
from triage_server.inputs.limits import MAX_BODY_BYTES
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.services.container import Services

_JSON = (b"content-type", b"application/json")
_CALLS = {
    base + route: call
    for base in ("", *OWN_BASES, *(f"/envs/{name}" for name in ENVIRONMENTS))
    for route, call in (("/reset", reset_call), ("/step", step_call))
}


class Shortcut:
    def __init__(self, app: Litestar) -> None:
        self._app = app

    def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        if scope["type"] == "websocket":
            # Litestar wraps these twice, which a socket would pay for on every message.
            scope["channel"] = receive, send
        call = _CALLS.get(scope["path"]) if scope.get("method") == "POST" else None
        if call is None or scope["query_string"]:
            return self._app(scope, receive, send)
        return self._answer(call, scope, receive, send)

    async def _answer(self, call: Call, scope: Any, receive: Any, send: Any) -> None:
        services: Services = self._app.state["services"]
        try:
            if services.settings.api_key:
                services.access.require_player(token_in(scope))
            raw, more = b"", True
            while more:
                event = await receive()
                if "body" not in event:
                    raise Malformed("The body was cut short.")
                raw, more = raw + event["body"], event["more_body"]
                if len(raw) > MAX_BODY_BYTES:
                    raise body_too_large(MAX_BODY_BYTES)
            played = await call(services.play, address_of(scope, services), await parse_body(raw))
        except Exception as error:
            await send_problem(send, error)
            return
        content = bytes(played.encoded)
        headers = [_JSON, (b"content-length", b"%d" % len(content))]
        if call is reset_call:
            headers += [
                (name.encode(), text.encode()) for name, text in headers_after(played).items()
            ]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": content})
