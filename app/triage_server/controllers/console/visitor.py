"""Who is at the browser, what they may open, and whether a form is their own."""

import re
from hmac import compare_digest
from urllib.parse import parse_qsl

from litestar import Response
from litestar.handlers import BaseRouteHandler
from msgspec import Struct

from triage_server.controllers.context import AnyRequest, Connection, raw_body, services_of
from triage_server.inputs.errors import Forbidden, Unauthorized
from triage_server.inputs.safe_json import storable
from triage_server.services.administration.callers import CALLER
from triage_server.services.administration.console_sessions import LIFETIME, form_token, new_cookie
from triage_server.services.reports.queries import each_once
from triage_server.web.rendering import CONSOLE

COOKIE = "triage_console"
_COOKIE_FORM = re.compile(r"[\w-]{43}", re.ASCII)


class SignInNeeded(Unauthorized):
    """Answered by sending the browser to the sign-in page."""


class Visitor(Struct, frozen=True):
    cookie: str
    is_new: bool
    token: str | None = None
    is_admin: bool = False

    @property
    def form_token(self) -> str:
        return form_token(self.cookie)


def visitor_of(connection: Connection) -> Visitor:
    """Until a guard has looked the cookie up, nobody is signed in."""
    if "visitor" not in connection.state:
        cookie = connection.cookies.get(COOKIE, "")
        is_new = not _COOKIE_FORM.fullmatch(cookie)
        connection.state["visitor"] = Visitor(new_cookie() if is_new else cookie, is_new)
    visitor: Visitor = connection.state["visitor"]
    return visitor


async def identify(connection: Connection, _: BaseRouteHandler) -> None:
    visitor, available = visitor_of(connection), services_of(connection)
    if not visitor.is_new:
        token = await available.console_sessions.token_behind(visitor.cookie)
        is_admin = available.access.is_admin(token)
        connection.state["visitor"] = Visitor(visitor.cookie, False, token, is_admin)
        CALLER.set(max(CALLER.get(), available.access.caller(token)))


async def signed_in_admin(connection: Connection, _: BaseRouteHandler) -> None:
    if not visitor_of(connection).is_admin:
        raise SignInNeeded("Sign in with the admin token first.")


async def admitted_player(connection: Connection, _: BaseRouteHandler) -> None:
    if services_of(connection).settings.api_key and visitor_of(connection).token is None:
        raise SignInNeeded("Sign in with this server's API key first.")


def check_form_token(request: AnyRequest, presented: str) -> None:
    if not compare_digest(presented.encode(), visitor_of(request).form_token.encode()):
        raise Forbidden(
            "This form is from before a sign-in or sign-out, or from another site. "
            "Open its page again, and send it from there."
        )


async def own_form(request: AnyRequest, *, keep_blank: bool = False) -> dict[str, str]:
    """The fields of a form that one of our pages gave to this browser."""
    pairs = parse_qsl((await raw_body(request)).decode(errors="replace"), keep_blank)
    form = {name: storable(value).replace("\r\n", "\n") for name, value in each_once(pairs).items()}
    check_form_token(request, form.pop("form_token", ""))
    return form


def set_cookie(request: AnyRequest, response: Response[bytes], cookie: str) -> None:
    # Behind a proxy that ends TLS, only these headers say that the browser used it.
    told = (request.headers.get(name, "") for name in ("origin", "x-forwarded-proto"))
    response.set_cookie(
        COOKIE,
        cookie,
        max_age=int(LIFETIME.total_seconds()),
        path=CONSOLE,
        secure=any(each.startswith("https") for each in told),
        httponly=True,
        samesite="lax",
    )
