"""What is read from a request, with or without the framework: the caller, the address, the body."""

from typing import Any
from urllib.parse import parse_qsl

import msgspec
from litestar import Request, Response
from litestar.connection import ASGIConnection
from litestar.exceptions import HTTPException

from triage_gym_sdk import Environment
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_NAME_LENGTH
from triage_server.inputs.safe_json import read_json
from triage_server.installed.registry import ENVIRONMENTS, environment_named
from triage_server.services.container import Services
from triage_server.services.play.commands import DEFAULT_SESSION, Address
from triage_server.services.sharing import LARGE_BODY, in_a_thread

Connection = ASGIConnection[Any, Any, Any, Any]
AnyRequest = Request[Any, Any, Any]
Reply = Response[bytes]

API = "/api/v1"
OWN_BASES = {
    base: each for each in reversed(ENVIRONMENTS.values()) if (base := each.compatibility.base_path)
}
_ADDRESS_HEADERS = {
    b"x-session-id": "session_id",
    b"x-episode-id": "episode_id",
    b"idempotency-key": "request_id",
}

encode = msgspec.json.Encoder().encode


def services_of(connection: Connection) -> Services:
    found: Services = connection.app.state["services"]
    return found


def environment_at(path: str, services: Services) -> Environment:
    if path.startswith("/envs/"):
        return environment_named(path.split("/")[2])
    for base, environment in OWN_BASES.items():
        if path.startswith(f"{base}/"):
            return environment
    return environment_named(services.settings.env)


def checked_name(name: str | None, source: str) -> str | None:
    if name and (len(name) > MAX_NAME_LENGTH or "\x00" in name):
        raise Invalid(
            f"{source} must be at most {MAX_NAME_LENGTH} characters, with no NUL.", field=source
        )
    return name or None


def address_of(
    scope: Any, services: Services, default_session: str | None = DEFAULT_SESSION
) -> Address:
    given = {
        _ADDRESS_HEADERS[header]: value.decode(errors="replace")
        for header, value in scope["headers"]
        if header in _ADDRESS_HEADERS
    }
    if scope["query_string"]:
        given.update(parse_qsl(scope["query_string"].decode("latin-1")))
    environment = environment_at(scope["path"], services)
    if not given:
        return Address(environment, default_session)
    session, episode, key = (checked_name(given.get(n), n) for n in _ADDRESS_HEADERS.values())
    return Address(environment, session or default_session, episode, key)


def token_in(scope: Any) -> str | None:
    scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    return token.strip().decode(errors="replace") if scheme.lower() == b"bearer" else None


async def raw_body(request: AnyRequest) -> bytes:
    try:
        return await request.body()
    except HTTPException as error:
        if error.status_code != TooLarge.status:
            raise
        raise body_too_large(request.route_handler.resolve_request_max_body_size()) from None


def body_too_large(limit: int | None) -> TooLarge:
    return TooLarge(f"The body is over the limit of {limit:,} bytes.")


async def parse_body(raw: bytes) -> Any:
    """The body as JSON, whatever its content type claims, or None if there is none."""
    if not raw or raw.isspace():
        return None
    return read_json(raw) if len(raw) < LARGE_BODY else await in_a_thread(read_json, raw)
