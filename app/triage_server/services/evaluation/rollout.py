"""Plays one episode of a run, or what is left of it."""

from collections.abc import Awaitable, Callable
from time import perf_counter

from msgspec import Struct
from msgspec.structs import asdict, replace

from triage_gym_sdk import EndReason, Json
from triage_server.agents.agent import Agent, Move, Refused, Turn
from triage_server.inputs.errors import Conflict, TooLarge
from triage_server.model_replies.message import read_message
from triage_server.playing.commands import EVAL_SESSION, digest
from triage_server.playing.transcript import as_sent
from triage_server.services.evaluation.gyms import Gym

_MOST_IDLE_TURNS = 3


class Rollout(Struct, frozen=True, kw_only=True, omit_defaults=True):
    run: str
    task: str
    dataset: str
    dataset_version: int | None = None
    split: str
    profile: str | None
    seed: int
    repeat: int
    options: Json = {}
    run_key: str | None = None


class Outcome(Struct, frozen=True, kw_only=True):
    rollout: Rollout
    episode_id: str
    score: float
    success: bool | None
    rewards: list[float]
    """Of its steps."""
    end_reason: str | None
    profile: str
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int = 0
    latency_ms: float
    replies: dict[str, int]
    """How many were read in each faulty way."""
    was_already_done: bool
    refusal: str | None
    """Why the model's API would not go on with it. It was then graded as it stood."""
    sent: Json = {}
    """The sampling parameters of its last request to a model, if it made one."""


StepListener = Callable[[Json, Json], None]
"""Called with each action and its reply."""
Play = Callable[[Gym, Agent, Rollout, StepListener | None], Awaitable[Outcome]]


def reset_for(agent: Agent, rollout: Rollout) -> Json:
    reset = asdict(rollout)
    del reset["repeat"]
    options: Json = reset.pop("options")
    shown = {"prompt": agent.reads_prompts, "tools": agent.calls_tools or None}
    return reset | options | shown | {"session_id": EVAL_SESSION}


async def play(
    gym: Gym,
    agent: Agent,
    rollout: Rollout,
    on_step: StepListener | None = None,
    driver: "Callable[[Json], Playing] | None" = None,
) -> Outcome:
    """The request ids follow from the rollout, so playing it again finds the same episode."""
    request_id = digest(replace(rollout, run_key=None))
    opening = await gym.reset(reset_for(agent, rollout) | {"request_id": request_id})
    episode = driver(opening) if driver else Playing(gym, agent, rollout, opening, on_step)
    state, refusal = await gym.state(episode.id), None
    was_already_done = state["done"]
    while not state["done"]:
        try:
            refusal = await episode.play_from(state)
        except Conflict:
            # Another worker may be playing the same rollout. If not, the refusal stands.
            if (await gym.state(episode.id))["rewards"] == state["rewards"]:
                raise
        state = await gym.state(episode.id)
    was_ended = len(state["rewards"]) > state["step_count"]
    if was_ended and state["end_reason"] in ("truncated", "refused"):
        refusal = refusal or "It was ended in an earlier play of this run."
    return Outcome(
        rollout=rollout,
        episode_id=episode.id,
        score=state["score"],
        success=state.get("success"),
        rewards=state["rewards"][: state["step_count"]],
        end_reason=state["end_reason"],
        profile=state["profile"],
        replies=state["replies"],
        was_already_done=was_already_done,
        refusal=refusal,
        sent=episode.sent,
        **state["usage"],
    )


class Playing:
    def __init__(
        self, gym: Gym, agent: Agent, rollout: Rollout, opening: Json, on_step: StepListener | None
    ) -> None:
        self.id: str = opening["episode_id"]
        self.sent: Json = {}
        self._gym, self._agent, self._rollout = gym, agent, rollout
        self._opening, self._on_step = opening, on_step
        self._is_conversation = gym.environment.presentation.conversational

    async def play_from(self, state: Json) -> str | None:
        """Returns the cause, if the model's API would not go on."""
        agent = self._agent
        memory: Json = {}
        idle_turns = 0
        number, observation, messages = (
            state["step_count"],
            state["observation"],
            state.get("messages", []),
        )
        if number and self._is_conversation and agent.reads_prompts:
            messages = (await self._gym.state(self.id, transcript=True))["transcript"]
        elif self._is_conversation:
            # Its memory is gone, so it plays the same again. Each retry gets the first reply.
            number, observation = 0, self._opening["observation"]
        while True:
            turn = Turn(
                observation=observation,
                messages=messages,
                tools=self._opening["metadata"]["tools"] if agent.calls_tools else [],
                reset=asdict(self._rollout),
                seed=self._rollout.seed,
                repeat=self._rollout.repeat,
                number=number + 1,
                memory=memory,
            )
            began = perf_counter()
            try:
                move = await agent.act(turn)
            except Refused as error:
                await self._end(error.end_reason)
                return str(error)
            self.sent = move.sent
            usage = move.usage | {"latency_ms": round((perf_counter() - began) * 1000, 3)}
            controls = {"episode_id": self.id, "request_id": turn.number, "usage": usage}
            try:
                reply = await self._gym.step(_body(move) | controls)
            except TooLarge as error:
                # For the server, or for its judge. The length is the agent's own doing.
                await self._end("truncated")
                return str(error)
            if self._on_step:
                self._on_step(reply["info"].get("parsed_action", move.action), reply)
            if reply["done"]:
                return None
            idle_turns = idle_turns + 1 if self._is_conversation and _is_idle(reply) else 0
            if idle_turns == _MOST_IDLE_TURNS:
                await self._end("stalled")
                return None
            number, observation = (
                number + len(reply["info"].get("steps", [move])),
                reply["observation"],
            )
            messages = await self._next_messages(turn, move, reply)

    async def _end(self, reason: EndReason) -> None:
        await self._gym.end({"reason": reason, "episode_id": self.id, "request_id": "end"})

    async def _next_messages(self, turn: Turn, move: Move, reply: Json) -> list[Json]:
        told: list[Json] = reply["metadata"].get("messages", [])
        if move.message is None:
            return told
        if self._is_conversation:
            return [
                *turn.messages,
                as_sent(read_message(move.message), turn.number, encoded=True),
                *told,
            ]
        # Each of its prompts stands alone, with or without tools.
        return list((await self._gym.state(self.id))["messages"])


def _is_idle(reply: Json) -> bool:
    """Whether the turn held no call, and no words that anybody heard."""
    info = reply["info"]
    return "steps" not in info and any(kind in info for kind in ("cut_off", "unparsed", "refused"))


def _body(move: Move) -> Json:
    if move.message is None and move.completion is None:
        return {"action": move.action}
    said: Json = (
        {"completion": move.completion} if move.message is None else {"message": move.message}
    )
    return said | {"finish_reason": move.finish_reason, "confidence": move.confidence}
