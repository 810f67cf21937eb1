"""An episode that an agent's own service plays, through a door that reaches nothing else.

The service is told neither the episode's id nor its seed, with which it could fork or remake it.
"""

import asyncio
import secrets
from time import monotonic

from triage_gym_sdk import JUDGED, Json
from triage_server.agents.agent import Agent, Move, Turn
from triage_server.agents.service import ServiceAgent, ServiceAway
from triage_server.inputs.errors import Conflict, NotFound, TooLarge, TriageError
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.evaluation.rollout import Outcome, Playing, Rollout, StepListener, play

_OVER = "The episode is over."


class Door:
    def __init__(self, gym: Gym, opening: Json, on_step: StepListener | None) -> None:
        self.environment = gym.environment
        self.tools: list[Json] = opening["metadata"]["tools"]
        self.is_done, self.steps, self.used_at = False, 0, monotonic()
        self.failure: TriageError | None = None
        """Of the gym. The agent may shrug it off, and the run must not."""
        self.turn = asyncio.Lock()
        self._gym, self._episode_id, self._on_step = gym, opening["episode_id"], on_step

    async def call(self, tool: str, arguments: Json) -> Json:
        """In a message, no argument can be taken for a control such as `episode_id`."""
        call = {"type": "function", "function": {"name": tool, "arguments": arguments}}
        reply = await self.step({"role": "assistant", "tool_calls": [call]})
        told, result = (
            reply["metadata"]["messages"][-1]["content"],
            reply["observation"].get("result"),
        )
        return {
            "content": f"{told}\n{_OVER}" if reply["done"] and _OVER not in told else told,
            "is_error": "unparsed" in reply["info"]
            or (isinstance(result, dict) and "error" in result),
            "done": reply["done"],
        }

    async def step(self, message: Json) -> Json:
        async with self.turn:
            if self.failure:
                raise self.failure
            if self.is_done:
                raise Conflict(_OVER)
            usage = {"latency_ms": round((monotonic() - self.used_at) * 1000, 3)}
            controls = {"episode_id": self._episode_id, "request_id": secrets.token_hex(12)}
            try:
                reply = await self._gym.step({"message": message, "usage": usage} | controls)
            except TooLarge:
                raise
            except TriageError as error:
                self.failure = error
                raise Conflict("The call failed, and the run is stopping.") from None
            self.is_done, self.steps, self.used_at = reply["done"], self.steps + 1, monotonic()
        if self._on_step:
            self._on_step(reply["info"]["parsed_action"], reply)
        return reply


class Doors:
    """Each is known by a secret, and is open only while its agent is at work."""

    def __init__(self) -> None:
        self.url = ""
        self.open: dict[str, Door] = {}

    def named(self, secret: str) -> Door:
        if secret not in self.open:
            raise NotFound("This address is closed: it lasts until the agent's reply.")
        return self.open[secret]


async def play_served(
    doors: Doors, gym: Gym, agent: Agent, rollout: Rollout, on_step: StepListener | None
) -> Outcome:
    assert isinstance(agent, ServiceAgent)

    def driver(opening: Json) -> Playing:
        return _Served(doors, gym, agent, rollout, opening, on_step)

    return await play(gym, agent, rollout, driver=driver)


class _Served(Playing):
    def __init__(
        self,
        doors: Doors,
        gym: Gym,
        agent: ServiceAgent,
        rollout: Rollout,
        opening: Json,
        on_step: StepListener | None,
    ) -> None:
        super().__init__(gym, agent, rollout, opening, on_step)
        self._doors, self._service, self._conversation = doors, agent, secrets.token_hex(16)

    async def play_from(self, state: Json) -> str | None:
        """One request to the service, and what its reply does."""
        door = Door(self._gym, self._opening, self._on_step)
        move = await self._reply(door)
        if door.is_done or move is None or move.message is None:
            return None
        text, presentation = move.message["content"].strip(), self._gym.environment.presentation
        if not presentation.conversational:
            # Unless it answered with a call, its reply is its answer.
            is_heard, goes_on = not door.steps, True
        else:
            is_heard = goes_on = bool(
                text and state["profile"] == JUDGED and presentation.action_for_speech(text)
            )
        try:
            if is_heard:
                await door.step(move.message)
            elif not goes_on:
                await self._end("stopped")
        except TooLarge as error:
            await self._end("truncated")
            return str(error)
        except Conflict as error:
            raise door.failure or error from None
        return None

    async def _reply(self, door: Door) -> Move | None:
        """None if the service failed only after its calls had ended the episode."""
        failures = 0
        while True:
            try:
                move = await self._ask(door)
            except TriageError as error:
                if door.is_done:
                    return None
                failures += 1
                if (
                    door.failure
                    or not isinstance(error, ServiceAway)
                    or failures > self._service.retries
                ):
                    raise door.failure or error from None
                await asyncio.sleep(min(2.0 ** (failures - 2), 30))
            else:
                if door.failure:
                    raise door.failure
                return move

    async def _ask(self, door: Door) -> Move:
        state = await self._gym.state(self.id, transcript=self._is_conversation)
        secret, service = secrets.token_urlsafe(24), self._service
        base = f"{self._doors.url}/{secret}"
        turn = Turn(
            observation=state["observation"],
            messages=state["transcript" if self._is_conversation else "messages"],
            tools=door.tools,
            seed=self._rollout.seed,
            repeat=self._rollout.repeat,
            number=state["step_count"] + 1,
            memory={
                "conversation_id": self._conversation,
                "mcp_url": f"{base}/mcp",
                "rest_url": f"{base}/tools",
            },
        )
        self._doors.open[secret], door.used_at = door, monotonic()
        asking = asyncio.ensure_future(service.act(turn))
        try:
            while not asking.done():
                left = door.used_at + service.timeout - monotonic()
                if left <= 0 and not door.turn.locked():
                    raise service.failure(
                        f"made no call and gave no reply for {service.timeout:g} s (--timeout)."
                    )
                await asyncio.wait([asking], timeout=max(left, 0.05))
            return asking.result()
        finally:
            asking.cancel()
            del self._doors.open[secret]
            # A call that is under way lands first.
            async with door.turn:
                pass
