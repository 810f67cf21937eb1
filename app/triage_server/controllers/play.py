"""Reset, step and state over HTTP, one at a time or in batches."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeAlias

from litestar import Controller, get, post
from litestar.params import QueryParameter
from msgspec import Raw

from triage_gym_sdk import Json, Progress
from triage_server.controllers.context import AnyRequest, encode
from triage_server.controllers.dependencies import Injected
from triage_server.controllers.guards import players_only
from triage_server.controllers.problems import problem
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_BATCH_BYTES, MAX_BATCH_SIZE
from triage_server.inputs.safe_json import storable
from triage_server.services.play.commands import (
    Address,
    End,
    Reset,
    Step,
    read_end,
    read_reset,
    read_step,
)
from triage_server.services.play.environment_service import EnvironmentService
from triage_server.services.play.live_episodes import Episode
from triage_server.services.play.replies import http_reply, state_reply
from triage_server.services.sharing import take_turns

Play: TypeAlias = Injected[EnvironmentService]
Call = Callable[[EnvironmentService, Address, Any], Awaitable[Raw]]


def _encoded_reply(episode: Episode[Progress], cause: Reset | Step | End) -> Raw:
    return Raw(encode(http_reply(episode, cause)))


def reset_call(play: EnvironmentService, address: Address, body: Any) -> Awaitable[Raw]:
    return play.answer_reset(address, read_reset(body), _encoded_reply)


def step_call(play: EnvironmentService, address: Address, body: Any) -> Awaitable[Raw]:
    return play.answer_step(address, read_step(body), _encoded_reply)


class PlayController(Controller):
    guards = (players_only,)

    @post("/reset", status_code=200)
    async def reset(
        self, request: AnyRequest, play: Play, address: Injected[Address], payload: Injected[Any]
    ) -> Raw:
        """Start an episode"""
        if isinstance(payload, dict | None):
            query = {
                storable(name): storable(value) for name, value in request.query_params.items()
            }
            payload = query | {"episode_id": None} | (payload or {})
        return await reset_call(play, address, payload)

    @post("/step", status_code=200)
    async def step(self, play: Play, address: Injected[Address], payload: Injected[Any]) -> Raw:
        """Take a step"""
        return await step_call(play, address, payload)

    @post("/end", status_code=200)
    async def end(self, play: Play, address: Injected[Address], payload: Injected[Any]) -> Raw:
        """End an episode early, and grade it as it stands"""
        return await play.answer_step(address, read_end(payload), _encoded_reply)

    @get("/state")
    async def show_state(
        self,
        play: Play,
        address: Injected[Address],
        is_admin: Injected[bool],
        transcript: Annotated[bool, QueryParameter(description="Add the conversation.")] = False,
    ) -> Json:
        """The episode's state, with its ground truth for those who may see it"""
        stored, episode = await play.state(address)
        shown = state_reply(stored, episode, is_admin=is_admin)
        return shown | {"transcript": await play.transcript(stored)} if transcript else shown

    @post("/batch/reset", status_code=200, request_max_body_size=MAX_BATCH_BYTES)
    async def reset_many(
        self, play: Play, address: Injected[Address], payload: Injected[Any]
    ) -> Json:
        """Start many episodes"""
        bodies = _batch_in(payload)
        queues = [[at] for at in range(len(bodies))]
        return await _answer_each(play, address, reset_call, bodies, queues)

    @post("/batch/step", status_code=200, request_max_body_size=MAX_BATCH_BYTES)
    async def step_many(
        self, play: Play, address: Injected[Address], payload: Injected[Any]
    ) -> Json:
        """Take many steps, each with its episode_id"""
        bodies, by_episode = _batch_in(payload), defaultdict(list)
        for at, body in enumerate(bodies):
            given = body if isinstance(body, dict) else {}
            by_episode[str(given.get("episode_id") or given.get("session_id"))].append(at)
        return await _answer_each(play, address, step_call, bodies, list(by_episode.values()))


def _batch_in(body: Any) -> list[Any]:
    bodies = body.get("requests") if isinstance(body, dict) else None
    if not isinstance(bodies, list):
        raise Invalid('A batch is {"requests": [...]}, with one body a call.', field="requests")
    if len(bodies) > MAX_BATCH_SIZE:
        raise TooLarge(
            f"A batch of {len(bodies):,} is over the limit of {MAX_BATCH_SIZE:,}.", field="requests"
        )
    return bodies


async def _answer_each(
    play: EnvironmentService,
    shared: Address,
    call: Call,
    bodies: list[Any],
    queues: list[list[int]],
) -> Json:
    """The queues run side by side, and the calls of one queue in order."""
    results = [Raw()] * len(bodies)

    async def answer(queue: list[int]) -> None:
        for at in queue:
            key = shared.request_key
            address = shared if key is None else shared.overridden(None, None, f"{key}/{at}")
            try:
                results[at] = await call(play, address, bodies[at])
            except Exception as error:
                results[at] = Raw(encode({"error": problem(error)}))

    await take_turns([answer(queue) for queue in queues])
    return {"results": results}
