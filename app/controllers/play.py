"""Reset, step and state over HTTP, one at a time or in batches."""

import asyncio
from collections import defaultdict
from typing import Any

from litestar import Controller, asgi, get, post
from litestar.types import Receive, Scope, Send

from app.controllers.context import (
    API,
    AnyRequest,
    Reply,
    address_of,
    environment_of,
    is_admin,
    json_body,
    players_only,
    reply,
    services,
)
from app.controllers.direct import Call, answer_post
from app.controllers.problems import problem
from app.environments.core.data import Json
from app.environments.registry import ENVIRONMENTS
from app.errors import Invalid, TooLarge
from app.limits import MAX_BATCH_BYTES, MAX_BATCH_SIZE
from app.services.commands import Address, read_reset, read_step
from app.services.environment_service import EnvironmentService
from app.services.replies import http_reply, state_reply


async def _reset(play: EnvironmentService, address: Address, body: Any) -> Json:
    return http_reply(await play.reset(address, read_reset(body)))


async def _step(play: EnvironmentService, address: Address, body: Any) -> Json:
    step = read_step(body)
    return http_reply(await play.step(address, step), step)


def _at_every_base(route: str) -> list[str]:
    """Spelled out, because Litestar's router fails on a raw ASGI route with a path parameter."""
    return [base + route for base in ("", API, *(f"/envs/{name}" for name in ENVIRONMENTS))]


class TurnController(Controller):
    @asgi(_at_every_base("/reset"), copy_scope=False)
    async def reset(self, scope: Scope, receive: Receive, send: Send) -> None:
        await answer_post(scope, receive, send, _reset, query_is_body=True)

    @asgi(_at_every_base("/step"), copy_scope=False)
    async def step(self, scope: Scope, receive: Receive, send: Send) -> None:
        await answer_post(scope, receive, send, _step)

    @post(["/envs/{env:str}/reset", "/envs/{env:str}/step"])
    async def unknown_environment(self, request: AnyRequest) -> None:
        environment_of(request)


class PlayController(Controller):
    @get("/state", guards=[players_only])
    async def show_state(self, request: AnyRequest) -> Reply:
        found = await services(request).play.state(address_of(request.scope))
        return reply(state_reply(*found, is_admin=is_admin(request)))

    @post("/batch/reset", guards=[players_only], request_max_body_size=MAX_BATCH_BYTES)
    async def reset_many(self, request: AnyRequest) -> Reply:
        bodies = await _batch_of(request)
        return await _answer_each(request, _reset, bodies, [[at] for at in range(len(bodies))])

    @post("/batch/step", guards=[players_only], request_max_body_size=MAX_BATCH_BYTES)
    async def step_many(self, request: AnyRequest) -> Reply:
        bodies = await _batch_of(request)
        by_episode = defaultdict(list)
        for at, body in enumerate(bodies):
            given = body if isinstance(body, dict) else {}
            by_episode[str(given.get("episode_id") or given.get("session_id"))].append(at)
        return await _answer_each(request, _step, bodies, list(by_episode.values()))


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
    play, shared = services(request).play, address_of(request.scope)
    results: list[Json | None] = [None] * len(bodies)

    async def answer(queue: list[int]) -> None:
        for at in queue:
            key = shared.request_key
            address = shared if key is None else shared.overridden(None, None, f"{key}/{at}")
            try:
                results[at] = await call(play, address, bodies[at])
            except Exception as error:
                results[at] = {"error": problem(error)}

    await asyncio.gather(*map(answer, queues))
    return reply({"results": results})
