"""A fixed set of episodes of one task, that every policy plays."""

from collections.abc import Callable
from functools import cached_property
from statistics import fmean
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk.data import Generator, Item, Json, Slot
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import Grade, Setup, State

Policy = Callable[[Json, Grade | None], Json]
"""Chooses an action from the observation and the last grade: all that an agent is given."""
Ends = list[State[Any]]
"""The last state of each episode."""


class Trial(Struct, frozen=True, kw_only=True):
    """What an environment's cheats achieved in an arena."""

    idle: Ends
    honest: dict[str, Ends]
    """Agents that try to do the work, to set the cheats against."""
    cheats: dict[str, Ends]
    gap: float
    """How far the best cheat is ahead of what luck alone earns."""
    faults: dict[str, str | None]
    """For each check of its own: what is wrong, or None."""
    mistakes: float | None = None
    """A simple agent's, in an episode. They should rise from one task to the next."""


class Proof(Struct, frozen=True, kw_only=True):
    """A property of the reward that an environment tried on episodes of its own choosing."""

    name: str
    task: str
    profile: str | None = None
    """None if it was tried under each."""
    options: Json = {}
    tried: int
    figures: str = ""
    fault: str | None


class Arena:
    def __init__(
        self, environment: Environment, source: Generator, first: Setup, tickets: int
    ) -> None:
        """Plays consecutive seeds from that of `first`, until about so many tickets are seen."""
        self.environment, self.source, self.first, self.tickets = (
            environment,
            source,
            first,
            tickets,
        )
        self.dataset = source.dataset

    @cached_property
    def starts(self) -> list[State[Any]]:
        count = max(2, self.tickets // len(self.environment.rules.pick(self.first)))
        one_pass = self.environment.rules.episode_count(self.first)
        if count > one_pass:
            # Only the random policy gains from a second pass, so there are few of them.
            count = max(2, one_pass, min(count, self.tickets // 10) // one_pass * one_pass)
        return [self.start(self.first.seed + number) for number in range(count)]

    @cached_property
    def items(self) -> list[Item]:
        """The whole split if it is small, and otherwise the part of it that is played."""
        split = self.first.split
        sizes = self.dataset.sizes[split]
        if sum(sizes.values()) <= self.tickets:
            slots = [Slot(split, tier, at) for tier, size in sizes.items() for at in range(size)]
            return list(map(self.source.item, slots))
        return [item for state in self.starts for item in state.items]

    def start(self, seed: int) -> State[Any]:
        setup = self._setup(seed)
        items = [self.source.item(slot) for slot in self.environment.rules.pick(setup)]
        return self.environment.start(setup, items)

    def following(self) -> "Arena":
        """As many episodes again, with other seeds."""
        first = self._setup(self.first.seed + len(self.starts))
        return Arena(self.environment, self.source, first, self.tickets)

    def play(self, policy: Policy) -> Ends:
        return [self.finish(state, policy) for state in self.starts]

    def finish(self, state: State[Any], policy: Policy) -> State[Any]:
        grade = None
        while not state.done:
            action = policy(self.environment.observe(state), grade)
            state, grade = self.environment.step(state, action)
        return state

    def play_agent(self, name: str) -> Ends:
        def policy_for_one() -> Policy:
            act = self.environment.agent(name)
            return lambda observation, _: act(observation)

        return [self.finish(state, policy_for_one()) for state in self.starts]

    def told(self, state: State[Any]) -> tuple[Json, object]:
        """The observation, and all else that an agent learns of this state."""
        observation, extra = self.environment.observe(state), self.environment.compatibility
        fields = extra.reply_fields(state, observation), extra.state_fields(state, observation)
        return observation, (extra.info(state), fields, state.grades, state.score)

    @cached_property
    def oracle(self) -> Ends:
        ends = []
        for state in self.starts:
            while not state.done:
                state, _ = self.environment.step(state, self.environment.baselines.oracle(state))
            ends.append(state)
        return ends

    def _setup(self, seed: int) -> Setup:
        return replace(self.first, seed=seed)


def mean_score(ends: Ends) -> float:
    return fmean([state.score for state in ends])
