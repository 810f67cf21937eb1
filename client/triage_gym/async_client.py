"""The asyncio client."""

import asyncio
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeVar, overload

import httpx

from triage_gym.errors import TriageGymError
from triage_gym.protocol import (
    NO_ANSWER,
    Answer,
    Operation,
    Protocol,
    Request,
    Resets,
    Steps,
    http_options,
)
from triage_gym.results import Json, Result

T = TypeVar("T")


class AsyncClient:
    """`Client`, with every call awaited. Calls that name their episodes can run side by side."""

    def __init__(
        self,
        url: str = "http://localhost:7860",
        env: str | None = None,
        *,
        api_key: str | None = None,
        timeout: float = 30,
        connect_for: float = 5,
        retry_for: float = 120,
        **defaults: Any,
    ) -> None:
        self._protocol = Protocol(url, env, connect_for, retry_for, defaults)
        self._http = httpx.AsyncClient(**http_options(api_key, timeout))

    async def reset(
        self, task: str | None = None, seed: int | None = None, **options: Any
    ) -> Result:
        return await self._run(self._protocol.reset({"task": task, "seed": seed, **options}))

    async def step(
        self,
        action: Mapping[str, Any] | None = None,
        /,
        *,
        episode_id: str | None = None,
        **fields: Any,
    ) -> Result:
        return await self._run(self._protocol.step({**(action or {}), **fields}, episode_id))

    async def end(self, reason: str = "stopped", *, episode_id: str | None = None) -> Result:
        return await self._run(self._protocol.end(reason, episode_id))

    async def state(self, episode_id: str | None = None) -> Json:
        return await self._run(self._protocol.state(episode_id))

    async def fork(self, step: int | None = None, *, episode_id: str | None = None) -> Result:
        return await self._run(self._protocol.fork(step, episode_id))

    async def schema(self) -> Json:
        return await self._run(self._protocol.schema())

    async def metadata(self) -> Json:
        return await self._run(self._protocol.metadata())

    async def transcript(self, episode_id: str | None = None) -> list[Json]:
        return await self._run(self._protocol.transcript(episode_id))

    async def tasks(
        self,
        task: str | None = None,
        *,
        split: str | None = None,
        limit: int | None = None,
        **options: Any,
    ) -> list[Json]:
        return await self._run(self._protocol.tasks({"task": task, "split": split}, limit, options))

    async def start_run(self, name: str, agent: str, plan: Mapping[str, Any] | None = None) -> Json:
        return await self._run(self._protocol.start_run(name, agent, plan))

    async def finish_run(self, error: str | None = None) -> Json:
        return await self._run(self._protocol.finish_run(error))

    @overload
    async def reset_batch(self, resets: Resets) -> list[Result]: ...
    @overload
    async def reset_batch(
        self, resets: Resets, *, return_errors: Literal[True]
    ) -> list[Result | TriageGymError]: ...
    async def reset_batch(self, resets: Resets, *, return_errors: bool = False) -> Any:
        return await self._run(self._protocol.reset_batch(resets, return_errors))

    @overload
    async def step_batch(self, steps: Steps) -> list[Result]: ...
    @overload
    async def step_batch(
        self, steps: Steps, *, return_errors: Literal[True]
    ) -> list[Result | TriageGymError]: ...
    async def step_batch(self, steps: Steps, *, return_errors: bool = False) -> Any:
        return await self._run(self._protocol.step_batch(steps, return_errors))

    async def _run(self, operation: Operation[T]) -> T:
        answer: Answer = None
        while True:
            try:
                wanted = operation.send(answer)
            except StopIteration as finished:
                result: T = finished.value
                return result
            if not isinstance(wanted, Request):
                await asyncio.sleep(wanted)
                continue
            try:
                answer = await self._http.request(wanted.method, wanted.url, content=wanted.content)
            except NO_ANSWER as error:
                answer = error

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
