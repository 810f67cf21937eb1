"""An episode at one moment: all that a reply is made from."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct, field

from triage_gym_sdk import Grade, Item, Json, Progress, Slot, State
from triage_server.playing.wording import Wording

Standing = TypeVar("Standing", bound=Progress, covariant=True)

# Rough bytes of Python objects, apart from the text that they hold.
EPISODE_WEIGHT = 4_000
STEP_WEIGHT = 2_000


class Tickets(Struct, eq=False, gc=False):
    """What an episode is played on. The episodes of a trainer's group share one."""

    items: list[Item]
    size: int = 0
    """Bytes as JSON. 0 for the listed tickets of a built-in dataset, which are always in memory."""
    slots: list[Slot] | None = None
    """Only for a generator's, which are stored with the first episode that plays them."""
    is_stored: bool = False

    @property
    def weight(self) -> int:
        """A world takes 6 times its JSON, and leaves about as much in gaps as it comes and goes."""
        return 3 * self.size + 10 * sum(len(item.scene or "") for item in self.items)


class Answered(Struct, frozen=True):
    """One step that a model's reply made, and what came of it."""

    number: int
    action: Json
    grade: Grade
    observation: Json
    done: bool
    reading: str | None
    note: str


class Moment(Struct, Generic[Standing], frozen=True, kw_only=True, gc=False):
    id: str
    environment: str
    progress: Standing
    observation: Json
    typed: Struct | None = None
    """The observation as its presentation made it, unless it was read from the database."""
    wording: Wording
    session: str | None = None
    alias: str | None = None
    prompt: bool = False
    tools: bool = False
    answered: Sequence[Answered] = ()
    """The steps of the request that led here, if it was a model's reply."""
    conversation: list[Json] | None = None
    """Only for a fork's first reply: the messages so far."""
    left_out_of: str | None = None
    """The run that its reset named, if that run was closed to it."""
    requests: frozenset[str] = frozenset()
    """The idempotency keys of its steps."""
    weight: int = EPISODE_WEIGHT
    """Apart from that of its tickets."""
    tickets: Tickets = field(default_factory=lambda: Tickets([]))


Playable = Moment[State[Any]]
"""A moment that holds the environment's own world, and so can take a step."""
