"""Routes for whatever runs and watches the server."""

from litestar import Controller, Response, get
from prometheus_client.exposition import CONTENT_TYPE_LATEST

from triage_gym_sdk import Json
from triage_server.controllers.context import Reply
from triage_server.controllers.dependencies import Injected
from triage_server.runtime import telemetry
from triage_server.services.administration.maintenance import Maintenance


class OperationsController(Controller):
    tags = ("Resources",)

    @get("/ready")
    async def ready(self, maintenance: Injected[Maintenance]) -> Json:
        """Whether the database takes writes"""
        await maintenance.check_ready()
        return {"status": "ready"}

    @get("/metrics", include_in_schema=False)
    async def metrics(self) -> Reply:
        return Response(telemetry.render_metrics(), headers={"content-type": CONTENT_TYPE_LATEST})
