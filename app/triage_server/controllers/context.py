"""What is read from a request, with or without the framework: the caller, the address, the body."""

import re
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from litestar import Request, Response
from litestar.connection import ASGIConnection
from litestar.exceptions import HTTPException

from triage_gym_sdk import Environment, Json, Progress
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_NAME_LENGTH
from triage_server.inputs.safe_json import read_json, storable
from triage_server.installed.registry import ENVIRONMENTS, environment_named
from triage_server.playing.addressing import ADDRESSING, DEFAULT_SESSION, Address, respelt
from triage_server.playing.moment import Moment
from triage_server.services.container import Services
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
_EPISODE_COOKIE = re.compile(rb"(?:^|[; ])triage_episode_([^=; ]+)=([0-9a-f-]{36})")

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


def checked_name(name: str | list[str] | None, source: str) -> str | None:
    if isinstance(name, list):
        raise Invalid(f"{source} is given twice. Give it once.", field=source)
    if name and (len(name) > MAX_NAME_LENGTH or "\x00" in name):
        raise Invalid(
            f"{source} must be at most {MAX_NAME_LENGTH} characters, with no NUL.", field=source
        )
    return name or None


def query_of(scope: Any) -> Json:
    """A name that is given several values has a list of them."""
    given: dict[str, dict[str, None]] = {}
    for name, value in parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True):
        given.setdefault(storable(name), {})[storable(value)] = None
    return {
        name: [*values] if len(values) > 1 else next(iter(values)) for name, values in given.items()
    }


def options_in(scope: Any) -> Json:
    """The query, less what says which episode is meant."""
    given = respelt(query_of(scope))
    return {name: value for name, value in given.items() if name not in ADDRESSING}


def with_options(options: Json, body: Any) -> Any:
    """A body, with the options that its URL adds. The two must not disagree."""
    if not options or not isinstance(body, dict | None):
        return body
    given = {name: value for name, value in (body or {}).items() if value is not None}
    for name in options.keys() & given.keys():
        if str(options[name]).casefold() != str(given[name]).casefold():
            raise Invalid(
                f"{name[:80]} is in the URL and in the body, and they differ.", field=name[:80]
            )
    return options | given


def address_of(
    scope: Any, services: Services, default_session: str | None = DEFAULT_SESSION
) -> Address:
    environment, cookies = environment_at(scope["path"], services), b""
    given: Json = {}
    for header, value in scope["headers"]:
        if header in _ADDRESS_HEADERS:
            given[_ADDRESS_HEADERS[header]] = value.decode(errors="replace")
        elif header == b"cookie":
            cookies += b";" + value
    if scope["query_string"]:
        query = respelt(query_of(scope))
        for name in query.keys() & {"session", "episode"}:
            raise Invalid(f"{name!r} is unknown. Did you mean '{name}_id'?", field=name)
        given |= {name: query[name] for name in ADDRESSING if query.get(name)}
    session, episode, key = (checked_name(given.get(name), name) for name in ADDRESSING)
    if cookies and default_session and not (session or episode):
        own = dict(_EPISODE_COOKIE.findall(cookies)).get(environment.name.encode())
        episode = own and own.decode()
    return Address(environment, session or default_session, episode, key)


def cookie_for(started: Moment[Progress]) -> str:
    """With it, a caller that names no session comes back to its own episode, on any replica."""
    return f"triage_episode_{started.environment}={started.id}; Path=/; HttpOnly; SameSite=Lax"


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
