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
from triage_server.agents.log_probabilities import confidence_in
from triage_server.agents.model_api import DEFAULT_TEMPERATURE, Endpoint, ModelOptions
from triage_server.inputs.limits import MAX_BODY_BYTES, MAX_TEXT_LENGTH
from triage_server.model_replies.message import Message, read_message

# Of a step's body, for each of a message's text, its reasoning and its calls.
_SHARE = MAX_BODY_BYTES * 3 // 10
# Providers want these back as they gave them, or the model loses its reasoning between calls.
_PASSED_BACK = ("reasoning_details", "reasoning_content", "extra_content")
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
        # What the provider said at each place in the conversation.
        originals: dict[int, Json] = turn.memory.setdefault("originals", {})
        messages = [
            _for_the_api(each, originals.get(at, {})) if each["role"] == "assistant" else each
            for at, each in enumerate(turn.messages)
        ]
        answer = await self._api.complete(messages, turn.tools, repeat=turn.repeat)
        originals[len(messages)] = answer.message
        said = read_message(answer.message)
        is_text = not (self.calls_tools or self._conversational) and said == Message(said.content)
        return Move(
            completion=_end_of(said.content) if is_text else None,
            message=None if is_text else _for_the_gym(said),
            finish_reason=answer.finish_reason,
            confidence=confidence_in(answer.tokens, self._sure_of),
            usage=answer.usage,
            sent=self._api.parameters,
        )


def _extras(original: object) -> Json:
    given = original if isinstance(original, dict) else {}
    return {name: given[name] for name in _PASSED_BACK if given.get(name) is not None}


def _for_the_api(message: Json, original: Json) -> Json:
    """APIs refuse a history with an empty message or a badly named call, even their own."""
    listed = original.get("tool_calls")
    originals = dict(enumerate(listed if isinstance(listed, list) else ()))
    calls = []
    for at, call in enumerate(message.get("tool_calls", ())):
        name = re.sub(r"[^\w-]", "_", call["function"]["name"][:64], flags=re.ASCII) or "_"
        function = call["function"] | {"name": name}
        calls.append(call | {"function": function} | _extras(originals.get(at)))
    if not message["content"].strip():
        message = message | {"content": None if calls else _NOTHING_SAID}
    return message | _extras(original) | ({"tool_calls": calls} if calls else {})


def _for_the_gym(said: Message) -> Json:
    """A runaway reply is still the model's answer, so it is cut to what one step may hold."""
    calls, room = [], _SHARE
    for call in said.tool_calls:
        written = call.arguments
        if not (written is None or isinstance(written, str)):
            written = json.dumps(written, ensure_ascii=False)
        function = {"name": call.name[:255], "arguments": written and written[: _SHARE // 16]}
        calls.append({"id": call.id[: _SHARE // 64], "type": "function", "function": function})
        if (room := room - len(json.dumps(calls[-1]))) < 0:
            calls.pop()
            break
    return {
        "role": "assistant",
        "content": _end_of(said.content),
        "reasoning_content": _end_of(said.reasoning),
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
