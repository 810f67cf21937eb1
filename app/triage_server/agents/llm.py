"""A model behind any OpenAI-compatible API, shown the server's own prompts."""

import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from msgspec.structs import replace

from triage_gym_sdk.data import Json
from triage_server.agents.agent import Move, Turn
from triage_server.agents.chat_api import ChatApi, open_chat_api
from triage_server.agents.context_window import check_all_was_read
from triage_server.agents.log_probabilities import confidence_in
from triage_server.agents.model_api import DEFAULT_TEMPERATURE, Endpoint, ModelOptions
from triage_server.inputs.errors import TriageError
from triage_server.inputs.limits import MAX_BODY_BYTES, MAX_TEXT_LENGTH
from triage_server.inputs.safe_json import read_json
from triage_server.model_replies.message import Message, read_message

# Of a step's body, for each of a message's text, its reasoning and its calls.
_SHARE = MAX_BODY_BYTES * 3 // 10
_NOTHING_SAID = "(no reply)"


class LlmAgent:
    reads_prompts = True

    def __init__(
        self,
        api: ChatApi,
        endpoint: Endpoint,
        options: ModelOptions,
        *,
        conversational: bool,
        sure_of: Sequence[str],
    ) -> None:
        """`sure_of` holds the fields whose log-probabilities make its confidence."""
        self._api, self._conversational, self._sure_of = api, conversational, sure_of
        self.name = f"llm:{endpoint.model}"
        url = urlsplit(endpoint.base_url)
        self.calls_tools = conversational if options.tools is None else options.tools
        given = {
            "max_tokens": options.max_tokens,
            "tools": self.calls_tools,
            "params": options.params,
            "responses_api": api.uses_responses,
        }
        self.settings: Json = {
            "temperature": DEFAULT_TEMPERATURE
            if options.temperature is None
            else options.temperature,
            **{name: value for name, value in given.items() if value},
            **({} if options.logprobs is None else {"logprobs": options.logprobs}),
            # Without a password or a query, either of which may hold a key.
            "api": url.netloc.rpartition("@")[2] + url.path.rstrip("/"),
        }

    async def act(self, turn: Turn) -> Move:
        messages = [_for_the_api(it) if it["role"] == "assistant" else it for it in turn.messages]
        answer = await self._api.complete(messages, turn.tools, repeat=turn.repeat)
        counted = answer.usage.get("prompt_tokens", 0)
        check_all_was_read(messages, turn.tools, counted, turn.memory.get("counted", 0))
        turn.memory["counted"] = counted if self._conversational else 0
        said = read_message(answer.message)
        is_text = not (self.calls_tools or self._conversational)
        is_text &= not (said.tool_calls or said.reasoning or said.refusal)
        return Move(
            completion=_end_of(said.content) if is_text else None,
            message=None if is_text else _for_the_gym(answer.message, said),
            finish_reason=answer.finish_reason,
            confidence=confidence_in(answer.tokens, self._sure_of),
            usage=answer.usage,
            sent=self._api.parameters,
        )


def _for_the_api(message: Json) -> Json:
    """APIs refuse a history with an empty message or a badly named call, even their own."""
    calls = []
    for call in message.get("tool_calls", ()):
        name = call["function"]["name"].partition("<|")[0][:64]
        name = re.sub(r"[^\w-]", "_", name, flags=re.ASCII) or "_"
        calls.append(call | {"function": call["function"] | {"name": name}})
    if isinstance(message["content"], str) and not message["content"].strip():
        message = message | {"content": None if calls else _NOTHING_SAID}
    return message | ({"tool_calls": calls} if calls else {})


def _fits(value: object, room: int) -> bool:
    try:
        # As deep as it lies in a step that is stored.
        read_json(text := json.dumps([[value]]))
    except (TriageError, RecursionError):
        return False
    return len(text) <= room


def _for_the_gym(message: Json, said: Message) -> Json:
    """As it came. A runaway reply is still an answer, so it is cut to what a step holds."""
    if _fits(message, 3 * _SHARE):
        return message | {"role": "assistant"}
    calls, room = [], _SHARE
    for call in said.tool_calls:
        written = call.arguments
        if not (written is None or isinstance(written, str)):
            written = json.dumps(written, ensure_ascii=False)
        function = {"name": call.name[:255], "arguments": written and written[: _SHARE // 16]}
        extras = call.extras if _fits(call.extras, _SHARE // 4) else {}
        calls.append({"id": call.id[: _SHARE // 4], "function": function} | extras)
        if (room := room - len(json.dumps(calls[-1]))) < 0:
            calls.pop()
            break
    named = "reasoning" if "reasoning" in said.extras else "reasoning_content"
    return {
        "role": "assistant",
        "content": _end_of(said.content),
        named: _end_of(said.reasoning) or None,
        "refusal": said.refusal[:4000],
        "tool_calls": calls,
    }


def _end_of(text: str) -> str:
    text = text[-MAX_TEXT_LENGTH:]
    while len(json.dumps(text)) > _SHARE:
        text = text[len(text) // 4 :]
    return text


@asynccontextmanager
async def open_llm_agent(
    endpoint: Endpoint, options: ModelOptions, *, conversational: bool, sure_of: Sequence[str] = ()
) -> AsyncIterator[LlmAgent]:
    async with open_chat_api(endpoint, replace(options, logprobs=bool(sure_of))) as api:
        yield LlmAgent(api, endpoint, options, conversational=conversational, sure_of=sure_of)
