"""Reset, step and state over HTTP, one at a time or in batches."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

from litestar import Controller, get, post
from msgspec import Raw

from app.controllers.context import (
    AnyRequest,
    Reply,
    address_for,
    encode,
    is_admin,
    json_body,
    players_only,
    reply,
    services,
)
from app.controllers.problems import problem
from app.errors import Invalid, TooLarge
from app.limits import MAX_BATCH_BYTES, MAX_BATCH_SIZE
from app.safe_json import storable
from app.services.play.commands import Address, read_reset, read_step
from app.services.play.environment_service import EnvironmentService
from app.services.play.replies import http_reply, state_reply
from triage_gym_sdk.data import Json

Call = Callable[[EnvironmentService, Address, Any], Awaitable[Json]]


async def reset_call(play: EnvironmentService, address: Address, body: Any) -> Json:
    return http_reply(await play.reset(address, read_reset(body)))


async def step_call(play: EnvironmentService, address: Address, body: Any) -> Json:
    step = read_step(body)
    return http_reply(await play.step(address, step), step)


class PlayController(Controller):
    guards = (players_only,)

    @post("/reset")
    async def reset(self, request: AnyRequest) -> Reply:
        body = await json_body(request)
        if isinstance(body, dict | None):
            query = {name: storable(value) for name, value in request.query_params.items()}
            body = query | {"episode_id": None} | (body or {})
        return reply(await reset_call(services(request).play, address_for(request), body))

    @post("/step")
    async def step(self, request: AnyRequest) -> Reply:
        body = await json_body(request)
        return reply(await step_call(services(request).play, address_for(request), body))

    @get("/state")
    async def show_state(self, request: AnyRequest) -> Reply:
        found = await services(request).play.state(address_for(request))
        return reply(state_reply(*found, is_admin=is_admin(request)))

    @post("/batch/reset", request_max_body_size=MAX_BATCH_BYTES)
    async def reset_many(self, request: AnyRequest) -> Reply:
        bodies = await _batch_of(request)
        return await _answer_each(request, reset_call, bodies, [[at] for at in range(len(bodies))])

    @post("/batch/step", request_max_body_size=MAX_BATCH_BYTES)
    async def step_many(self, request: AnyRequest) -> Reply:
        bodies = await _batch_of(request)
        by_episode = defaultdict(list)
        for at, body in enumerate(bodies):
            given = body if isinstance(body, dict) else {}
            by_episode[str(given.get("episode_id") or given.get("session_id"))].append(at)
        return await _answer_each(request, step_call, bodies, list(by_episode.values()))


async def _batch_of(request: AnyRequest) -> list[Any]:
    body = await json_body(request)
    bodies = body.get("requests") if isinstance(body, dict) else None
    if not isinstance(bodies, list):
        raise Invalid('A batch is {"requests": [...]}, with one body a call.', field="requests")
    if len(bodies) > MAX_BATCH_SIZE:
        raise TooLarge(
            f"A batch of {len(bodies):,} is over the limit of {MAX_BATCH_SIZE:,}.", field="requests"
        )
    return bodies


async def _answer_each(
    request: AnyRequest, call: Call, bodies: list[Any], queues: list[list[int]]
) -> Reply:
    """The queues run side by side, and the calls of one queue in order."""
    play, shared = services(request).play, address_for(request)
    results = [Raw()] * len(bodies)

    async def answer(queue: list[int]) -> None:
        for at in queue:
            key = shared.request_key
            address = shared if key is None else shared.overridden(None, None, f"{key}/{at}")
            try:
                # Encoded at once, while its objects are still in the processor's cache.
                results[at] = Raw(encode(await call(play, address, bodies[at])))
            except Exception as error:
                results[at] = Raw(encode({"error": problem(error)}))

    start = asyncio.get_running_loop().create_task
    for task in [start(answer(queue)) for queue in queues]:
        await task
    return reply({"results": results})
