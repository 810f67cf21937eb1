"""What every handler reads from a request: the services, the caller and the address."""

from typing import Any
from urllib.parse import parse_qsl

import msgspec
from litestar import Request, Response
from litestar.connection import ASGIConnection
from litestar.exceptions import HTTPException
from litestar.handlers import BaseRouteHandler

from app.environments.it_triage.environment import ItTriage
from app.errors import Invalid, TooLarge
from app.limits import MAX_NAME_LENGTH
from app.registry import environment_named
from app.safe_json import read_json
from app.services.container import Services
from app.services.play.commands import DEFAULT_SESSION, Address
from triage_gym_sdk.environment import Environment

Connection = ASGIConnection[Any, Any, Any, Any]
AnyRequest = Request[Any, Any, Any]
Reply = Response[bytes]

API = "/api/v1"
_ADDRESS_HEADERS = {
    b"x-session-id": "session_id",
    b"x-episode-id": "episode_id",
    b"idempotency-key": "request_id",
}

encode = msgspec.json.Encoder().encode


def services(connection: Connection) -> Services:
    found: Services = connection.app.state["services"]
    return found


def _environment_in(scope: Any, available: Services) -> Environment:
    path = scope["path"]
    if path.startswith("/envs/"):
        return environment_named(path.split("/")[2])
    if path.startswith(API):
        return environment_named(ItTriage.name)
    return environment_named(available.settings.env)


def environment_of(connection: Connection) -> Environment:
    return _environment_in(connection.scope, services(connection))


def _checked(name: str | None, source: str) -> str | None:
    if name and (len(name) > MAX_NAME_LENGTH or "\x00" in name):
        raise Invalid(
            f"{source} must be at most {MAX_NAME_LENGTH} characters, with no NUL.", field=source
        )
    return name or None


def name_from(connection: Connection, query: str | None, header: str | None = None) -> str | None:
    """A short name, from a query parameter or else a header."""
    found = _checked(connection.query_params.get(query), query) if query else None
    return found or (_checked(connection.headers.get(header), header) if header else None)


def address_of(
    scope: Any, available: Services, default_session: str | None = DEFAULT_SESSION
) -> Address:
    given = {
        _ADDRESS_HEADERS[header]: value.decode(errors="replace")
        for header, value in scope["headers"]
        if header in _ADDRESS_HEADERS
    }
    if scope["query_string"]:
        given.update(parse_qsl(scope["query_string"].decode("latin-1")))
    if not given:
        return Address(_environment_in(scope, available), default_session)
    session, episode, key = (_checked(given.get(name), name) for name in _ADDRESS_HEADERS.values())
    return Address(_environment_in(scope, available), session or default_session, episode, key)


def address_for(connection: Connection, default_session: str | None = DEFAULT_SESSION) -> Address:
    return address_of(connection.scope, services(connection), default_session)


def token_in(scope: Any) -> str | None:
    scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
    return token.strip().decode(errors="replace") if scheme.lower() == b"bearer" else None


def bearer_token(connection: Connection) -> str | None:
    return token_in(connection.scope)


def is_admin(connection: Connection) -> bool:
    return services(connection).access.is_admin(bearer_token(connection))


async def players_only(connection: Connection, _: BaseRouteHandler) -> None:
    services(connection).access.require_player(bearer_token(connection))


async def admin_only(connection: Connection, _: BaseRouteHandler) -> None:
    services(connection).access.require_admin(bearer_token(connection))


async def raw_body(request: AnyRequest) -> bytes:
    try:
        return await request.body()
    except HTTPException as error:
        if error.status_code != TooLarge.status:
            raise
        raise body_too_large(request.route_handler.resolve_request_max_body_size()) from None


def body_too_large(limit: int | None) -> TooLarge:
    return TooLarge(f"The body is over the limit of {limit:,} bytes.")


def parse_body(raw: bytes) -> Any:
    """The body as JSON, whatever its content type claims, or None if there is none."""
    return read_json(raw) if raw and not raw.isspace() else None


async def json_body(request: AnyRequest) -> Any:
    return parse_body(await raw_body(request))


def reply(content: object) -> Reply:
    return Response(encode(content), media_type="application/json", status_code=200)
