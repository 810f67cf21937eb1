"""The console's routes, and the way to it from `/`."""

from litestar import Router, get
from litestar.exceptions import NotFoundException
from litestar.static_files import create_static_files_router

from triage_server.controllers.console.datasets import DatasetPages
from triage_server.controllers.console.pages import error_page, framed_page, redirect
from triage_server.controllers.console.play import PlayPages
from triage_server.controllers.console.reports import ReportPages
from triage_server.controllers.console.sign_in import SignInController
from triage_server.controllers.console.visitor import identify
from triage_server.controllers.context import AnyRequest, Reply
from triage_server.inputs.errors import NotFound
from triage_server.web.rendering import CONSOLE, STATIC_DIR


@get("/")
async def front_door(request: AnyRequest) -> Reply:
    if "text/html" not in request.headers.get("accept", ""):
        raise NotFoundException
    if request.headers.get("sec-fetch-dest") == "iframe":
        return framed_page()
    return redirect(CONSOLE)


@get("/{rest:path}")
async def no_such_page() -> Reply:
    raise NotFound("The console has no such page.")


def console_routes() -> Router:
    pages = Router(
        CONSOLE,
        route_handlers=[SignInController, ReportPages, PlayPages, DatasetPages, no_such_page],
        guards=[identify],
        exception_handlers={Exception: error_page},
    )
    assets = create_static_files_router(f"{CONSOLE}/static", [STATIC_DIR], name="console-assets")
    return Router("/", route_handlers=[front_door, pages, assets])
