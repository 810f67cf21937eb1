"""The part of an environment that decides. Each method is a pure function of its arguments."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Generic

from msgspec import Struct

from triage_gym_sdk.data import Item, Json, Slot
from triage_gym_sdk.episode import (
    JUDGED,
    STRICT,
    Change,
    EndReason,
    Grade,
    Outcome,
    Setup,
    State,
    World,
    tidy,
)
from triage_gym_sdk.errors import Invalid
from triage_gym_sdk.judging import Question, Verdicts


class Task(Struct, frozen=True, kw_only=True):
    name: str
    description: str
    difficulty: str
    max_steps: int
    fields: tuple[str, ...]
    """The action fields that it asks for."""
    prose: str | None = None
    """The name of the free text that it asks for. Only a judge can grade that."""

    def fields_under(self, profile: str) -> tuple[str, ...]:
        if self.prose is None or profile != STRICT:
            return self.fields
        return tuple([field for field in self.fields if field != self.prose])


class Rules(ABC, Generic[World, Change]):
    tasks: ClassVar[tuple[Task, ...]]
    """From the easiest to the hardest."""
    default_task: ClassVar[Task | None] = None
    """What a reset with no task plays, if not the first. It need not be one of `tasks`."""
    default_seed: ClassVar[int | None] = None
    """None draws a new seed for each reset that gives none."""
    reward_range: ClassVar[tuple[float, float]] = (0.0, 1.0)
    profiles: ClassVar[Mapping[str, int]] = {STRICT: 1}
    """Each reward profile's version. Raise it whenever the same action would earn otherwise."""
    options: ClassVar[type[Struct] | None] = None
    """A reset's further options. Each needs a default."""
    change: ClassVar[Any] = None
    """The type that a stored `Outcome.change` is read back as."""

    @abstractmethod
    def pick(self, setup: Setup) -> list[Slot]:
        """Choose the episode's items, in a time that does not grow with the dataset."""

    @abstractmethod
    def begin(self, setup: Setup, items: Sequence[Item]) -> World: ...

    @abstractmethod
    def decide(self, state: State[World], action: Json, verdicts: Verdicts) -> Outcome[Change]:
        """Grade any JSON object, without raising. It runs once for a step."""

    def end(self, state: State[World], reason: EndReason) -> Outcome[Change]:
        """Grade an episode that its caller ends early. That must never pay more than playing on.

        By default it keeps its score, but for tickets that have none yet, which count as 0.
        """
        score, scored = (
            state.score,
            [each.score for each in state.tickets if each.score is not None],
        )
        if 0 < len(scored) < len(state.tickets):
            score = min(score, tidy(sum(scored) / len(state.tickets)))
        return Outcome(grade=Grade(reward=0.0), score=score, done=True)

    def questions(self, state: State[World], action: Json) -> Sequence[Question]:
        """Under `judged`, what `decide` needs verdicts on. Ask the same whatever the labels are."""
        return ()

    def repeats(self, task: Task, profile: str) -> Task | None:
        """The task before this one, if this one adds only prose that the profile leaves out."""
        graded = task.fields_under(profile)
        for before, each in pairwise(self.tasks):
            if each is task and task.fields != graded == before.fields:
                return before
        return None

    def unpaid_prose(self, task: Task, profile: str) -> str | None:
        """What to tell a caller whose task asks for prose that the profile does not pay."""
        if task.prose is None or profile != STRICT:
            return None
        before = self.repeats(task, profile)
        return (
            f"Under strict, the text of {task.prose} earns nothing"
            + (f", so {task.name} grades what {before.name} does" if before else "")
            + ". The judged profile grades it."
        )

    @property
    def profiles_without_a_judge(self) -> dict[str, int]:
        return {name: version for name, version in self.profiles.items() if name != JUDGED}

    def apply(self, world: World, change: Change) -> World:
        """The next world. It runs at every recovery, so it must never grade."""
        return world

    def episode_count(self, setup: Setup) -> int:
        """How many consecutive seeds make one pass over the split."""
        slots = self.pick(setup)
        tiers = setup.dataset.sizes[setup.split]
        return max(1, sum(tiers[tier] for tier in {slot.tier for slot in slots}) // len(slots))

    def task(self, name: str | None) -> Task:
        default = self.default_task or self.tasks[0]
        if name is None:
            return default
        folded = name.strip().casefold()
        for task in (*self.tasks, default):
            if task.name.casefold() == folded:
                return task
        known = ", ".join(task.name for task in self.tasks)
        raise Invalid(f"There is no task {name[:80]!r}. The tasks: {known}.", field="task")

    def pays(self, profile: str, version: int) -> bool:
        return version == self.profiles.get(profile)
