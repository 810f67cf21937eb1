"""Each base's OpenAPI document, and Swagger UI for it, served with no CDN."""

from importlib.util import find_spec
from pathlib import Path

from litestar import Controller, Response, Router, get
from litestar.static_files import create_static_files_router

from app.controllers.api_docs.environment_paths import play_paths, protocol_paths
from app.controllers.api_docs.resource_paths import resource_paths
from app.controllers.context import API, AnyRequest, Reply, environment_of, reply, services
from app.environments.it_triage.environment import ItTriage
from app.registry import environment_named
from app.version import VERSION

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
    async def swagger_ui(self, request: AnyRequest) -> Reply:
        environment_of(request)
        return Response(_PAGE, media_type="text/html")

    @get("/openapi.json")
    async def document(self, request: AnyRequest) -> Reply:
        environment, tasks = environment_of(request), services(request).tasks
        tag = f"{environment.name} (OpenEnv)"
        paths = play_paths(environment, *await tasks.examples(environment), tag)
        paths |= protocol_paths(environment, tag)
        is_root = "env" not in request.path_params
        if is_root:
            primary = environment_named(ItTriage.name)
            own = play_paths(primary, *await tasks.examples(primary), "IT triage API")
            paths = {API + path: each for path, each in own.items()} | resource_paths() | paths
        bearer = {"type": "http", "scheme": "bearer", "description": "The admin token or API key."}
        return reply(
            {
                "openapi": "3.1.0",
                "info": {
                    "title": "Triage Gym",
                    "version": VERSION,
                    "description": f"{environment.description} The WebSocket is at `ws`.",
                },
                "servers": [{"url": "/" if is_root else f"/envs/{environment.name}"}],
                "paths": paths,
                "components": {"securitySchemes": {"bearer": bearer}},
            }
        )
