"""A base's OpenAPI document: what Litestar makes of the handlers, with the environment's shapes.

One handler serves every environment, and each has its own action and observation.
"""

from copy import deepcopy
from functools import cache
from typing import Any

import msgspec
from litestar import Litestar
from litestar.handlers import HTTPRouteHandler
from litestar.openapi import OpenAPIConfig
from litestar.routes import HTTPRoute

from triage_gym_sdk import Json, schema_of
from triage_server.controllers.api_docs.meanings import EXAMPLES, MEANINGS, OWN_MEANINGS
from triage_server.controllers.dependencies import dependencies
from triage_server.controllers.guards import admin_only, webhooks_only
from triage_server.controllers.problems import MEDIA_TYPE, Problem
from triage_server.controllers.routes import environment_routes, server_routes

# OpenEnv's validator takes the document's version for that of its own standard, not the package's.
_STANDARD = "1.0.0"
_BEARER = {"type": "http", "scheme": "bearer", "description": "The admin token or API key."}
_REFUSED = {"description": "Refused.", "content": {MEDIA_TYPE: {"schema": schema_of(Problem)}}}


def generated_document(*, is_root: bool) -> Json:
    return deepcopy(_generated(is_root))


@cache
def _generated(is_root: bool) -> Json:
    app = Litestar(
        [*(server_routes() if is_root else ()), environment_routes("/")],
        dependencies=dependencies(),
        # Litestar would take /schema, which is OpenEnv's.
        openapi_config=OpenAPIConfig(
            "Triage Gym", _STANDARD, use_handler_docstrings=True, path="/-"
        ),
        logging_config=None,
    )
    document: Json = msgspec.to_builtins(app.openapi_schema.to_schema())
    for route in app.routes:
        if isinstance(route, HTTPRoute):
            for method, operation in document["paths"].get(route.path_format, {}).items():
                _complete(operation, route.route_handler_map[method.upper()][0])
    document["components"]["securitySchemes"] = {"bearer": _BEARER}
    return document


def _complete(operation: Json, handler: HTTPRouteHandler) -> None:
    """Adds what the handler's guards and `reads_query` or `reads_body` declare."""
    operation["summary"] = operation.pop("description")
    operation["responses"] = {"200": operation["responses"]["200"], "default": _REFUSED}
    needs_a_key = not {admin_only, webhooks_only}.isdisjoint(handler.resolve_guards())
    operation["security"] = [{"bearer": []}] if needs_a_key else [{}, {"bearer": []}]
    parameters = operation.setdefault("parameters", [])
    if query := handler.opt.get("query"):
        shape, in_path = schema_of(query), {each["name"] for each in parameters}
        parameters += [
            parameter(name, "query", schema=field) | {"required": name in shape["required"]}
            for name, field in shape["properties"].items()
            if name not in in_path
        ]
    for each in parameters:
        each["schema"] = _not_null(each["schema"])
        if meaning := OWN_MEANINGS.get((handler.handler_name, each["name"])):
            each["description"] = meaning
        if example := EXAMPLES.get((handler.handler_name, each["name"])):
            each["example"] = example
    if body := handler.opt.get("body"):
        operation |= json_body(schema_of(body), handler.opt["example"])
    elif content := handler.opt.get("content"):
        operation["requestBody"] = {"required": True, "content": content}


def _not_null(schema: Json) -> Json:
    choices: list[Json] = schema.get("anyOf") or schema.get("oneOf") or [schema]
    return next(each for each in choices if each.get("type") != "null")


def parameter(name: str, where: str, schema: Json | None = None) -> Json:
    meaning = MEANINGS.get(name, f"Only this {name.replace('_', ' ')}.")
    return {
        "name": name,
        "in": where,
        "description": meaning,
        "schema": schema or {"type": "string"},
    }


def json_body(schema: Json, example: Any) -> Json:
    return {
        "requestBody": {"content": {"application/json": {"schema": schema, "example": example}}}
    }
