"""A JSON record as cells. A nested value's column is its path, with dots."""

from typing import Any

from triage_server.inputs.limits import MAX_NESTING
from triage_server.services.datasets.importing.readers.json_stream import too_deep

# An object such as {"id": 3, "name": "High"} stands for its name.
_NAME_KEYS = ("display_value", "displayName", "name", "dynamicName", "login", "value", "Name")
_INLINE_NODES = ("text", "mention", "emoji", "inlineCard")


def flattened(record: dict[str, Any], path: str = "", depth: int = 1) -> dict[str, str]:
    cells = {}
    for key, value in record.items():
        cells[path + key] = value if isinstance(value, str) else text_of(value, depth)
        if isinstance(value, dict) and value.get("type") != "doc":
            cells |= flattened(value, f"{path}{key}.", depth + 1)
    return cells


def text_of(value: Any, depth: int = 1) -> str:
    if depth > MAX_NESTING:
        raise too_deep()
    if isinstance(value, list):
        return "\n".join(text_of(entry, depth + 1) for entry in value)
    if isinstance(value, dict):
        if value.get("type") == "doc":
            return _document_text(value, depth)
        return text_of(next((value[key] for key in _NAME_KEYS if key in value), None), depth + 1)
    if value is None or isinstance(value, str):
        return value or ""
    whole, point, fraction = str(value).partition(".")
    return whole if point and not fraction.strip("0") else str(value)


def _document_text(node: Any, depth: int) -> str:
    """Jira Cloud's rich text is a tree of nodes."""
    if depth > MAX_NESTING:
        raise too_deep()
    if not isinstance(node, dict):
        return ""
    if node.get("type") in _INLINE_NODES:
        shown = node | node["attrs"] if isinstance(node.get("attrs"), dict) else node
        return str(shown.get("text") or shown.get("url") or "")
    children = node["content"] if isinstance(node.get("content"), list) else []
    return "".join(_document_text(child, depth + 1) for child in children).rstrip("\n") + "\n"
