"""What a chat-completions API sent back: an answer, or the kind of trouble that it was."""

import json
import re
from typing import Any

from msgspec import Struct

from triage_gym_sdk import EndReason, Json
from triage_server.inputs.safe_json import storable

# The API won't take this conversation, though it takes others. Each provider has its own words.
_OVERFLOW = re.compile(
    r"context[ _-]?(length|window|size)|(prompt|input|messages?) (is |are )?too long"
    r"|input token count .{0,40}exceeds|maximum (prompt|model) length|string_above_max_length"
    r"|reduce the length|`inputs` tokens",
    re.IGNORECASE,
)
_FILTER = re.compile(
    r"content[ _-]?(filter|policy|management)|moderation|invalid_prompt|prohibited_content"
    r"|data_inspection_failed|content exists risk",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"safety|recitation|sensitive|blocklist|guardrail")
# A filter that is down has judged nothing.
_OUTAGE = re.compile(r"unavailable|timed? ?out|overloaded|content_filter_error", re.IGNORECASE)
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource", "network_error")
_CUT_OFF = ("length", "model_length", "max_tokens", "max_output_tokens")
_REJECTED = (400, 403, 413, 422)
_PASSING = (408, 409, 429)


class Answer(Struct, frozen=True):
    message: Json
    """As the provider gave it. `model_replies.message.read_message` reads any shape of one."""
    finish_reason: str | None
    usage: Json
    tokens: Any = None
    """With their log-probabilities, if the API gave them."""


class Trouble(Struct, frozen=True):
    cause: str
    refusal: EndReason | None = None
    """Why the episode ends, if the trouble is of the model's own making."""
    may_pass: bool = False
    """The same request may work in a moment."""


def read_reply(status: int, text: str) -> Answer | Trouble:
    try:
        # Half a surrogate pair could not be sent back in the next request.
        body = json.loads(storable(json.dumps(json.loads(text), ensure_ascii=False)))
    except (ValueError, RecursionError):
        body = {"error": text.strip() or "an empty body"}
    body = _object(body)
    if 300 <= status < 400:
        return Trouble(f"HTTP {status}: a redirect, which is not followed. Give the API's own URL.")
    if status != 200:
        return _rejection(status, body)
    choice = _object(body.get("choices"))
    if error := body.get("error") or choice.get("error"):
        cause = _words(error)
        return Trouble(cause, _refusal_in(cause), may_pass=True)
    reason = choice.get("finish_reason")
    reason = reason.casefold()[:80] if isinstance(reason, str) and reason else None
    if reason in _BROKEN_OFF:
        return Trouble(f"it broke off, with finish_reason {reason!r}", may_pass=True)
    if reason and (_refusal_in(reason) or _FILTERED.search(reason)):
        return Trouble(f"finish_reason {reason!r}", _refusal_in(reason) or "refused")
    message = _object(choice.get("message"))
    if not message and reason in (None, "stop"):
        return Trouble(f"its reply held no choices: {_words(body)}", may_pass=True)
    if message.get("function_call") and not message.get("tool_calls"):
        message["tool_calls"] = [{"function": message["function_call"]}]
    tokens = _object(choice.get("logprobs")).get("content")
    return Answer(message, "length" if reason in _CUT_OFF else reason, _usage(body), tokens)


def _rejection(status: int, body: Json) -> Answer | Trouble:
    error = body.get("error") or body
    if isinstance(written := _object(error).get("failed_generation"), str):
        # Groq answers 400 to a call that it can't parse. The slip is the model's own.
        return Answer({"content": written}, None, {})
    cause = f"HTTP {status}: {_words(error)}"
    if status in _PASSING:
        return Trouble(cause, may_pass=True)
    refusal = _refusal_in(cause) if status in _REJECTED else None
    return Trouble(cause, "truncated" if status == 413 else refusal, may_pass=status >= 500)


def _refusal_in(cause: str) -> EndReason | None:
    if _OVERFLOW.search(cause):
        return "truncated"
    return "refused" if _FILTER.search(cause) and not _OUTAGE.search(cause) else None


def _object(value: Any) -> Json:
    """An object, or the first in a list."""
    first = value[0] if isinstance(value, list) and value else value
    return first if isinstance(first, dict) else {"message": first} if first else {}


def _words(error: Any) -> str:
    fields = _object(error)
    said = fields.get("message") or fields.get("detail") or fields
    # OpenRouter wraps the words of the provider behind it.
    notes = (fields.get("code"), fields.get("param"), _object(fields.get("metadata")).get("raw"))
    words = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
    more = [note for note in notes if isinstance(note, str) and note not in words]
    return storable(f"{words} ({', '.join(more)})" if more else words)


def _usage(body: Json) -> Json:
    given = _object(body.get("usage"))
    counts = {name: given.get(name) for name in ("prompt_tokens", "completion_tokens")}
    return {name: n for name, n in counts.items() if type(n) is int and 0 <= n < 2**31}
