"""A form made from an action's JSON Schema, and the action that a filled one means."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from triage_gym_sdk.data import Json
from triage_server.inputs.errors import Invalid, Malformed
from triage_server.inputs.safe_json import read_json

_PREFIX = "action."
_WRITTEN_AS_JSON = {"integer": int, "number": int | float, "boolean": bool, "object": dict}


class Field(Struct, frozen=True):
    name: str
    key: str
    """Its name in the form, which also has fields of its own."""
    kind: str
    description: str
    choices: list[str]
    is_asked: bool


def fields_of(schema: Json, asked: Collection[str]) -> list[Field]:
    fields = []
    for name, shape in schema["properties"].items():
        plain = next(each for each in shape.get("anyOf", [shape]) if each.get("type") != "null")
        kind = plain.get("type", "string")
        choices = plain.get("enum", ["true", "false"] if kind == "boolean" else [])
        description = shape.get("description") or plain.get("description", "")
        fields.append(Field(name, _PREFIX + name, kind, description, choices, name in asked))
    return fields


def action_from(form: Mapping[str, str], fields: list[Field]) -> Json:
    """A field that is left blank is left out."""
    given = ((field, form.get(field.key, "").strip()) for field in fields)
    return {field.name: _value(field, text) for field, text in given if text}


def _value(field: Field, text: str) -> object:
    if field.kind == "array":
        return [entry.strip() for entry in text.split(",") if entry.strip()]
    if field.kind not in _WRITTEN_AS_JSON:
        return text
    try:
        value = read_json(text)
    except Malformed:
        value = None
    if not isinstance(value, _WRITTEN_AS_JSON[field.kind]):
        raise Invalid(f"{field.name} must be a JSON {field.kind}.", field=field.name)
    return value
