"""A small vocabulary for writing OpenAPI operations.

The documents are written out, not derived from the handlers, because one handler serves every
environment, and each has its own action and observation.
"""

from collections.abc import Sequence

import msgspec

from app.controllers.problems import MEDIA_TYPE
from triage_gym_sdk import schemas
from triage_gym_sdk.data import Json

_PROBLEM = schemas.record(
    "Problem", {"title": schemas.STRING, "status": schemas.INTEGER, "detail": schemas.STRING}
)


def schema_of(shape: type) -> Json:
    """The schema of a struct that holds no other."""
    return dict(msgspec.json.schema_components([shape])[1][shape.__name__])


def parameter(
    name: str, where: str, description: str, example: object = None, schema: Json = schemas.STRING
) -> Json:
    found = {"name": name, "in": where, "description": description, "schema": schema}
    return found | {"required": where == "path"} | ({} if example is None else {"example": example})


def operation(
    tag: str,
    summary: str,
    *,
    parameters: Sequence[Json] = (),
    body: Json | None = None,
    example: object = None,
    returns: Json = schemas.OBJECT,
    admin: bool = False,
) -> Json:
    described: Json = {
        "tags": [tag],
        "summary": summary,
        "parameters": list(parameters),
        "security": [{"bearer": []}] if admin else [{}, {"bearer": []}],
        "responses": {
            "200": {"description": "Done.", "content": {"application/json": {"schema": returns}}},
            "default": {"description": "Refused.", "content": {MEDIA_TYPE: {"schema": _PROBLEM}}},
        },
    }
    if body is not None:
        content = {"application/json": {"schema": body, "example": example}}
        described["requestBody"] = {"content": content}
    return described
