"""Calls any OpenAI-compatible chat API, and tells its answers from its refusals and failures."""

import logging
import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from triage_gym_sdk import Json
from triage_server.agents.agent import Refused
from triage_server.agents.chat_replies import Answer, Trouble, read_reply
from triage_server.agents.model_api import DEFAULT_TEMPERATURE, Endpoint, ModelOptions, is_azure
from triage_server.inputs.errors import AgentFailure

logger = logging.getLogger(__name__)

_SAMPLING_SEED = 42
_READ = "triage_gym_reply"
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_CALLED = {"logprobs": r"log[ _-]?prob"}
_UNKNOWN = re.compile(r"unsupported|not supported|unrecognized|unknown|not permitted", re.I)


class ChatApi:
    def __init__(self, api: openai.AsyncOpenAI, endpoint: Endpoint, options: ModelOptions) -> None:
        self._api, self._endpoint = api, endpoint
        chosen = {} if options.temperature is None else {"temperature": options.temperature}
        chosen |= options.params
        ours: Json = {"temperature": DEFAULT_TEMPERATURE, "seed": _SAMPLING_SEED}
        if options.logprobs:
            ours["logprobs"] = True
        if options.max_tokens and chosen.keys().isdisjoint(_LIMIT_NAMES):
            # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
            is_openai = api.base_url.host == "api.openai.com" or is_azure(endpoint.base_url)
            ours[_LIMIT_NAMES[is_openai]] = options.max_tokens
        self._adjustable = ours.keys() - chosen.keys()
        self.parameters = {name: it for name, it in (ours | chosen).items() if it is not None}
        """What each request carries. One that the user did not choose goes if the API objects."""

    async def complete(
        self, messages: Sequence[Json], tools: Sequence[Json] = (), *, repeat: int = 0
    ) -> Answer:
        """Raises `Refused` if the API won't take these messages, and else `AgentFailure`."""
        while True:
            sent = self.parameters
            body: Json = sent | ({"tools": tools} if tools else {})
            if isinstance(sent.get("seed"), int):
                body["seed"] += repeat
            reply = await self._post(messages, body)
            if isinstance(reply, Answer):
                return reply
            if reply.refusal:
                raise Refused(self._shown(reply), reply.refusal)
            if reply.may_pass or not self._adjust(sent, reply):
                raise AgentFailure(
                    f"The API at {self._api.base_url.host} failed for {self._endpoint.model}: "
                    f"{self._shown(reply)}"
                )

    async def _post(self, messages: Any, body: Json) -> Answer | Trouble:
        response: Any
        try:
            raw = await self._api.chat.completions.with_raw_response.create(
                model=self._endpoint.model, messages=messages, extra_body=body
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


async def _read(response: Any) -> None:
    """The library's types fit only OpenAI's replies, and it retries by the status alone."""
    await response.aread()
    reply = response.extensions[_READ] = read_reply(response.status_code, response.text)
    if response.is_success and isinstance(reply, Trouble) and not reply.refusal:
        response.status_code = 502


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
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    async with openai.AsyncOpenAI(
        base_url=url._replace(path=path, query="", fragment="").geturl(),
        default_query=dict(parse_qsl(url.query)),
        # Given no key, the library would look for OPENAI_API_KEY itself.
        api_key=endpoint.key or "none",
        default_headers=_headers(endpoint),
        timeout=options.timeout,
        max_retries=options.retries,
        # A redirect would take the tickets, and Azure's key, to a host that nobody chose.
        http_client=openai.DefaultAsyncHttpxClient(
            follow_redirects=False, event_hooks={"response": [_read]}
        ),
    ) as api:
        yield ChatApi(api, endpoint, options)
