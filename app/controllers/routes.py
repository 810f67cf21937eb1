"""Which controllers answer under which base."""

from litestar import Router
from litestar.types import ControllerRouterHandler

from app.controllers.baselines import BaselineController
from app.controllers.context import OWN_BASES
from app.controllers.datasets import DatasetController
from app.controllers.descriptions import DescriptionController, TaskApiController
from app.controllers.mcp_http import McpController
from app.controllers.operations import OperationsController
from app.controllers.play import PlayController
from app.controllers.reports import ReportController
from app.controllers.resources import ResourceController
from app.controllers.sockets import SocketController

_AT_EVERY_BASE = (PlayController, DescriptionController, BaselineController)


def environment_routes(base: str) -> Router:
    openenv = (SocketController, McpController, TaskApiController)
    return Router(base, route_handlers=[*_AT_EVERY_BASE, *openenv])


def server_routes() -> list[ControllerRouterHandler]:
    own = [Router(base, route_handlers=_AT_EVERY_BASE) for base in OWN_BASES]
    return [*own, ResourceController, ReportController, DatasetController, OperationsController]
