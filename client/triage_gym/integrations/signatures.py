"""A tool's JSON Schema as a Python signature and docstring, which is all that TRL reads."""

import inspect
from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, Literal

from triage_gym.results import Json

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
    "null": type(None),
}


def describe(method: Callable[..., str], function: Json) -> None:
    """Makes a method that takes any keywords look like this function, in OpenAI's format."""
    shapes = function["parameters"].get("properties", {})
    required = function["parameters"].get("required", ())
    hints = {name: _hint(shape) for name, shape in shapes.items()}
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)] + [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            annotation=hint,
            default=inspect.Parameter.empty if name in required else None,
        )
        for name, hint in hints.items()
    ]
    lines = [
        f"    {name}: {_one_line(shape.get('description') or name.replace('_', ' '))}"
        for name, shape in shapes.items()
    ]
    about = _one_line(function["description"] or function["name"])
    method.__name__ = method.__qualname__ = function["name"]
    method.__doc__ = "\n".join([about, "", "Args:", *lines]) if lines else about
    method.__annotations__ = hints
    vars(method)["__signature__"] = inspect.Signature(parameters)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _hint(shape: Json) -> Any:
    literal: Any = Literal
    if shape.get("enum"):
        return literal[tuple(shape["enum"])]
    kind = shape.get("type", "object")
    if isinstance(kind, list):
        return reduce(or_, (_hint(shape | {"type": each}) for each in kind))
    if options := shape.get("anyOf") or shape.get("oneOf"):
        return reduce(or_, map(_hint, options))
    if kind == "array" and isinstance(shape.get("items"), dict):
        return _TYPES[kind][_hint(shape["items"])]
    return _TYPES[kind]
