"""Guesses a run's tokens from the prompts of a few of its episodes, and asks no model."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from triage_gym_sdk import Environment, Json
from triage_gym_sdk.prompts import render_prompt
from triage_server.agents.agent import Agent, Turn
from triage_server.agents.baseline import scripted_play
from triage_server.agents.prices import Prices, tokens_in
from triage_server.agents.prompting import Prompted
from triage_server.installed.seed_files import read_shipped
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.evaluation.rollout import Rollout, reset_for

_SAMPLED = 10
# The tokens of two roles, and of a call's id.
_AROUND_A_TURN = 20


class Estimate(Struct, frozen=True, kw_only=True):
    episodes: int
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    """A conversation sends again all that it has sent before."""
    cost: float | None
    cost_uncached: float | None
    is_a_floor: bool
    """With no reference play, nobody knows how long a conversation goes on."""
    first_messages: list[Json]


class _Use(NamedTuple):
    requests: float
    prompt: float
    completion: float
    cached: float = 0


async def estimate(
    gym: Gym, agent: Agent, rollouts: Sequence[Rollout], prices: Prices | None
) -> Estimate:
    alike = defaultdict(list)
    for rollout in rollouts:
        alike[rollout.task, rollout.options.get("difficulty")].append(rollout)
    environment, talks = gym.environment, gym.environment.presentation.conversational
    has_reference = bool(environment.baselines.scripts())
    has_reference &= rollouts[0].dataset in environment.data.names
    totals = []
    first: list[Json] = []
    for (task, _), planned in alike.items():
        samples = []
        for rollout in planned[:: -(-len(planned) // _SAMPLED)]:
            turn = await _first_turn(gym, agent, rollout)
            messages = agent.messages(turn) if isinstance(agent, Prompted) else turn.messages
            first = first or messages
            prompt = tokens_in([*messages, *turn.tools] or turn.observation)
            if talks and has_reference:
                samples.append(_conversation(environment, rollout, prompt))
                continue
            steps = turn.observation.get("max_steps", environment.rules.task(task).max_steps)
            steps = 1 if talks else steps
            samples.append(
                _Use(steps, steps * prompt, steps * tokens_in(_typical_answer(gym, turn)))
            )
        totals.append([len(planned) * fmean(column) for column in zip(*samples, strict=True)])
    use = _Use(*map(sum, zip(*totals, strict=True)))
    return Estimate(
        episodes=len(rollouts),
        requests=round(use.requests),
        prompt_tokens=round(use.prompt),
        completion_tokens=round(use.completion),
        cached_tokens=round(use.cached),
        cost=prices.of(use.prompt, use.completion, use.cached) if prices else None,
        cost_uncached=prices.of(use.prompt, use.completion) if prices else None,
        is_a_floor=talks and not has_reference,
        first_messages=first,
    )


def _conversation(environment: Environment, rollout: Rollout, opening: int) -> _Use:
    """As long as the reference play's."""
    script = next(iter(environment.baselines.scripts()))
    source = read_shipped(environment, rollout.dataset)
    state, actions = scripted_play(environment, source, script, asdict(rollout))
    prompts, written = [opening], 0
    for action in actions:
        state, _ = environment.step(state, action)
        told = render_prompt(environment.presentation.prompt, environment.observe(state))
        written += tokens_in(action)
        prompts.append(prompts[-1] + tokens_in(action) + tokens_in(told) + _AROUND_A_TURN)
    return _Use(len(actions), sum(prompts[:-1]), written, sum(prompts[:-2]))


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
