"""A world's dataset. An item is a ticket, and the first of a scenario holds all its records."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any
from zlib import crc32

import msgspec
from msgspec import Meta, Struct

from triage_gym_sdk.data import GENERATED, SPLITS, Dataset, Item, Json, LabelSet, Slot
from triage_gym_sdk.episode import Setup
from triage_gym_sdk.errors import Invalid
from triage_gym_sdk.world.cases import Case
from triage_gym_sdk.world.definition import LEVELS, Draw, World
from triage_gym_sdk.world.game import Game
from triage_gym_sdk.world.records import Db
from triage_gym_sdk.world.tickets import ESCALATED, REJECTED, RESOLVED, Ticket

SCENARIOS = {"train": 10_000_000, "validation": 1_000_000, "test": 1_000_000}
"""Of each task and level."""
ENDING = "ending"
_MOST_KINDS_NAMED = 40


class Options(Struct, frozen=True):
    difficulty: Annotated[int, Meta(ge=1, le=10, description="From 1 to 10.")] = 3
    faults: Annotated[
        list[str] | str,
        Meta(description="Kinds of fault, request or twist to draw from, for a curriculum."),
    ] = []


def slots_for(world: World, setup: Setup) -> list[Slot]:
    options = msgspec.convert(setup.options, Options)
    named = options.faults.split(",") if isinstance(options.faults, str) else options.faults
    kinds = sorted({"_".join(name.casefold().split()) for name in named} - {""})
    if len(kinds) > _MOST_KINDS_NAMED:
        raise Invalid(f"Name at most {_MOST_KINDS_NAMED} kinds.", field="faults")
    # A team's dataset outlives the world's version, and must not be dealt an older one's scenarios.
    level = f"{options.difficulty}" + f"/v{world.version}" * (setup.dataset.origin == "imported")
    tier = " ".join((setup.task, level, *kinds))
    size = world.size(setup.task, options.difficulty)
    first = setup.seed % SCENARIOS[setup.split] * size
    return [Slot(setup.split, tier, first + place) for place in range(size)]


def is_a_scenario(items: Sequence[Item]) -> bool:
    return bool(items and items[0].scene and "about" in items[0].answer)


def item_of_call(items: Sequence[Item], action: Json) -> Item | None:
    """A scenario's only ticket, or else the one that the call names."""
    arguments = action.get("arguments")
    named = arguments.get("ticket_id") if isinstance(arguments, dict) else None
    found = (item for item in items if len(items) == 1 or item.id.partition("/")[0] == named)
    return next(found, None)


class Scenarios:
    def __init__(self, world: World, files: Any) -> None:
        self.world, self.files = world, files
        self._items = lru_cache(maxsize=16)(self._make_items)
        tiers = {f"{t.name} {n}": world.size(t.name, n) for t in world.tasks for n in LEVELS}
        self.dataset = Dataset(
            name=GENERATED,
            origin="generated",
            labels={ENDING: LabelSet((RESOLVED, REJECTED, ESCALATED))},
            sizes={s: {tier: SCENARIOS[s] * size for tier, size in tiers.items()} for s in SPLITS},
        )

    def item(self, slot: Slot) -> Item:
        task, level, *kinds = slot.tier.split()
        level = level.partition("/")[0]
        number, place = divmod(slot.position, self.world.size(task, int(level)))
        return self._items(Draw(task, int(level), slot.split, number, tuple(kinds)), slot.tier)[
            place
        ]

    def locate(self, item_id: str) -> Slot | None:
        raise Invalid("A ticket can't be played without its world. Give a seed.", field="ticket_id")

    def described(self, text: str) -> "Scenarios":
        return Scenarios(self.world, self.world.described(self.files, text))

    def nameable(self, task: str, split: str) -> list[str]:
        return [
            *self.world.kinds(task, split, self.files),
            *self.world.twists(task, split, self.files),
        ]

    def records(self, draw: Draw) -> Db:
        known = self.nameable(draw.task, draw.split) if draw.kinds else []
        if unknown := [kind for kind in draw.kinds if kind not in known]:
            cause = f"{draw.task} has no kind {unknown[0][:80]!r} in the {draw.split} split."
            raise Invalid(f"{cause} Its kinds: {', '.join(known)}.", field="faults")
        db = Db({})
        self.world.generate(db, draw, self.files)
        if (made := len(db[Case])) != (size := self.world.size(draw.task, draw.level)):
            raise ValueError(f"{self.world.name} made {made} cases, and its size() says {size}.")
        return db.fork()

    def game(self, draw: Draw) -> Game:
        most_steps = next(task.max_steps for task in self.world.tasks if task.name == draw.task)
        return Game(self.world, self.records(draw), most_steps)

    def _make_items(self, draw: Draw, tier: str) -> list[Item]:
        db = self.records(draw)
        named = f"-{crc32(tier.encode()):08x}" if tier != f"{draw.task} {draw.level}" else ""
        return [
            Item(
                id=f"{ticket.id}/{draw.task}-{draw.level}{named}-{draw.split}-{draw.number}",
                title=ticket.subject,
                body=ticket.text,
                labels={ENDING: db[Case][ticket.id].endings[0].how},
                answer=_truth(db[Case][ticket.id]),
                tier=tier,
                scene=None if place else self.world.stored(db),
            )
            for place, ticket in enumerate(db[Ticket].values())
        ]


def _truth(case: Case) -> Json:
    truth = {
        "faults": list(case.kinds),
        "about": list(case.subjects),
        "calls": [str(s.call) for s in case.play if s.kind != "look"],
    }
    return truth | ({"twist" if case.is_twisted else "twin": case.twist} if case.twist else {})
