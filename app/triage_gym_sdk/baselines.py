"""The part of an environment that plays it: agents that need no model, and the audit's cheats."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from triage_gym_sdk.agents import Agents
from triage_gym_sdk.audit.arena import Arena, Proof, Trial
from triage_gym_sdk.audit.forms import FlatForm
from triage_gym_sdk.audit.guessing import try_guessing
from triage_gym_sdk.data import Generator, Item, Json
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import World
from triage_gym_sdk.judging import Question
from triage_gym_sdk.presentation import Observation


class Baselines(Agents[World, Observation]):
    form: ClassVar[type[FlatForm]] = FlatForm
    """How the usual cheats put a guess into actions."""
    ceilings: ClassVar[Mapping[tuple[str, str], float]] = {}
    """By dataset and task: the most that any cheat may score."""
    audited_options: ClassVar[Sequence[Json]] = ({},)
    """The audit plays each task with each of these as the reset's options."""

    def questions_on(self, text: str, item: Item) -> Sequence[Question]:
        """What a judge would be asked of this prose, for `audit --judge` to measure one with."""
        return ()

    def trial(self, arena: Arena) -> Trial:
        """Play the cheats. The usual ones guess labels, and write text without understanding."""
        ceiling = self.ceilings.get((arena.dataset.name, arena.first.task))
        return try_guessing(arena, self.form(arena), ceiling)

    def proofs(self, source: Generator, seed: int, tickets: int) -> Iterable[Proof]:
        """What else the audit should hold a dataset to. `tickets` says how hard to try."""
        return ()


def baselines_of(environment: Environment) -> Baselines[Any, Any]:
    if not isinstance(environment.baselines, Baselines):
        raise TypeError(f"The baselines of {environment.name} must subclass Baselines.")
    return environment.baselines
