"""The part of an environment that plays it: agents that need no model, and the audit's cheats."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, Generic

from triage_gym_sdk.audit.arena import Arena, Trial
from triage_gym_sdk.audit.forms import FlatForm
from triage_gym_sdk.audit.guessing import try_guessing
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.episode import State, World
from triage_gym_sdk.judging import Question
from triage_gym_sdk.presentation import Observation


class Baselines(ABC, Generic[World, Observation]):
    form: ClassVar[type[FlatForm]] = FlatForm
    """How the usual cheats put a guess into actions."""
    ceilings: ClassVar[Mapping[tuple[str, str], float]] = {}
    """By dataset and task: the most that any cheat may score."""
    audited_options: ClassVar[Sequence[Json]] = ({},)
    """The audit plays each task with each of these as the reset's options."""

    @abstractmethod
    def oracle(self, state: State[World]) -> Json:
        """The best next action, read from the ground truth."""

    def keyword(self, observation: Observation) -> Json:
        """What a simple agent does, given the observation alone. Write this, or `agents`."""
        raise NotImplementedError

    def agents(self) -> Mapping[str, Callable[[], Callable[[Observation], Json]]]:
        """What `eval --agent` can name. Each is made anew for an episode, so it may remember."""
        return {"keyword": lambda: self.keyword}

    def random(self, observation: Observation, schema: Json, dice: Dice) -> Json:
        """A label for each choice in the action's schema, by chance."""
        fields = schema["properties"]
        return {
            name: dice.choice(field["enum"]) for name, field in fields.items() if "enum" in field
        }

    def questions_on(self, text: str, item: Item) -> Sequence[Question]:
        """What a judge would be asked of this prose, for `audit --judge` to measure one with."""
        return ()

    def trial(self, arena: Arena) -> Trial:
        """Play the cheats. The usual ones guess labels, and write text without understanding."""
        ceiling = self.ceilings.get((arena.dataset.name, arena.first.task))
        return try_guessing(arena, self.form(arena), ceiling)
