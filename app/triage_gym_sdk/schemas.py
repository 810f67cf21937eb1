"""JSON Schemas, from the Structs that declare each shape."""

from functools import cache
from typing import Any, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, UnsetType

from triage_gym_sdk.data import Dataset, Json

T = TypeVar("T")
Omissible: TypeAlias = T | UnsetType
"""A field that may be left out, and has no default. Its value is then `msgspec.UNSET`."""

_LABELS_OF = "x-labels-of"


def about(description: str) -> Meta:
    return Meta(description=description)


def label(field: str, description: str) -> Meta:
    """For a text that is one of a dataset's labels. A dataset without them leaves the field out."""
    return Meta(description=description, extra_json_schema={_LABELS_OF: field})


def schema_of(shape: type, dataset: Dataset | None = None) -> Json:
    """With no `$ref`, which many model APIs and OpenAPI documents can't follow."""
    schema: Json = _inlined(*_components(shape))
    schema.setdefault("required", [])
    if dataset is not None:
        for name, field in list(schema["properties"].items()):
            if (labels := field.pop(_LABELS_OF, None)) in dataset.labels:
                field["enum"] = list(dataset.labels[labels].values)
            elif labels is not None:
                del schema["properties"][name]
    return schema


@cache
def _components(shape: type) -> tuple[Json, Json]:
    (schema,), definitions = msgspec.json.schema_components([shape], ref_template="{name}")
    return schema, definitions


def _inlined(node: Any, definitions: Json) -> Any:
    if isinstance(node, list):
        return [_inlined(entry, definitions) for entry in node]
    if not isinstance(node, dict):
        return node
    merged = definitions[node["$ref"]] | node if "$ref" in node else node
    if "enum" in merged and all(isinstance(value, str) for value in merged["enum"]):
        merged = {"type": "string", **merged}
    return {key: _inlined(value, definitions) for key, value in merged.items() if key != "$ref"}
