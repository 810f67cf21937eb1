"""An assistant message in OpenAI's format, as providers really send it."""

from typing import Any

from msgspec import Struct

from triage_gym_sdk import Json


class ToolCall(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    arguments: Any
    """As they were given: usually JSON in a string."""
    extras: Json = {}


class Message(Struct, frozen=True, omit_defaults=True):
    content: str = ""
    tool_calls: list[ToolCall] = []
    reasoning: str = ""
    refusal: str = ""
    extras: Json = {}
    """The provider's own fields, such as its reasoning and signatures. It wants them back."""


_OF_A_MESSAGE = ("role", "content", "tool_calls", "function_call", "refusal")
_OF_A_CALL = ("id", "type", "index", "function", "name", "arguments")


def _extras(given: Json, known: tuple[str, ...]) -> Json:
    return {
        name: it for name, it in given.items() if name not in known and it not in (None, [], {})
    }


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
    blocks = given["thinking_blocks"] if isinstance(given.get("thinking_blocks"), list) else []
    thought = "".join(_text(it.get("thinking")) for it in (*parts, *blocks) if isinstance(it, dict))
    is_plain = all(part.keys() <= {"type", "text"} for part in parts)
    calls = []
    for entry in listed if isinstance(listed, list) else ():
        entry = entry if isinstance(entry, dict) else {}
        function = entry["function"] if isinstance(entry.get("function"), dict) else entry
        id_, name = _text(entry.get("id")), _text(function.get("name"))
        calls.append(ToolCall(id_, name, function.get("arguments"), _extras(entry, _OF_A_CALL)))
    return Message(
        content=_text(content),
        tool_calls=calls,
        reasoning=_text(given.get("reasoning_content")) or _text(given.get("reasoning")) or thought,
        refusal=_text(given.get("refusal")),
        extras=_extras(given, _OF_A_MESSAGE) | ({} if is_plain else {"content": content}),
    )
