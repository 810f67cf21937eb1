"""Calls any OpenAI-compatible API, and tells its answers from its refusals and failures."""

import asyncio
import logging
import os
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_server.agents import responses_api
from triage_server.agents.agent import Refused
from triage_server.agents.chat_replies import Answer, Trouble, read_reply
from triage_server.agents.model_api import DEFAULT_TEMPERATURE, Endpoint, ModelOptions, is_azure
from triage_server.inputs.errors import AgentFailure
from triage_server.model_replies.message import read_message

logger = logging.getLogger(__name__)

QUOTA_PATIENCE = 300.0
_QUOTA_PAUSE = 5.0
_RETRIES = 5
_SAMPLING_SEED = 42
_READ = "triage_gym_reply"
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_CALLED = {"logprobs": r"log[ _-]?prob", "include": "encrypted[ _]content"}
_UNKNOWN = re.compile(r"unsupported|not supported|unrecognized|unknown|not permitted", re.I)
_NO_SUCH_MODEL = re.compile(
    r"model.{0,100}(not[ _]found|not exist|deprecated|decommissioned|retired|not supported$)"
    r"|(unknown|invalid|no such|not a valid) model",
    re.I,
)
_OF_ANY_MESSAGE = frozenset(("role", "content", "tool_calls", "tool_call_id"))


class ChatApi:
    def __init__(self, api: openai.AsyncOpenAI, endpoint: Endpoint, options: ModelOptions) -> None:
        self._api, self._endpoint = api, endpoint
        is_at_openai = api.base_url.host == "api.openai.com"
        is_asked = urlsplit(endpoint.base_url).path.rstrip("/").endswith("/responses")
        self.uses_responses = options.api == "responses" or (
            options.api is None and (is_at_openai or is_asked)
        )
        self._patience = QUOTA_PATIENCE if options.retries is None else 0.0
        chosen = {} if options.temperature is None else {"temperature": options.temperature}
        chosen |= options.params
        ours: Json = {"temperature": DEFAULT_TEMPERATURE}
        ours |= responses_api.PARAMETERS if self.uses_responses else {"seed": _SAMPLING_SEED}
        if options.logprobs:
            ours["logprobs"] = True
        if options.max_tokens and chosen.keys().isdisjoint(_LIMIT_NAMES):
            # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
            ours[_LIMIT_NAMES[is_at_openai or is_azure(endpoint.base_url)]] = options.max_tokens
        self._adjustable = ours.keys() - chosen.keys()
        self._unwanted: frozenset[str] = frozenset()
        self.parameters = {name: it for name, it in (ours | chosen).items() if it is not None}
        """What each request carries. One that the user did not choose goes if the API objects."""

    async def complete(
        self, messages: Sequence[Json], tools: Sequence[Json] = (), *, repeat: int = 0
    ) -> Answer:
        """Raises `Refused` if the API won't take these messages, and else `AgentFailure`."""
        gives_up_at = time.monotonic() + self._patience
        while True:
            sent = self.parameters
            seed = {"seed": sent["seed"] + repeat} if isinstance(sent.get("seed"), int) else {}
            messages = [{k: it[k] for k in it if k not in self._unwanted} for it in messages]
            reply = await self._post(messages, tools, sent | seed)
            if isinstance(reply, Answer):
                if _had_no_room(reply, sent):
                    raise Refused(
                        "An empty reply ended in 'length': the context is full.", "truncated"
                    )
                return reply
            if reply.refusal:
                raise Refused(self._shown(reply), reply.refusal)
            if reply.is_a_quota and time.monotonic() < gives_up_at:
                logger.warning("Waiting for the API's quota. %s", self._shown(reply)[:200])
                await asyncio.sleep(_QUOTA_PAUSE)
            elif reply.may_pass or not (self._adjust(sent, reply) or self._trim(messages, reply)):
                raise AgentFailure(
                    f"The API at {self._api.base_url.host} failed for {self._endpoint.model}: "
                    f"{self._shown(reply)}{self._advice(reply)}"
                )

    async def _post(self, messages: Any, tools: Sequence[Json], body: Json) -> Answer | Trouble:
        raw: Any
        try:
            if self.uses_responses:
                items: Any = list(responses_api.input_items(messages))
                body = responses_api.request_body(body, tools)
                raw = await self._api.responses.with_raw_response.create(
                    model=self._endpoint.model, input=[], extra_body=body | {"input": items}
                )
            else:
                body = body | {"messages": messages} | ({"tools": tools} if tools else {})
                # As `messages`, the library would walk each one against its types, at every turn.
                raw = await self._api.chat.completions.with_raw_response.create(
                    model=self._endpoint.model, messages=[], extra_body=body
                )
            response = raw.http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return Trouble(f"{error} {error.__cause__ or ''}".strip(), may_pass=True)
        except (openai.OpenAIError, ValueError) as error:
            return Trouble(str(error))
        reply: Answer | Trouble = response.extensions[_READ]
        return reply

    def _trim(self, messages: Sequence[Json], trouble: Trouble) -> bool:
        """A few APIs won't take back a field that they gave."""
        own = {name for message in messages for name in message} - _OF_ANY_MESSAGE
        named = {name for name in own if re.search(rf"\b{re.escape(name)}\b", trouble.cause)}
        if not (named and _UNKNOWN.search(trouble.cause) and "message" in trouble.cause):
            return False
        self._unwanted |= named
        logger.warning("The API objects to %s in a message, so it is left out.", ", ".join(named))
        return True

    def _advice(self, trouble: Trouble) -> str:
        if "/v1/responses" in trouble.cause and not self.uses_responses:
            return " To do so, add --api responses."
        is_unknown = trouble.cause.startswith("HTTP 404") or _NO_SUCH_MODEL.search(trouble.cause)
        if is_unknown and not self._endpoint.is_model_named:
            return " That model is only the default. Name one with --model, or MODEL_NAME."
        return ""

    def _adjust(self, sent: Json, trouble: Trouble) -> bool:
        """Drops or renames what the API objects to. True if the next request will differ."""
        if sent is not self.parameters:
            # Another request has met an objection meanwhile.
            return True
        for name in sorted(self._adjustable):
            is_limit = name in _LIMIT_NAMES
            is_named = re.search(_CALLED.get(name, rf"\b{name}\b"), trouble.cause, re.I)
            if not is_named or (is_limit and not _UNKNOWN.search(trouble.cause)):
                continue
            self._adjustable.remove(name)
            self.parameters = {key: it for key, it in sent.items() if key != name}
            change = "is left out"
            if is_limit:
                other = _LIMIT_NAMES[1 - _LIMIT_NAMES.index(name)]
                self.parameters[other], change = sent[name], f"is sent as {other}"
            logger.warning("The API objects to %s, so it %s.", name, change)
            return True
        return False

    def _shown(self, trouble: Trouble) -> str:
        key = self._endpoint.key
        if not key and trouble.cause.startswith("HTTP 401"):
            return (
                f"{trouble.cause[:400]} No key was sent: docs/evaluation.md says which goes where."
            )
        return (trouble.cause.replace(key, "<key>") if key else trouble.cause)[:500]


def _had_no_room(answer: Answer, sent: Json) -> bool:
    """Some servers answer so, and with no error, when the prompt fills the context."""
    said, written = read_message(answer.message), answer.usage.get("completion_tokens")
    if answer.finish_reason != "length" or answer.has_reasoned:
        return False
    limits = (sent.get(name) for name in (*_LIMIT_NAMES, "max_output_tokens"))
    is_at_the_limit = any(
        isinstance(it, int) and (written is None or written >= it) for it in limits
    )
    return not (is_at_the_limit or said.content or said.reasoning or said.tool_calls)


async def _read(response: Any) -> None:
    """The library's types fit only OpenAI's replies, and it retries by the status alone."""
    await response.aread()
    is_a_response = response.request.url.path.endswith("/responses")
    reply = read_reply(response.status_code, response.text, is_a_response=is_a_response)
    if isinstance(reply, Trouble) and reply.may_pass and not reply.refusal:
        response.status_code = 502 if response.is_success else response.status_code
        wait = response.headers.get("retry-after", "")
        if wait.isdecimal() and float(wait) > QUOTA_PATIENCE:
            reply = replace(reply, is_a_quota=False)
    else:
        response.headers["x-should-retry"] = "false"
    response.extensions[_READ] = reply


def _headers(endpoint: Endpoint) -> Json:
    headers: Json = {}
    if not endpoint.is_openais:
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        names = [line.partition(":")[0].strip() for line in custom]
        headers = dict.fromkeys((*names, "OpenAI-Organization", "OpenAI-Project"), openai.omit)
        headers["Authorization"] = f"Bearer {endpoint.key or 'none'}"
    if endpoint.key and is_azure(endpoint.base_url):
        headers["api-key"] = endpoint.key
    return headers


@asynccontextmanager
async def open_chat_api(endpoint: Endpoint, options: ModelOptions) -> AsyncIterator[ChatApi]:
    url = urlsplit(endpoint.base_url)
    # Azure's portal shows the whole address of the call.
    path = url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")
    async with openai.AsyncOpenAI(
        base_url=url._replace(path=path, query="", fragment="").geturl(),
        default_query=dict(parse_qsl(url.query)),
        # Given no key, the library would look for OPENAI_API_KEY itself.
        api_key=endpoint.key or "none",
        default_headers=_headers(endpoint),
        timeout=options.timeout,
        max_retries=_RETRIES if options.retries is None else options.retries,
        # A redirect would take the tickets, and Azure's key, to a host that nobody chose.
        http_client=openai.DefaultAsyncHttpxClient(
            follow_redirects=False, event_hooks={"response": [_read]}
        ),
    ) as api:
        yield ChatApi(api, endpoint, options)
