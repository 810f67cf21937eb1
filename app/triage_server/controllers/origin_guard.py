"""Keeps pages from other origins from driving the server or reading from it."""

import ipaddress
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from triage_server.controllers.problems import send_problem
from triage_server.inputs.errors import Forbidden
from triage_server.runtime.settings import Settings

# A link from another site may open these, since showing them changes nothing.
_PAGES = ("/console", "/docs", "/swagger-ui")
_PRIVATE_ENDINGS = (".localhost", ".internal", ".svc", ".svc.cluster.local")


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


@lru_cache(maxsize=256)
def _is_our_name(host_header: bytes, allowed: frozenset[str]) -> bool:
    """DNS rebinding needs a public name, which an address or a name with no dot can't be."""
    try:
        host = urlsplit(f"//{host_header.decode('latin-1')}").hostname or ""
    except ValueError:
        return False
    return (
        host in allowed or "." not in host or host.endswith(_PRIVATE_ENDINGS) or _is_address(host)
    )


class OriginGuard:
    def __init__(self, app: Any, settings: Settings) -> None:
        self._app = app
        listed = settings.allowed_hosts.lower().replace(",", " ").split()
        self._allowed = frozenset([*listed, *settings.space_host.lower().split(",")])
        self._checks_host = "*" not in listed and (bool(listed) or is_loopback(settings.host))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        reason = None if scope["type"] == "lifespan" else self._objection(scope)
        if reason is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await send_problem(send, Forbidden(reason))

    def _objection(self, scope: Any) -> str | None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"")
        if self._checks_host and not _is_our_name(host, self._allowed):
            name = host.decode("latin-1")[:100]
            return f"This server is not known as {name!r}. Add it to TRIAGE_ALLOWED_HOSTS."
        origin = headers.get(b"origin")
        is_foreign = origin is not None and origin.partition(b"://")[2] != host
        if headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            path = scope["path"]
            opens_a_page = (
                scope.get("method") == "GET"
                and headers.get(b"sec-fetch-mode") == b"navigate"
                and (path == "/" or path.startswith(_PAGES) or path.endswith(_PAGES))
            )
            is_foreign = not opens_a_page
        return "Requests from a page of another origin are refused." if is_foreign else None
