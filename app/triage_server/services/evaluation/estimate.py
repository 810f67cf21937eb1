"""Guesses a run's tokens from the prompts of a few of its episodes, and asks no model."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.agents.agent import Agent, Turn
from triage_server.agents.prices import Prices, tokens_in
from triage_server.agents.prompting import Prompted
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.evaluation.rollout import Rollout, reset_for

_SAMPLED = 10


class Estimate(Struct, frozen=True, kw_only=True):
    episodes: int
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    is_a_floor: bool
    """Of conversations it counts the first request alone, as nobody knows how long they go on."""
    first_messages: list[Json]


async def estimate(
    gym: Gym, agent: Agent, rollouts: Sequence[Rollout], prices: Prices | None
) -> Estimate:
    by_task = defaultdict(list)
    for rollout in rollouts:
        by_task[rollout.task].append(rollout)
    environment, is_a_floor = gym.environment, gym.environment.presentation.conversational
    requests = prompt_tokens = completion_tokens = 0.0
    first: list[Json] = []
    for task, planned in by_task.items():
        samples = []
        for rollout in planned[:: -(-len(planned) // _SAMPLED)]:
            turn = await _first_turn(gym, agent, rollout)
            messages = agent.messages(turn) if isinstance(agent, Prompted) else turn.messages
            first = first or messages
            steps = turn.observation.get("max_steps", environment.rules.task(task).max_steps)
            steps = 1 if is_a_floor else steps
            prompt = tokens_in([*messages, *turn.tools] or turn.observation)
            samples.append((steps, steps * prompt, steps * tokens_in(_typical_answer(gym, turn))))
        means = [len(planned) * fmean(column) for column in zip(*samples, strict=True)]
        requests, prompt_tokens = requests + means[0], prompt_tokens + means[1]
        completion_tokens += means[2]
    return Estimate(
        episodes=len(rollouts),
        requests=round(requests),
        prompt_tokens=round(prompt_tokens),
        completion_tokens=round(completion_tokens),
        cost=prices.of(prompt_tokens, completion_tokens) if prices else None,
        is_a_floor=is_a_floor,
        first_messages=first,
    )


async def _first_turn(gym: Gym, agent: Agent, rollout: Rollout) -> Turn:
    """Of an episode that belongs to no run, and is never played."""
    opening = await gym.reset(reset_for(agent, rollout) | {"run": None, "run_key": None})
    return Turn(
        observation=opening["observation"],
        messages=opening["metadata"].get("messages", []),
        tools=opening["metadata"]["tools"] if agent.calls_tools else [],
        seed=rollout.seed,
        repeat=0,
        number=1,
    )


def _typical_answer(gym: Gym, turn: Turn) -> Json:
    if "keyword" in gym.environment.baselines.agents():
        return gym.environment.agent("keyword")(turn.observation)
    return gym.environment.presentation.example_action
