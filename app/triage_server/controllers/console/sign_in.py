"""Signing in and out."""

from litestar import Controller, get, post

from triage_server.controllers.console.pages import is_our_page, page, redirect
from triage_server.controllers.console.visitor import COOKIE, own_form, set_cookie, visitor_of
from triage_server.controllers.context import AnyRequest, Reply, services_of
from triage_server.controllers.dependencies import Injected
from triage_server.inputs.errors import Unauthorized
from triage_server.services.administration.access import Access
from triage_server.services.administration.console_sessions import ConsoleSessions
from triage_server.web.rendering import CONSOLE, url


def _form(request: AnyRequest, goal: str, error: Unauthorized | None = None) -> Reply:
    takes_key = services_of(request).settings.api_key is not None
    status = error.status if error else 200
    return page(request, "sign_in", status, next=goal, takes_key=takes_key, error=error)


class SignInController(Controller):
    @get("/sign-in")
    async def form(self, request: AnyRequest) -> Reply:
        return _form(request, request.query_params.get("next", ""))

    @post("/sign-in")
    async def sign_in(
        self,
        request: AnyRequest,
        console_sessions: Injected[ConsoleSessions],
        access: Injected[Access],
    ) -> Reply:
        form = await own_form(request)
        token, goal = form.get("token", "").strip(), form.get("next", "")
        try:
            cookie = await console_sessions.sign_in(token)
        except Unauthorized as error:
            return _form(request, goal, error)
        await console_sessions.sign_out(visitor_of(request).cookie)
        if not access.is_admin(token) and not goal.startswith(url("/play")):
            goal = url("/play")
        response = redirect(goal if is_our_page(goal) else url())
        set_cookie(request, response, cookie)
        return response

    @post("/sign-out")
    async def sign_out(
        self, request: AnyRequest, console_sessions: Injected[ConsoleSessions]
    ) -> Reply:
        response = redirect(url("/sign-in"))
        # Another tab may have signed out already.
        if visitor_of(request).token is None:
            return response
        await own_form(request)
        await console_sessions.sign_out(visitor_of(request).cookie)
        response.delete_cookie(COOKIE, path=CONSOLE)
        return response
