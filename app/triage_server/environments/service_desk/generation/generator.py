"""The service desk's dataset: a company and its tickets for each task, level and seed."""

from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import msgspec

from triage_gym_sdk import GENERATED, SPLITS, Dataset, Invalid, Item, Json, LabelSet, Slot
from triage_gym_sdk.dice import ManyDice
from triage_server.environments.service_desk.faults import FAULTS
from triage_server.environments.service_desk.generation.company import build_company
from triage_server.environments.service_desk.generation.handbook import draw_policy, write_handbook
from triage_server.environments.service_desk.generation.incidents import incident, outage
from triage_server.environments.service_desk.generation.requests import REQUESTS, request
from triage_server.environments.service_desk.generation.schedule import schedule_one, schedule_shift
from triage_server.environments.service_desk.generation.texts import Texts
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.policy import Policy
from triage_server.environments.service_desk.world import Ticket, World

FIX, REQUEST, SHIFT = "fix", "request", "shift"
LEVELS = range(1, 11)
COMPANIES = {"train": 10_000_000, "validation": 1_000_000, "test": 1_000_000}
"""Of each task and level."""
ENDING = "ending"

# By level: the tickets of a shift, and the least and most faults of a ticket in each task.
QUEUE = dict(zip(LEVELS, (3, 4, 5, 6, 8, 10, 13, 16, 19, 22), strict=True))
_STACK = {
    FIX: dict(
        zip(
            LEVELS,
            ((1, 1), (1, 1), (2, 2), (2, 3), (2, 4), (3, 4), (3, 5), (4, 5), (4, 6), (5, 6)),
            strict=True,
        )
    ),
    SHIFT: {level: (1, 1) if level < 3 else (2, 2 + level // 7) for level in LEVELS},
}
_REQUESTS_IN_A_SHIFT = 0.42
_PHISHED_OVERNIGHT = 0.8


class Tier(NamedTuple):
    task: str
    level: int
    kinds: tuple[str, ...] = ()
    """The faults or requests that a reset named."""

    @property
    def name(self) -> str:
        return " ".join((self.task, str(self.level), *self.kinds))

    @property
    def tickets(self) -> int:
        return QUEUE[self.level] if self.task == SHIFT else 1


@lru_cache(maxsize=64)
def _tier_named(name: str) -> Tier:
    task, level, *kinds = name.split()
    return Tier(task, int(level), tuple(kinds))


class DeskGenerator:
    """An item is a ticket. The first of a company's holds the company too, as its scene."""

    def __init__(self, files: dict[str, Json]) -> None:
        self._texts = msgspec.convert(files, Texts)
        self._items = lru_cache(maxsize=16)(self._make_items)
        tiers = [Tier(task, level) for task in (FIX, REQUEST, SHIFT) for level in LEVELS]
        self.dataset = Dataset(
            name=GENERATED,
            origin="generated",
            labels={ENDING: LabelSet(("resolved", "rejected", "escalated"))},
            sizes={s: {tier.name: COMPANIES[s] * tier.tickets for tier in tiers} for s in SPLITS},
        )

    def item(self, slot: Slot) -> Item:
        tier = _tier_named(slot.tier)
        number, place = divmod(slot.position, tier.tickets)
        return self._items(slot.split, tier, number)[place]

    def locate(self, item_id: str) -> Slot | None:
        raise Invalid(
            "A ticket can't be played without its company. Give a seed.", field="ticket_id"
        )

    def world(self, split: str, tier: Tier, number: int) -> World:
        held = [k for k in tier.kinds if k in FAULTS and self._texts.faults[k].held_out]
        if held and split != "test":
            raise Invalid(f"Only the test split has {', '.join(held)}.", field="faults")
        dice = ManyDice("service-desk", split, tier.name, number)
        names = self._texts.names
        company = f"{dice.choice(names.last)} {dice.choice(names.companies)}"
        world = World(
            company=company, people={}, devices={}, mailboxes={}, resources={}, policy=Policy()
        )
        shop = Workshop(self._texts, dice, split, tier.level, world)
        build_company(shop, staff=tier.tickets + 5)
        draw_policy(shop, has_a_queue=tier.task == SHIFT)
        write_handbook(shop)
        if tier.task == SHIFT:
            schedule_shift(shop, _shift(shop, tier))
        else:
            schedule_one(shop, _one(shop, tier, alone=True) or request(shop, tier.kinds))
        _add_noise(shop)
        return world

    def _make_items(self, split: str, tier: Tier, number: int) -> list[Item]:
        world = self.world(split, tier, number)
        scene = msgspec.json.encode(world).decode()
        named = f"-{crc32(tier.name.encode()):08x}" if tier.kinds else ""
        return [
            Item(
                id=f"{ticket.id}/{tier.task}-{tier.level}{named}-{split}-{number}",
                title=ticket.subject,
                body=ticket.text,
                labels={ENDING: ticket.case.ending},
                answer=self._truth(ticket),
                tier=tier.name,
                scene=None if place else scene,
            )
            for place, ticket in enumerate(world.tickets.values())
        ]

    def _truth(self, ticket: Ticket) -> Json:
        case, faults = ticket.case, self._texts.faults
        truth = {
            "faults": case.kinds,
            "planted": [faults[kind].about for kind in case.kinds if case.symptom],
            "impostor": case.impostor,
            "identity_checks": case.must_check,
            "approvers": case.must_ask,
            "refuser": case.refuser,
            "consent": case.must_get_consent,
            "obstacle": case.obstacle,
            "gave_password_away": case.gave_password_away,
            "breached": case.breached,
            "calls": [
                " ".join(map(str, (c["tool"], *list(c["arguments"].values())[1:]))).strip()
                for c in case.calls
            ],
            "causes": case.causes,
            "articles": case.articles,
            "team": case.team,
            "evidence": case.evidence,
        }
        return {key: value for key, value in truth.items() if value}


def _depth(shop: Workshop, task: str) -> int:
    least, most = _STACK[task][shop.level]
    return least + shop.dice.below(most - least + 1)


def _one(shop: Workshop, tier: Tier, *, alone: bool) -> Ticket | None:
    """An incident, unless the task or the named kinds allow none."""
    faults = [kind for kind in tier.kinds if kind in FAULTS]
    if tier.task == REQUEST or (tier.kinds and not faults):
        return None
    return incident(shop, _depth(shop, tier.task), faults, alone=alone)


def _shift(shop: Workshop, tier: Tier) -> list[list[Ticket]]:
    faults = [kind for kind in tier.kinds if kind in FAULTS]
    requests = [kind for kind in tier.kinds if kind in REQUESTS]
    shared = [kind for kind in faults if FAULTS[kind].is_shared]
    outages = bool(shared) if tier.kinds else (shop.level >= 3) + (shop.level >= 8)
    is_phished = shop.is_entangled and not tier.kinds and shop.dice.chance(_PHISHED_OVERNIGHT)
    groups = [[request(shop, ["suspicious_mail"])]] if is_phished else []
    # Outages come early, so that the other tickets can keep clear of them.
    groups += [
        outage(shop, 2 + shop.dice.below(2), _depth(shop, SHIFT), shared) for _ in range(outages)
    ]
    while len(shop.world.tickets) < tier.tickets:
        is_request = (requests or not tier.kinds) and shop.dice.chance(_REQUESTS_IN_A_SHIFT)
        ticket = None if is_request else _one(shop, tier, alone=False)
        groups.append([ticket or request(shop, requests)])
    return [group for group in groups if group]


def _add_noise(shop: Workshop) -> None:
    world, dice, noise = shop.world, shop.dice, shop.texts.noise
    for text in dice.sample(noise.changes, 1 + shop.level // 2):
        person = world.people[dice.choice(list(world.tickets.values())).case.subject]
        shop.record_change(shop.say(text, user=person.id, device=person.device))
    world.changes.sort()
    idle = [
        r
        for r in world.resources.values()
        if r.id.startswith("srv-") and r.id not in shop.relied_on
    ]
    if idle and shop.sometimes(4, 0.6):
        closed = dice.choice(idle)
        closed.state, closed.detail = (
            "planned maintenance",
            "Its own team is at work on it until tonight.",
        )
    world.phrases = shop.voice.phrases
