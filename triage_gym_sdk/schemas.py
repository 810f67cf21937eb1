"""Short ways to write JSON Schemas."""

from triage_gym_sdk.data import Json, LabelSet

STRING: Json = {"type": "string"}
INTEGER: Json = {"type": "integer"}
NUMBER: Json = {"type": "number"}
BOOLEAN: Json = {"type": "boolean"}
OBJECT: Json = {"type": "object"}


def record(title: str, properties: Json, *, required: bool = True) -> Json:
    schema = {"title": title, "type": "object", "properties": properties}
    return {**schema, "required": list(properties)} if required else schema


def array(entry: Json) -> Json:
    return {"type": "array", "items": entry}


def nullable(schema: Json) -> Json:
    return {"anyOf": [schema, {"type": "null"}]}


def text(description: str) -> Json:
    return {"type": "string", "description": description}


def choice(labels: LabelSet, description: str) -> Json:
    return {"type": "string", "enum": list(labels.values), "description": description}
