"""A model behind any OpenAI-compatible API, shown the server's own prompts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import openai

from app.agents.agent import Move, Turn
from app.agents.model_api import Endpoint, ModelOptions
from app.errors import AgentFailure
from app.limits import MAX_TEXT_LENGTH
from triage_gym_sdk.data import Json

_SAMPLING_SEED = 42
_WAITS_AFTER_NO_CHOICE = (0.5, 1.0)


class LlmAgent:
    reads_prompts = True
    calls_tools = False

    def __init__(self, api: openai.AsyncOpenAI, endpoint: Endpoint, options: ModelOptions) -> None:
        self._api = api
        self._endpoint = endpoint
        self.name = f"llm:{endpoint.model}"
        self.settings: Json = {"temperature": options.temperature}
        if options.max_tokens:
            # OpenAI's newer models refuse the old name, and many other servers ignore the new one.
            is_openai = api.base_url.host == "api.openai.com"
            self.settings["max_completion_tokens" if is_openai else "max_tokens"] = (
                options.max_tokens
            )

    async def act(self, turn: Turn) -> Move:
        for wait in (0, *_WAITS_AFTER_NO_CHOICE):
            await asyncio.sleep(wait)
            reply = await self._ask(turn)
            choices = getattr(reply, "choices", None)
            if choices and choices[0].message is not None:
                # Saying nothing, or refusing, is the model's own answer, and is graded as one.
                text = choices[0].message.content or choices[0].message.refusal or ""
                counts = ("prompt_tokens", "completion_tokens")
                usage = {name: getattr(reply.usage, name, None) for name in counts}
                return Move(completion=text[-MAX_TEXT_LENGTH:], usage=usage)
        raise self._failure("its replies held no choices")

    async def _ask(self, turn: Turn) -> Any:
        """The library retries timeouts, 408, 409, 429 and 5xx, and obeys Retry-After."""
        messages: Any = turn.messages
        try:
            return await self._api.chat.completions.create(
                model=self._endpoint.model,
                messages=messages,
                seed=_SAMPLING_SEED + turn.repeat,
                **self.settings,
            )
        except (openai.OpenAIError, ValueError) as error:
            raise self._failure(str(error)) from None

    def _failure(self, cause: str) -> AgentFailure:
        if self._endpoint.key:
            cause = cause.replace(self._endpoint.key, "<key>")
        host = self._api.base_url.host
        return AgentFailure(f"The API at {host} failed for {self._endpoint.model}: {cause[:500]}")


@asynccontextmanager
async def open_llm_agent(endpoint: Endpoint, options: ModelOptions) -> AsyncIterator[LlmAgent]:
    async with openai.AsyncOpenAI(
        base_url=endpoint.base_url,
        # Given no key, the library would look for OPENAI_API_KEY itself.
        api_key=endpoint.key or "none",
        timeout=options.timeout,
        max_retries=options.retries,
    ) as api:
        yield LlmAgent(api, endpoint, options)
