"""Plays one episode of a run, or what is left of it."""

from collections.abc import Callable
from time import perf_counter

from msgspec import Struct
from msgspec.structs import asdict, replace

from app.agents.agent import Agent, Turn
from app.errors import Conflict
from app.services.evaluation.gyms import Gym
from app.services.play.commands import EVAL_SESSION, digest
from triage_gym_sdk.data import Json


class Rollout(Struct, frozen=True, kw_only=True, omit_defaults=True):
    run: str
    task: str
    dataset: str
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
    rewards: list[float]
    profile: str
    dataset_version: int
    prompt_tokens: int
    completion_tokens: int
    latency_ms: float
    was_already_done: bool


StepListener = Callable[[Json, Json], None]
"""Called with each action and its reply."""


async def play(
    gym: Gym, agent: Agent, rollout: Rollout, on_step: StepListener | None = None
) -> Outcome:
    """The request ids follow from the rollout, so playing it again finds the same episode."""
    key = digest(replace(rollout, run_key=None))
    reset = asdict(rollout)
    del reset["repeat"]
    reset |= reset.pop("options")
    reset |= {"prompt": agent.reads_prompts, "session_id": EVAL_SESSION, "request_id": key}
    episode_id = (await gym.reset(reset))["episode_id"]
    state = await gym.state(episode_id)
    was_already_done = state["done"]
    while not state["done"]:
        try:
            await _play_from(gym, agent, rollout, state, on_step)
        except Conflict:
            # Another worker may be playing the same rollout. If not, the refusal stands.
            if (await gym.state(episode_id))["step_count"] == state["step_count"]:
                raise
        state = await gym.state(episode_id)
    return Outcome(
        rollout=rollout,
        episode_id=episode_id,
        score=state["score"],
        rewards=state["rewards"],
        profile=state["profile"],
        dataset_version=state["dataset_version"],
        was_already_done=was_already_done,
        **state["usage"],
    )


async def _play_from(
    gym: Gym, agent: Agent, rollout: Rollout, state: Json, on_step: StepListener | None
) -> None:
    number, observation, messages = state["step_count"], state["observation"], state.get("messages")
    memory: Json = {}
    while True:
        number += 1
        turn = Turn(observation, messages or [], rollout.seed, rollout.repeat, number, memory)
        began = perf_counter()
        move = await agent.act(turn)
        usage = move.usage | {"latency_ms": round((perf_counter() - began) * 1000, 3)}
        answer = (
            {"action": move.action} if move.completion is None else {"completion": move.completion}
        )
        controls = {"episode_id": state["episode_id"], "request_id": number, "usage": usage}
        reply = await gym.step(answer | controls)
        if on_step:
            on_step(reply["info"].get("parsed_action", move.action), reply)
        if reply["done"]:
            return
        observation, messages = reply["observation"], reply["metadata"].get("messages")
