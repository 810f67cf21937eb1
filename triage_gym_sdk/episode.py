"""The state of an episode, which has the same shape in every environment."""

from msgspec import Struct

from triage_gym_sdk.data import Dataset, Item, Json

PUBLISHED = "published"
STRICT = "strict"


def tidy(number: float) -> float:
    """Drop float noise, so that 0.1 + 0.2 is stored and shown as 0.3."""
    return round(number * 1e6) / 1e6


class Setup(Struct, frozen=True, kw_only=True):
    task: str
    seed: int
    dataset: Dataset
    split: str = "train"
    profile: str = PUBLISHED
    episode_length: int | None = None

    @property
    def truth_is_public(self) -> bool:
        """Whether an agent may ever be told a right answer."""
        return (
            self.profile == PUBLISHED and self.dataset.origin == "builtin" and self.split != "test"
        )


class Grade(Struct, frozen=True, kw_only=True):
    reward: float
    components: dict[str, float] = {}
    """What each part of the action added to the reward, before any clamp."""
    penalties: dict[str, float] = {}
    """What was taken off, as positive amounts."""
    feedback: str = ""
    ticket_id: str | None = None


class TicketState(Struct, frozen=True, kw_only=True):
    """What the agent has made of one item."""

    status: str = "open"
    labels: dict[str, str] = {}
    """The valid labels that it gave, under the same names as the item's own."""
    response: str | None = None
    notes: tuple[str, ...] = ()
    escalated: bool = False
    score: float | None = None
    """How well this ticket was handled, in [0, 1]. None until it is acted on."""


class State(Struct, frozen=True, kw_only=True):
    setup: Setup
    items: tuple[Item, ...]
    tickets: tuple[TicketState, ...]
    """One for each item, in the same order."""
    actions: tuple[Json, ...] = ()
    grades: tuple[Grade, ...] = ()
    total_reward: float = 0.0
    score: float = 0.0
    """The episode's result so far, in [0, 1]."""
    done: bool = False

    @property
    def step_count(self) -> int:
        return len(self.actions)

    def after(
        self,
        action: Json,
        grade: Grade,
        *,
        score: float,
        done: bool,
        changed: dict[int, TicketState] | None = None,
    ) -> "State":
        """The next state. `changed` maps an item's position to its new ticket state."""
        tickets = self.tickets
        if changed:
            tickets = tuple([changed.get(at, ticket) for at, ticket in enumerate(tickets)])
        return State(
            setup=self.setup,
            items=self.items,
            tickets=tickets,
            actions=(*self.actions, action),
            grades=(*self.grades, grade),
            total_reward=tidy(self.total_reward + grade.reward),
            score=tidy(score),
            done=done,
        )
