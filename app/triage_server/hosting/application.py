"""Builds the Litestar app."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from litestar import Litestar, Router
from litestar.types import ASGIApp

from triage_server.controllers.api_docs.controller import ApiDocsController, swagger_assets
from triage_server.controllers.callers import Callers
from triage_server.controllers.console.router import console_routes
from triage_server.controllers.dependencies import dependencies
from triage_server.controllers.origin_guard import OriginGuard
from triage_server.controllers.problems import problem_response
from triage_server.controllers.routes import environment_routes, server_routes
from triage_server.controllers.shortcut import Shortcut
from triage_server.inputs.limits import MAX_BODY_BYTES
from triage_server.runtime.settings import Settings
from triage_server.services.container import open_services

_BASES = ("/", "/envs/{env:str}")


def create_app(settings: Settings, database_url: str) -> ASGIApp:
    """The database must be migrated, and `settings.admin_token` set."""

    @asynccontextmanager
    async def lifespan(app: Litestar) -> AsyncIterator[None]:
        async with open_services(settings, database_url) as services:
            await services.seeds.load_builtin()
            app.state.update(services=services, sockets=set())
            # What exists by now lives as long as the process: the collector need not walk it.
            gc.freeze()
            # The count is net of what was freed. Were it higher, a full cache would turn over
            # between two collections of the young, and each would hold every caller.
            gc.set_threshold(2_000, 1, 1_000)
            yield

    app = Litestar(
        route_handlers=[
            *map(environment_routes, _BASES),
            *(Router(base, route_handlers=[ApiDocsController]) for base in _BASES),
            *server_routes(),
            swagger_assets(),
            console_routes(),
        ],
        dependencies=dependencies(),
        lifespan=[lifespan],
        exception_handlers={Exception: problem_response},
        request_max_body_size=MAX_BODY_BYTES,
        openapi_config=None,
        logging_config=None,
    )
    return OriginGuard(Callers(Shortcut(app), settings), settings)
