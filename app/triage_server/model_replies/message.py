"""An assistant message in OpenAI's format, as providers really send it."""

from typing import Any

from msgspec import Struct

from triage_gym_sdk import Json


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: Any
    """As they were given: usually JSON in a string."""


class Message(Struct, frozen=True, omit_defaults=True):
    content: str = ""
    tool_calls: list[ToolCall] = []
    reasoning: str = ""
    refusal: str = ""


def is_message(value: object) -> bool:
    return isinstance(value, dict) and value.get("role") == "assistant"


def _text(value: object) -> str:
    """Text, or the text in a list of parts."""
    if isinstance(value, list):
        return "".join(
            _text(part.get("text") if isinstance(part, dict) else part) for part in value
        )
    return value if isinstance(value, str) else ""


def read_message(given: Json) -> Message:
    """Any shape is read as far as it can be, since a model wrote it."""
    content, listed = given.get("content"), given.get("tool_calls")
    parts = (
        [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []
    )
    thought = "".join(_text(part.get("thinking")) for part in parts)
    calls = []
    for entry in listed if isinstance(listed, list) else ():
        entry = entry if isinstance(entry, dict) else {}
        function = entry["function"] if isinstance(entry.get("function"), dict) else entry
        calls.append(
            ToolCall(_text(entry.get("id")), _text(function.get("name")), function.get("arguments"))
        )
    return Message(
        content=_text(content),
        tool_calls=calls,
        reasoning=_text(given.get("reasoning_content")) or _text(given.get("reasoning")) or thought,
        refusal=_text(given.get("refusal")),
    )
