"""Calls any OpenAI-compatible chat API, and tells its answers from its refusals and failures."""

import logging
import math
import random
import re
import time
from asyncio import sleep
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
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
_LONGEST_BACKOFF = 8.0
_LONGEST_SILENT_WAIT = 10.0
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_CALLED = {"logprobs": r"log[ _-]?prob"}
_UNKNOWN = re.compile(r"unsupported|not supported|unrecognized|unknown|not permitted", re.I)


class ChatApi:
    def __init__(self, api: openai.AsyncOpenAI, endpoint: Endpoint, options: ModelOptions) -> None:
        self._api, self._endpoint, self._retries = api, endpoint, options.retries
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
        failures = 0
        while True:
            sent = self.parameters
            body: Json = sent | ({"tools": tools} if tools else {})
            if isinstance(sent.get("seed"), int):
                body["seed"] += repeat
            reply, asked_wait = await self._post(messages, body)
            if isinstance(reply, Answer):
                return reply
            if reply.is_refusal:
                raise Refused(self._shown(reply))
            if not reply.may_pass and self._adjust(sent, reply):
                continue
            if not reply.may_pass or failures == self._retries:
                raise AgentFailure(
                    f"The API at {self._api.base_url.host} failed for {self._endpoint.model}: "
                    f"{self._shown(reply)}"
                )
            backoff = min(0.5 * 2 ** min(failures, 10), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
            wait, failures = asked_wait or backoff, failures + 1
            if wait > _LONGEST_SILENT_WAIT:
                logger.warning("Waiting %.0f s, as Retry-After asks. %s", wait, self._shown(reply))
            await sleep(wait)

    async def _post(self, messages: Any, body: Json) -> tuple[Answer | Trouble, float | None]:
        """The body is read here, as the library's types fit only OpenAI's own replies."""
        response: Any
        try:
            response = await self._api.chat.completions.with_raw_response.create(
                model=self._endpoint.model, messages=messages, extra_body=body
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return Trouble(f"{error} {error.__cause__ or ''}".strip(), may_pass=True), None
        except (openai.OpenAIError, ValueError) as error:
            return Trouble(str(error)), None
        return read_reply(response.status_code, response.text), _retry_after(response.headers)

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
        return (trouble.cause.replace(key, "<key>") if key else trouble.cause)[:500]


def _retry_after(headers: Mapping[str, str]) -> float | None:
    readings: tuple[Callable[[], float], ...] = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        with suppress(KeyError, ValueError, OverflowError):
            if 0 < (seconds := read()) < math.inf:
                return seconds
    return None


@asynccontextmanager
async def open_chat_api(endpoint: Endpoint, options: ModelOptions) -> AsyncIterator[ChatApi]:
    url = urlsplit(endpoint.base_url)
    # Azure's portal shows the whole address of the call.
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    is_keyed_azure = endpoint.key and is_azure(endpoint.base_url)
    async with openai.AsyncOpenAI(
        base_url=url._replace(path=path, query="", fragment="").geturl(),
        default_query=dict(parse_qsl(url.query)),
        # Given no key, the library would look for OPENAI_API_KEY itself.
        api_key=endpoint.key or "none",
        default_headers={"api-key": str(endpoint.key)} if is_keyed_azure else None,
        timeout=options.timeout,
        # It would give up on a long Retry-After, and take a failure sent with 200 for an answer.
        max_retries=0,
    ) as api:
        yield ChatApi(api, endpoint, options)
