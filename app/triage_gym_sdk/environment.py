"""An environment: its parts, and the few ways in which they are used together."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from triage_gym_sdk.agents import Agents
from triage_gym_sdk.compatibility import Compatibility
from triage_gym_sdk.data import Data, Item, Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.episode import EndReason, Grade, Outcome, Setup, State, TicketState
from triage_gym_sdk.judging import Verdicts
from triage_gym_sdk.presentation import Presentation
from triage_gym_sdk.rules import Rules

ENTRY_POINTS = "triage_gym.environments"
NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")

_UNTOUCHED = TicketState()


@dataclass(frozen=True, kw_only=True, eq=False)
class Environment:
    """What an entry point of the group `triage_gym.environments` names."""

    name: str
    description: str
    rules: Rules[Any, Any]
    presentation: Presentation[Any, Any]
    data: Data
    baselines: Agents[Any, Any]
    """A `Baselines`."""
    compatibility: Compatibility = field(default_factory=Compatibility)
    rank: int = 100
    """Lists of environments go by this, and then by name."""

    def start(self, setup: Setup, items: Sequence[Item]) -> State[Any]:
        world, tickets = self.rules.begin(setup, items), (_UNTOUCHED,) * len(items)
        return State(setup=setup, items=tuple(items), tickets=tickets, world=world)

    def decide(self, state: State[Any], action: Json, verdicts: Verdicts) -> Outcome[Any]:
        """What the rules make of an action. The last outcome always says why it is the last."""
        outcome = self.rules.decide(state, action, verdicts)
        if outcome.done and outcome.end_reason is None:
            return replace(outcome, end_reason="finished")
        return outcome

    def end(self, state: State[Any], reason: EndReason) -> Outcome[Any]:
        return replace(self.rules.end(state, reason), done=True, end_reason=reason)

    def apply(self, state: State[Any], action: Json | None, outcome: Outcome[Any]) -> State[Any]:
        state = state.after(action, outcome)
        if outcome.change is None:
            return state
        return replace(state, world=self.rules.apply(state.world, outcome.change))

    def step(self, state: State[Any], action: Json) -> tuple[State[Any], Grade]:
        """Decide and apply, with no judge."""
        outcome = self.decide(state, action, {})
        return self.apply(state, action, outcome), outcome.grade

    def play(self, setup: Setup, items: Sequence[Item], actions: Iterable[Json]) -> State[Any]:
        """Decide these actions afresh. Those past the episode's end are left out."""
        state = self.start(setup, items)
        for action in actions:
            if state.done:
                break
            state, _ = self.step(state, action)
        return state

    def observe(self, state: State[Any]) -> Json:
        observation: Json = msgspec.to_builtins(self.presentation.observe(state), str_keys=True)
        return observation

    def agent(self, name: str) -> Callable[[Json], Json]:
        """One of the baselines' agents, for one episode."""
        act, shape = self.baselines.agents()[name](), self.presentation.observation
        return lambda observation: act(msgspec.convert(observation, shape))

    def random_action(self, observation: Json, schema: Json, dice: Dice) -> Json:
        seen = msgspec.convert(observation, self.presentation.observation)
        return self.baselines.random(seen, schema, dice)
