"""An episode: how it was set up, what each step came to, and where it stands."""

from typing import Generic, Literal, Self, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk.data import Dataset, Item, Json

PUBLISHED = "published"
STRICT = "strict"
JUDGED = "judged"
SHAPED = "shaped"

EndReason = Literal["finished", "truncated", "stalled", "refused", "stopped"]
"""The task was played out; a limit was reached; the agent made no headway; its model declined; or
its caller chose to stop."""

World = TypeVar("World")
Change = TypeVar("Change")


def tidy(number: float) -> float:
    """Drop float noise, so that 0.1 + 0.2 is stored and shown as 0.3."""
    return round(number * 1e6) / 1e6


class Setup(Struct, frozen=True, kw_only=True):
    task: str
    seed: int
    dataset: Dataset
    split: str
    profile: str
    reward_version: int
    episode_length: int | None = None
    options: Json = {}
    """The reset's options that are the environment's own, checked against `Rules.options`."""

    @property
    def lowest_score(self) -> float:
        return -1.0 if self.profile == SHAPED else 0.0

    @property
    def truth_is_public(self) -> bool:
        """Whether an agent may ever be told a right answer."""
        return (
            self.profile == PUBLISHED and self.dataset.origin == "builtin" and self.split != "test"
        )


class Grade(Struct, frozen=True, kw_only=True, gc=False):
    """What a step earned. The agent is told all of it."""

    reward: float
    components: dict[str, float] = {}
    """What each part of the action added to the reward, before any clamp."""
    penalties: dict[str, float] = {}
    """What was taken off, as positive amounts."""
    feedback: str = ""
    ticket_id: str | None = None


class TicketState(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What the agent has made of one item."""

    status: str = "open"
    labels: dict[str, str] = {}
    """The valid labels that it gave, under the same names as the item's own."""
    response: str | None = None
    notes: tuple[str, ...] = ()
    escalated: bool = False
    score: float | None = None
    """How well this ticket was handled, in [0, 1]. None until it is acted on."""


class Check(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A goal or a rule that the grader looked at."""

    name: str
    kind: str
    passed: bool
    ticket_id: str | None = None
    detail: str = ""
    step: int | None = None
    """The step that decided it, if that is not the one whose trace holds it."""


class Trace(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A tool call as the admin and SQL see it. No agent is shown it."""

    tool: str | None = None
    error: str | None = None
    """The kind of failure, in a word or two."""
    clock: str | None = None
    effects: tuple[str, ...] = ()
    """Each change to the world, in a sentence."""
    checks: tuple[Check, ...] = ()


class Outcome(Struct, Generic[Change], frozen=True, kw_only=True):
    """All that a step came to. It is decided once, and stored."""

    grade: Grade
    score: float
    """The episode's result so far, from `Setup.lowest_score` to 1."""
    done: bool
    tickets: dict[int, TicketState] = {}
    """The new state of each ticket that changed, by its position."""
    result: Json | None = None
    """What the call returned, if the action was a tool's."""
    change: Change | None = None
    """What the step did to the environment's own world."""
    success: bool | None = None
    """At the end, where that means more than a full score."""
    end_reason: EndReason | None = None
    """Why it is done, if not `finished`. Running out of steps or time is `truncated`."""
    info: Json | None = None
    """More for this reply's `info`. The agent is told it, so it must hold no ground truth."""
    trace: Trace | None = None
    verdicts: dict[str, bool] | None = None
    """The judge's, which the server adds."""


class Progress(Struct, frozen=True, kw_only=True):
    """Where an episode stands. It follows from the outcomes, with no environment's code."""

    setup: Setup
    items: tuple[Item, ...]
    tickets: tuple[TicketState, ...]
    """One for each item, in the same order."""
    actions: tuple[Json, ...] = ()
    grades: tuple[Grade, ...] = ()
    """One for each action, and then that of `Rules.end`, if its caller ended it."""
    total_reward: float = 0.0
    score: float = 0.0
    done: bool = False
    success: bool | None = None
    end_reason: EndReason | None = None
    result: Json | None = None
    info: Json | None = None
    """Like `result`, the last outcome's."""

    @property
    def step_count(self) -> int:
        return len(self.actions)

    @property
    def was_ended(self) -> bool:
        """By its caller, so that the last grade answers no action."""
        return len(self.grades) > len(self.actions)

    @property
    def feedback(self) -> str:
        return self.grades[-1].feedback if self.grades else ""

    @property
    def reward(self) -> float:
        return self.grades[-1].reward if self.grades else 0.0

    def after(self, action: Json | None, outcome: Outcome[Change]) -> Self:
        """An ending has no action."""
        tickets = self.tickets
        if changed := outcome.tickets:
            tickets = tuple([changed.get(at, ticket) for at, ticket in enumerate(tickets)])
        return replace(
            self,
            tickets=tickets,
            actions=self.actions if action is None else (*self.actions, action),
            grades=(*self.grades, outcome.grade),
            total_reward=tidy(self.total_reward + outcome.grade.reward),
            score=outcome.score,
            done=outcome.done,
            success=outcome.success,
            end_reason=outcome.end_reason,
            result=outcome.result,
            info=outcome.info,
        )


class State(Progress, Generic[World], frozen=True, kw_only=True):
    world: World
    """Whatever else the rules keep, in a type of their own."""
