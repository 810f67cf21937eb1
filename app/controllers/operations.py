"""Routes for whatever runs and watches the server."""

from litestar import Controller, Response, get
from prometheus_client.exposition import CONTENT_TYPE_LATEST

from app import telemetry
from app.controllers.context import AnyRequest, Reply, reply, services


class OperationsController(Controller):
    @get("/ready")
    async def ready(self, request: AnyRequest) -> Reply:
        await services(request).maintenance.check_ready()
        return reply({"status": "ready"})

    @get("/metrics")
    async def metrics(self) -> Reply:
        return Response(telemetry.render_metrics(), headers={"content-type": CONTENT_TYPE_LATEST})
