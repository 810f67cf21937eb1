"""OpenAI's strict tools have no optional argument, so each of ours may be null instead."""

from triage_gym.results import Json


def strictly(shape: Json) -> Json:
    shape = {key: value for key, value in shape.items() if key != "default"}
    if isinstance(shape.get("items"), dict):
        shape["items"] = strictly(shape["items"])
    if "anyOf" in shape:
        shape["anyOf"] = list(map(strictly, shape["anyOf"]))
    if "properties" not in shape:
        return shape
    properties = {
        name: strictly(each) if name in shape.get("required", ()) else _or_null(strictly(each))
        for name, each in shape["properties"].items()
    }
    closed = {"required": list(properties), "additionalProperties": False}
    return shape | {"properties": properties} | closed


def _or_null(shape: Json) -> Json:
    about = {"description": shape.pop("description")} if "description" in shape else {}
    return about | {"anyOf": [*shape.get("anyOf", [shape]), {"type": "null"}]}


def without_nulls(arguments: Json) -> Json:
    return {name: value for name, value in arguments.items() if value is not None}
