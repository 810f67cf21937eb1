"""OpenAI's Responses API, in the terms of chat completions, which all else here speaks."""

from collections.abc import Iterator, Sequence
from typing import Any

from triage_gym_sdk import Json

ITEMS = "response_items"
"""The field of a message that holds the output as it came, with its sealed reasoning."""
PARAMETERS = {"store": False, "include": ["reasoning.encrypted_content"]}

_NESTED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}
_LIMITS = ("max_tokens", "max_completion_tokens")


def request_body(parameters: Json, tools: Sequence[Json]) -> Json:
    body = dict(parameters)
    for name, (outer, inner) in _NESTED.items():
        if name in body and isinstance(given := body.get(outer, {}), dict):
            body[outer] = given | {inner: body.pop(name)}
    for name in body.keys() & _LIMITS:
        body["max_output_tokens"] = body.pop(name)
    if body.pop("logprobs", None):
        body["include"] = [*body.get("include", ()), "message.output_text.logprobs"]
    # Left unsaid, `strict` would make every optional argument a required one.
    functions = [{"type": "function", "strict": False} | tool["function"] for tool in tools]
    return body | ({"tools": functions} if functions else {})


def input_items(messages: Sequence[Json]) -> Iterator[Json]:
    for message in messages:
        if message["role"] == "tool":
            answer = {"call_id": message["tool_call_id"], "output": message["content"]}
            yield {"type": "function_call_output"} | answer
        elif message["role"] == "assistant":
            yield from _said_before(message)
        else:
            yield message


def _said_before(message: Json) -> Iterator[Json]:
    calls = [
        {"type": "function_call", "call_id": call["id"]} | call["function"]
        for call in message.get("tool_calls", ())
    ]
    items = _objects(message.get(ITEMS))
    # The API refuses reasoning that led to nothing.
    while items and items[-1].get("type") == "reasoning":
        items.pop()
    if not items and message["content"]:
        yield {"role": "assistant", "content": message["content"]}
    for item in items:
        if item.get("type") != "function_call":
            yield item
        elif calls:
            yield item | calls.pop(0)
    yield from calls


def as_chat_completion(response: Json) -> Json:
    if not isinstance(response.get("output"), list):
        return response
    items = _objects(response["output"])

    def parts(kind: str, key: str = "content") -> list[Json]:
        return [part for it in items if it.get("type") == kind for part in _objects(it.get(key))]

    def joined(found: list[Json], key: str = "text") -> str:
        return "".join(part[key] for part in found if isinstance(part.get(key), str))

    calls = [
        {"id": it.get("call_id"), "function": {key: it.get(key) for key in ("name", "arguments")}}
        for it in items
        if it.get("type") == "function_call"
    ]
    said = parts("message")
    message = {
        "content": joined(said),
        "refusal": joined(said, "refusal"),
        "reasoning": joined(parts("reasoning") or parts("reasoning", "summary")),
        "tool_calls": calls,
        ITEMS: items,
    }
    reason = _field(response, "incomplete_details").get("reason")
    if response.get("status") in ("failed", "cancelled", "queued", "in_progress"):
        reason = "error"
    tokens = [token for part in said for token in _objects(part.get("logprobs"))]
    usage = _field(response, "usage")
    choice = {
        "message": {key: value for key, value in message.items() if value},
        "finish_reason": reason or ("tool_calls" if calls else "stop"),
        "logprobs": {"content": tokens or None},
    }
    return {
        "error": response.get("error"),
        "choices": [choice],
        "usage": {
            name.replace("input", "prompt").replace("output", "completion"): value
            for name, value in usage.items()
        },
    }


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _field(value: Json, name: str) -> Json:
    return found if isinstance(found := value.get(name), dict) else {}
