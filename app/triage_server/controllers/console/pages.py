"""Answers a browser: a page, a redirect, or an error that it can read."""

import re

from litestar import Response
from msgspec import Struct

from triage_server.controllers.console.visitor import SignInNeeded, set_cookie, visitor_of
from triage_server.controllers.context import AnyRequest, Reply
from triage_server.controllers.problems import problem
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.services.reports.queries import TASK_KEYS
from triage_server.web.rendering import CONSOLE, TEMPLATES, url

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_OUR_PAGE = re.compile(rf"{CONSOLE}(/[\w-]+)*/?(\?[!-~]*)?", re.ASCII)


def is_our_page(address: str) -> bool:
    return _OUR_PAGE.fullmatch(address) is not None


def known_to(shape: type[Struct], request: AnyRequest) -> dict[str, str]:
    """The query without what mail and chat programs add to a link, such as `utm_source`."""
    given = request.query_params
    return {name: given[name] for name in given if name in shape.__struct_fields__}


def _address_of(request: AnyRequest) -> str:
    return f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")


def page(request: AnyRequest, template: str, status: int = 200, /, **values: object) -> Reply:
    visitor = visitor_of(request)
    shared = {
        "is_admin": visitor.is_admin,
        "is_signed_in": visitor.token is not None,
        "form_token": visitor.form_token,
        "here": None if template == "sign_in" else _address_of(request),
        "query": dict(request.query_params),
        "environments": ENVIRONMENTS,
        "task_keys": TASK_KEYS,
        "error": None,
    }
    html = TEMPLATES.get_template(f"{template}.html").render(shared | values)
    response = Response(html.encode(), status_code=status, media_type="text/html", headers=HEADERS)
    if visitor.is_new:
        set_cookie(request, response, visitor.cookie)
    return response


def framed_page() -> Reply:
    """For a host such as Hugging Face, which shows `/` in a frame. It holds only links out."""
    headers = HEADERS | {"Content-Security-Policy": "default-src 'none'"}
    html = TEMPLATES.get_template("framed.html").render(environments=ENVIRONMENTS)
    return Response(html.encode(), media_type="text/html", headers=headers)


def redirect(location: str) -> Reply:
    return Response(b"", status_code=303, media_type="text/html", headers={"Location": location})


def error_page(request: AnyRequest, error: Exception) -> Reply:
    if isinstance(error, SignInNeeded) and request.method == "GET":
        here = _address_of(request)
        return (
            page(request, "welcome")
            if here.rstrip("/") == CONSOLE
            else redirect(url("/sign-in", next=here))
        )
    document = problem(error)
    # Reloading a refused form would only send it again.
    came_from = re.sub(r"^https?://[^/]*", "", request.headers.get("referer", ""))
    back = came_from if request.method == "POST" and is_our_page(came_from) else None
    return page(request, "error", document["status"], problem=document, back=back)
