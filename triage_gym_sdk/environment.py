"""What an environment must provide. Everything here is a pure function of its arguments."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar

from msgspec import Struct

from triage_gym_sdk.data import Dataset, Generator, Item, Json, Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.episode import PUBLISHED, Grade, Setup, State, TicketState
from triage_gym_sdk.errors import Invalid


class Task(Struct, frozen=True, kw_only=True):
    name: str
    description: str
    difficulty: str
    max_steps: int
    fields: tuple[str, ...]
    """The action fields that it asks for."""


class Tool(Struct, frozen=True, kw_only=True):
    """An action offered as an MCP tool. A call's action is its arguments plus `fixed`."""

    name: str
    description: str
    arguments: Json
    fixed: Json = {}


class Environment(ABC):
    name: ClassVar[str]
    description: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]]
    """From the easiest to the hardest."""
    default_task: ClassVar[Task]
    """What a reset with no task plays. It need not be one of `tasks`."""
    default_seed: ClassVar[int | None] = None
    """None draws a new seed for each reset that gives none."""
    reward_range: ClassVar[tuple[float, float]] = (0.0, 1.0)
    profiles: ClassVar[Mapping[str, int]] = {PUBLISHED: 1}
    """Each reward profile's version. Raise it whenever the same action would earn otherwise."""
    generators: ClassVar[Mapping[str, Callable[[dict[str, Json]], Generator]]] = {}
    """For each generated dataset, what builds it from the files of its seed folder, by stem."""
    example_action: ClassVar[Json]
    observation_schema: ClassVar[Json]

    # The rules

    @abstractmethod
    def pick(self, setup: Setup) -> list[Slot]:
        """Choose the episode's items, in a time that does not grow with the dataset."""

    def start(self, setup: Setup, items: Sequence[Item]) -> State:
        return State(setup=setup, items=tuple(items), tickets=(TicketState(),) * len(items))

    @abstractmethod
    def step(self, state: State, action: Json) -> tuple[State, Grade]:
        """Grade any JSON object, without raising. Never called on a finished episode."""

    @abstractmethod
    def observe(self, state: State) -> Json: ...

    def play(self, setup: Setup, items: Sequence[Item], actions: Iterable[Json]) -> State:
        """An episode is its start plus its actions. Actions past its end are left out."""
        state = self.start(setup, items)
        for action in actions:
            if state.done:
                break
            state, _ = self.step(state, action)
        return state

    # What agents are told

    @abstractmethod
    def action_schema(self, dataset: Dataset) -> Json:
        """The JSON Schema of a well-formed action."""

    def tools(self, dataset: Dataset) -> tuple[Tool, ...]:
        description = "Submit your answer for the ticket in front of you."
        return (
            Tool(name="triage", description=description, arguments=self.action_schema(dataset)),
        )

    def prompt(self, observation: Json) -> str:
        """The observation as a model reads it, with the task and the form of the answer."""
        return json.dumps(observation, indent=1, ensure_ascii=False)

    # Baselines

    @abstractmethod
    def keyword_action(self, observation: Json) -> Json:
        """What a simple agent does, given the observation alone."""

    def random_action(self, observation: Json, schema: Json, dice: Dice) -> Json:
        """A label for each choice in the action's schema, by chance."""
        fields = schema["properties"]
        return {
            name: dice.choice(field["enum"]) for name, field in fields.items() if "enum" in field
        }

    @abstractmethod
    def oracle_action(self, state: State) -> Json:
        """The best next action, read from the ground truth."""

    # The original's reply shapes, added to OpenEnv's

    def reply_fields(self, state: State, observation: Json) -> Json:
        """Extra top-level fields of an HTTP reset or step reply."""
        return {}

    def info(self, state: State) -> Json:
        """Extra fields of a reply's `info` and `metadata`."""
        return {}

    def state_fields(self, state: State) -> Json:
        """Extra fields of `GET /state`. Never ground truth."""
        return {}

    # Datasets

    def link(self, items: Sequence[Item]) -> Sequence[Item]:
        """Fill in what a seed file's items say of each other."""
        return items

    def truth(self, item: Item) -> Json:
        return {"ticket_id": item.id, **item.labels, **item.answer}

    def episode_count(self, setup: Setup) -> int:
        """How many consecutive seeds make one pass over the split."""
        slots = self.pick(setup)
        tiers = setup.dataset.sizes[setup.split]
        return max(1, sum(tiers[tier] for tier in {slot.tier for slot in slots}) // len(slots))

    def task(self, name: str | None) -> Task:
        if name is None:
            return self.default_task
        folded = name.strip().casefold()
        for task in (*self.tasks, self.default_task):
            if task.name.casefold() == folded:
                return task
        known = ", ".join(task.name for task in self.tasks)
        raise Invalid(f"{self.name} has no task {name[:80]!r}. Its tasks: {known}.", field="task")
