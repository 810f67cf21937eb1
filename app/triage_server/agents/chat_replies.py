"""What a chat-completions API sent back: an answer, or the kind of trouble that it was."""

import json
import re
from typing import Any

from msgspec import Struct

from triage_gym_sdk import EndReason, Json
from triage_server.agents.responses_api import as_chat_completion
from triage_server.inputs.safe_json import storable

# The API won't take this conversation, though it takes others. Each provider has its own words.
_OVERFLOW = re.compile(
    r"context[ _-]?(length|window|size)|(prompt|input|messages?) (is |are )?too long"
    r"|input token count .{0,40}exceeds|maximum (prompt|model) length|string_above_max_length"
    r"|reduce the length|`inputs` tokens|context limit|exceeded model token limit"
    r"|max_\w*tokens\W+must be at least 1, got (-\d|0)|tokens exceed the configured limit"
    r"|maximum number of tokens allowed|current length is .{0,40}while limit is"
    r"|maximum input length|too many input tokens|prompt has too many tokens",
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
# No wait makes the request fit, or puts money in the account.
_OVER_THE_RATE = re.compile(r"request too large.{0,200}(per min|per day|TPM)", re.I | re.S)
_NO_CREDIT = "insufficient_quota"
# Ollama and llama.cpp answer 500 to a call that they can't parse. The slip is the model's own.
_BAD_CALL = re.compile(
    r"(error parsing|failed to parse) tool call|tool call parsing failed"
    r"|model produced output that does not match|failed to parse input at pos \d+:?(?P<text>.*)",
    re.I | re.S,
)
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
    has_reasoned: bool = False
    """Perhaps out of sight."""


class Trouble(Struct, frozen=True):
    cause: str
    refusal: EndReason | None = None
    """Why the episode ends, if the trouble is of the model's own making."""
    may_pass: bool = False
    """The same request may work in a moment."""
    is_a_quota: bool = False
    """It may take minutes to pass."""


def read_reply(status: int, text: str, *, is_a_response: bool = False) -> Answer | Trouble:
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
    body = as_chat_completion(body) if is_a_response else body
    choice = _object(body.get("choices"))
    if error := body.get("error") or choice.get("error"):
        cause = _words(error)
        return _faulty_turn(cause) or Trouble(cause, _refusal_in(cause), may_pass=True)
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
    usage, reasoned = _usage(_object(body.get("usage")))
    return Answer(message, "length" if reason in _CUT_OFF else reason, usage, tokens, reasoned > 0)


def _faulty_turn(cause: str) -> Answer | None:
    if (found := _BAD_CALL.search(cause)) is None:
        return None
    written = (found["text"] or "").strip()
    lost = {"tool_calls": [{"function": {"name": "", "arguments": "?"}}]}
    return Answer({"content": written} if written else lost, "malformed_call", {})


def _rejection(status: int, body: Json) -> Answer | Trouble:
    error = body.get("error") or body
    if isinstance(written := _object(error).get("failed_generation"), str):
        # Groq answers 400 to a call that it can't parse. The slip is the model's own.
        return Answer({"content": written}, None, {})
    cause = f"HTTP {status}: {_words(error)}"
    if _OVER_THE_RATE.search(cause):
        return Trouble(f"One request is over your account's rate limit, so no wait helps. {cause}")
    if status in _PASSING:
        may_pass = _NO_CREDIT not in cause
        return Trouble(cause, may_pass=may_pass, is_a_quota=may_pass and status == 429)
    if turn := _faulty_turn(_words(error)):
        return turn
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


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**30 else None


def _usage(given: Json) -> tuple[Json, int]:
    """All that is billed, and how much of it was reasoning."""
    prompt, completion, total = (
        _count(given.get(f"{name}_tokens")) for name in ("prompt", "completion", "total")
    )
    of_prompt = _object(given.get("prompt_tokens_details"))
    cached = _count(of_prompt.get("cached_tokens") or given.get("prompt_cache_hit_tokens"))
    reasoned = _count(_object(given.get("completion_tokens_details")).get("reasoning_tokens")) or 0
    if prompt is not None and completion is not None:
        # xAI and Gemini leave reasoning out of `completion_tokens`, and bill it all the same.
        outside = (
            max(total - prompt - completion, 0) if total else reasoned * (reasoned > completion)
        )
        completion, reasoned = completion + outside, reasoned or outside
    counts = {"prompt_tokens": prompt, "completion_tokens": completion}
    counts["cached_tokens"] = min(cached, prompt) if cached and prompt else None
    return {name: count for name, count in counts.items() if count is not None}, reasoned
