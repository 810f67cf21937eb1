"""Routes for whatever runs and watches the server."""

from litestar import Controller, Response, get
from prometheus_client.exposition import CONTENT_TYPE_LATEST

from app import telemetry
from app.controllers.context import Reply
from app.controllers.dependencies import Injected
from app.services.administration.maintenance import Maintenance
from triage_gym_sdk import Json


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
