"""Reset, step, end and state over HTTP, one at a time or in batches."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeAlias

from litestar import Controller, Response, get, post
from litestar.params import QueryParameter
from msgspec import Raw

from triage_gym_sdk import Json
from triage_server.controllers.context import (
    AnyRequest,
    cookie_for,
    encode,
    options_in,
    query_of,
    with_options,
)
from triage_server.controllers.dependencies import Injected
from triage_server.controllers.guards import players_only
from triage_server.controllers.problems import problem
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_BATCH_BYTES, MAX_BATCH_SIZE
from triage_server.playing.addressing import DEFAULT_SESSION, Address
from triage_server.playing.commands import read_end, read_reset, read_step
from triage_server.playing.replies import http_reply, state_reply
from triage_server.services.play.environment_service import EnvironmentService, Played
from triage_server.services.sharing import take_turns

Play: TypeAlias = Injected[EnvironmentService]
Call = Callable[[EnvironmentService, Address, Any], Awaitable[Played]]


def reset_call(play: EnvironmentService, address: Address, body: Any) -> Awaitable[Played]:
    return play.reset(address, read_reset(body), http_reply)


def step_call(play: EnvironmentService, address: Address, body: Any) -> Awaitable[Played]:
    return play.step(address, read_step(body), http_reply)


def headers_after(reset: Played) -> dict[str, str]:
    is_shared = reset.moment.session == DEFAULT_SESSION
    return {"set-cookie": cookie_for(reset.moment)} if is_shared else {}


class PlayController(Controller):
    guards = (players_only,)

    @post("/reset", status_code=200)
    async def reset(
        self, request: AnyRequest, play: Play, address: Injected[Address], payload: Injected[Any]
    ) -> Response[Raw]:
        """Start an episode"""
        alias = (
            {"episode_id": address.episode_id} if query_of(request.scope).get("episode_id") else {}
        )
        played = await reset_call(
            play, address, with_options(options_in(request.scope) | alias, payload)
        )
        return Response(played.encoded, headers=headers_after(played))

    @post("/step", status_code=200)
    async def step(self, play: Play, address: Injected[Address], payload: Injected[Any]) -> Raw:
        """Take a step"""
        return (await step_call(play, address, payload)).encoded

    @post("/end", status_code=200)
    async def end(
        self, request: AnyRequest, play: Play, address: Injected[Address], payload: Injected[Any]
    ) -> Raw:
        """End an episode early, and grade it as it stands"""
        end = read_end(with_options(options_in(request.scope), payload))
        return (await play.end(address, end, http_reply)).encoded

    @get("/state")
    async def show_state(
        self,
        play: Play,
        address: Injected[Address],
        is_admin: Injected[bool],
        transcript: Annotated[bool, QueryParameter(description="Add the conversation.")] = False,
    ) -> Json:
        """The episode's state, with its ground truth for those who may see it"""
        history = await play.state(address)
        return state_reply(
            address.environment, history, is_admin=is_admin, with_transcript=transcript
        )

    @post("/batch/reset", status_code=200, request_max_body_size=MAX_BATCH_BYTES)
    async def reset_many(
        self, request: AnyRequest, play: Play, address: Injected[Address], payload: Injected[Any]
    ) -> Response[Json]:
        """Start many episodes"""
        options = options_in(request.scope)
        bodies = [with_options(options, body) for body in _batch_in(payload)]
        queues = [[at] for at in range(len(bodies))]
        headers: dict[int, dict[str, str]] = {}

        async def reset(address: Address, at: int) -> Played:
            played = await reset_call(play, address, bodies[at])
            if own := headers_after(played):
                headers[at] = own
            return played

        reply = await _answer_each(address, reset, queues)
        return Response(reply, headers=headers[max(headers)] if headers else {})

    @post("/batch/step", status_code=200, request_max_body_size=MAX_BATCH_BYTES)
    async def step_many(
        self, play: Play, address: Injected[Address], payload: Injected[Any]
    ) -> Json:
        """Take many steps, each with its episode_id"""
        bodies, by_episode = _batch_in(payload), defaultdict(list)
        for at, body in enumerate(bodies):
            given = body if isinstance(body, dict) else {}
            by_episode[str(given.get("episode_id") or given.get("session_id"))].append(at)
        queues = list(by_episode.values())
        return await _answer_each(address, lambda own, at: step_call(play, own, bodies[at]), queues)


def _batch_in(body: Any) -> list[Any]:
    bodies = body.get("requests") if isinstance(body, dict) else None
    if not isinstance(bodies, list) or len(body) > 1:
        raise Invalid(
            'A batch is {"requests": [...]} alone, with one whole body a call.', field="requests"
        )
    if len(bodies) > MAX_BATCH_SIZE:
        raise TooLarge(
            f"A batch of {len(bodies):,} is over the limit of {MAX_BATCH_SIZE:,}.", field="requests"
        )
    return bodies


async def _answer_each(
    shared: Address, call: Callable[[Address, int], Awaitable[Played]], queues: list[list[int]]
) -> Json:
    """The queues run side by side, and the calls of one queue in order."""
    # Only the replies are kept: a thousand shifts would take a gigabyte.
    results = [Raw()] * sum(map(len, queues))

    async def answer(queue: list[int]) -> None:
        for at in queue:
            key = shared.request_key
            address = shared if key is None else shared.overridden(None, None, f"{key}/{at}")
            try:
                results[at] = (await call(address, at)).encoded
            except Exception as error:
                results[at] = Raw(encode({"error": problem(error)}))

    await take_turns([answer(queue) for queue in queues])
    return {"results": results}
