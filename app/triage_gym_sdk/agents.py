"""The agents that come with an environment, and need no model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Generic

from triage_gym_sdk.data import Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.episode import State, World
from triage_gym_sdk.presentation import Observation


class Agents(ABC, Generic[World, Observation]):
    """What playing needs of `Baselines`, which adds the audit's cheats."""

    @abstractmethod
    def oracle(self, state: State[World]) -> Json:
        """The best next action, read from the ground truth."""

    def keyword(self, observation: Observation) -> Json:
        """What a simple agent does, given the observation alone. Write this, or `agents`."""
        raise NotImplementedError

    def agents(self) -> Mapping[str, Callable[[], Callable[[Observation], Json]]]:
        """What `eval --agent` can name. Each is made anew for an episode, so it may remember."""
        return {"keyword": lambda: self.keyword}

    def scripts(self) -> Mapping[str, Callable[[State[World]], Sequence[Json]]]:
        """Demonstrations that `eval --agent` can name. Each has its actions from the truth."""
        return {}

    def random(self, observation: Observation, schema: Json, dice: Dice) -> Json:
        """A label for each choice in the action's schema, by chance."""
        fields = schema["properties"]
        return {
            name: dice.choice(field["enum"]) for name, field in fields.items() if "enum" in field
        }
