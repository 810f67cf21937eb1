"""Says who calls, before any route is chosen."""

from typing import Any
from urllib.parse import urlsplit

from triage_server.controllers.context import token_in
from triage_server.controllers.origin_guard import is_loopback
from triage_server.runtime.settings import Settings
from triage_server.services.administration.access import Access
from triage_server.services.administration.callers import CALLER, Caller

_PROXIED = (b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip", b"via")


def _is_this_machine(name: str) -> bool:
    """A name with no dot is that of a container beside this one."""
    is_bare = not any(mark in name for mark in ".:")
    return is_bare or is_loopback(name) or name.endswith((".localhost", ".docker.internal"))


def _is_proxied(scope: Any) -> bool:
    headers = dict(scope["headers"])
    try:
        host = urlsplit(f"//{headers.get(b'host', b'').decode('latin-1')}").hostname
    except ValueError:
        return True
    return not (headers.keys().isdisjoint(_PROXIED) and _is_this_machine(host or ""))


class Callers:
    def __init__(self, app: Any, settings: Settings) -> None:
        self._app, self._access = app, Access(settings)
        names = settings.allowed_hosts.lower().replace(",", " ").split()
        self._is_local = (
            is_loopback(settings.published_on or settings.host)
            and not settings.space_host
            and all(name != "*" and _is_this_machine(name) for name in names)
        )

    def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        if scope["type"] != "lifespan":
            caller = self._access.caller(token_in(scope))
            is_here = caller is Caller.STRANGER and self._is_local and not _is_proxied(scope)
            CALLER.set(Caller.PLAYER if is_here else caller)
        return self._app(scope, receive, send)
