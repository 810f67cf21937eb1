"""Which controllers answer under which base."""

from litestar import Router
from litestar.types import ControllerRouterHandler

from triage_server.controllers.baselines import BaselineController
from triage_server.controllers.context import OWN_BASES
from triage_server.controllers.datasets import DatasetController
from triage_server.controllers.descriptions import DescriptionController, TaskApiController
from triage_server.controllers.mcp_http import McpController
from triage_server.controllers.operations import OperationsController
from triage_server.controllers.play import PlayController
from triage_server.controllers.predictions import PredictionController
from triage_server.controllers.reports import ReportController
from triage_server.controllers.resources import ResourceController
from triage_server.controllers.sockets import SocketController

_AT_EVERY_BASE = (PlayController, DescriptionController, BaselineController)


def environment_routes(base: str) -> Router:
    openenv = (SocketController, McpController, TaskApiController)
    return Router(base, route_handlers=[*_AT_EVERY_BASE, *openenv])


def server_routes() -> list[ControllerRouterHandler]:
    own = [Router(base, route_handlers=_AT_EVERY_BASE) for base in OWN_BASES]
    stored = (ReportController, DatasetController, PredictionController)
    return [*own, ResourceController, *stored, OperationsController]
