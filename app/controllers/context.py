"""What every handler reads from a request: the services, the caller and the address."""

from typing import Any

import msgspec
from litestar import Request, Response
from litestar.connection import ASGIConnection
from litestar.exceptions import HTTPException
from litestar.handlers import BaseRouteHandler

from app.environments.core.environment import Environment
from app.environments.core.safe_json import read_json
from app.environments.it_triage.environment import ItTriage
from app.environments.registry import environment_named
from app.errors import Invalid, TooLarge
from app.limits import MAX_NAME_LENGTH
from app.services.commands import DEFAULT_SESSION, Address
from app.services.container import Services

Connection = ASGIConnection[Any, Any, Any, Any]
AnyRequest = Request[Any, Any, Any]
Reply = Response[bytes]

API = "/api/v1"

encode = msgspec.json.Encoder().encode


def services(connection: Connection) -> Services:
    found: Services = connection.app.state["services"]
    return found


def environment_of(connection: Connection) -> Environment:
    if "env" in connection.path_params:
        return environment_named(connection.path_params["env"])
    if connection.scope["path"].startswith(API):
        return environment_named(ItTriage.name)
    return environment_named(services(connection).settings.env)


def name_from(connection: Connection, query: str | None, header: str | None = None) -> str | None:
    """A short name, from a query parameter or else a header."""
    source, value = query, None
    if query and connection.scope["query_string"]:
        value = connection.query_params.get(query)
    if not value and header:
        source, value = header, connection.headers.get(header)
    if value and (len(value) > MAX_NAME_LENGTH or "\x00" in value):
        raise Invalid(
            f"{source} must be at most {MAX_NAME_LENGTH} characters, with no NUL.", field=source
        )
    return value or None


def address_of(connection: Connection, default_session: str | None = DEFAULT_SESSION) -> Address:
    return Address(
        environment_of(connection),
        name_from(connection, "session_id", "X-Session-Id") or default_session,
        name_from(connection, "episode_id", "X-Episode-Id"),
        name_from(connection, None, "Idempotency-Key"),
    )


def bearer_token(connection: Connection) -> str | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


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
        limit = request.route_handler.resolve_request_max_body_size()
        raise TooLarge(f"The body is over the limit of {limit:,} bytes.") from None


async def json_body(request: AnyRequest) -> Any:
    """The body as JSON, whatever its content type claims, or None if there is none."""
    raw = await raw_body(request)
    return read_json(raw) if raw and not raw.isspace() else None


def reply(content: object) -> Reply:
    return Response(encode(content), media_type="application/json", status_code=200)
