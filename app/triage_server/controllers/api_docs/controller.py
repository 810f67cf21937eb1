"""Each base's OpenAPI document, and Swagger UI for it, served with no CDN."""

import asyncio
from importlib.util import find_spec
from pathlib import Path

from litestar import Controller, Response, Router, get
from litestar.static_files import create_static_files_router

from triage_gym_sdk import Environment, Json
from triage_server.controllers.api_docs.document import generated_document
from triage_server.controllers.api_docs.environment_shapes import describe_base
from triage_server.controllers.context import OWN_BASES, AnyRequest, Reply
from triage_server.controllers.dependencies import Injected
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.services.play.task_service import TaskService

_PAGE = b"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Triage Gym API</title>
<link rel="icon" href="/swagger-assets/favicon-32x32.png">
<link rel="stylesheet" href="/swagger-assets/swagger-ui.css">
<div id="api"></div>
<script src="/swagger-assets/swagger-ui-bundle.js"></script>
<script>
SwaggerUIBundle({
  url: location.pathname.replace(/[^/]+\\/?$/, "openapi.json"),
  dom_id: "#api", tryItOutEnabled: true, validatorUrl: null,
});
</script>
</html>
"""


def swagger_assets() -> Router:
    package = find_spec("swagger_ui")
    assert package and package.origin
    return create_static_files_router("/swagger-assets", [Path(package.origin).parent / "static"])


class ApiDocsController(Controller):
    @get(["/swagger-ui", "/docs"])
    async def swagger_ui(self, environment: Injected[Environment]) -> Reply:
        return Response(_PAGE, media_type="text/html")

    @get("/openapi.json")
    async def document(
        self, request: AnyRequest, environment: Injected[Environment], tasks: Injected[TaskService]
    ) -> Json:
        is_root = "env" not in request.path_params
        document = await asyncio.to_thread(generated_document, is_root=is_root)
        paths: Json = document["paths"]
        first: Json = {}
        for base, served in {**(OWN_BASES if is_root else {}), "": environment}.items():
            first |= describe_base(paths, base, served, *await tasks.examples(served))
        pages = ", ".join(f"[{name}](/envs/{name}/swagger-ui)" for name in ENVIRONMENTS)
        document["info"]["description"] = (
            f"{environment.description} The WebSocket is at `ws`.\n\nServed here: {pages}."
        )
        servers = [{"url": "/" if is_root else f"/envs/{environment.name}"}]
        return document | {"paths": first | paths, "servers": servers}
