"""Plans a scenario's tickets for its task and level, and has each one written."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from triage_gym_sdk.world import Db, Draw
from triage_server.environments.service_desk.cases.articles import (
    DISRUPTIVE,
    REPAIR,
    write_handbook,
)
from triage_server.environments.service_desk.cases.faults import fault_named
from triage_server.environments.service_desk.cases.incidents import incident, many_notice
from triage_server.environments.service_desk.cases.job import Desk, Job
from triage_server.environments.service_desk.cases.projects import PROJECTS
from triage_server.environments.service_desk.cases.requests import REQUESTS
from triage_server.environments.service_desk.terms import CHANNELS
from triage_server.environments.service_desk.texts import Texts, TwistText
from triage_server.environments.service_desk.twists.choice import lay
from triage_server.environments.service_desk.workshop import Workshop

FIX, REQUEST, SHIFT, PROJECT = "fix", "request", "shift", "project"


class Level(NamedTuple):
    faults: int
    """Of a plain `fix`."""
    twist_or_twin: float
    """The chance that a `fix` or a `request` is one."""
    queue: int
    twists: int
    twins: int
    outages: int


LEVELS = {
    1: Level(1, 0.0, 3, 0, 0, 0),
    2: Level(1, 0.0, 4, 0, 0, 0),
    3: Level(2, 0.2, 6, 1, 1, 1),
    4: Level(2, 0.3, 8, 1, 1, 1),
    5: Level(2, 0.4, 11, 2, 2, 1),
    6: Level(2, 0.5, 15, 4, 3, 1),
    7: Level(3, 0.6, 20, 6, 5, 1),
    8: Level(3, 0.7, 26, 9, 7, 1),
    9: Level(3, 0.8, 33, 12, 10, 2),
    10: Level(4, 0.9, 40, 16, 12, 2),
}
HELD_OUT_OF_TEST = 0.4
_REQUESTS_IN_A_SHIFT = 0.4
_TICKETS_AN_HOUR = 5
_OUTAGES = ("service_stopped", "service_stopped", "service_failed")


class Plan(NamedTuple):
    kind: str
    twist: str = ""
    is_twisted: bool = False
    reports: int = 1


def is_held_out(texts: Texts, kind: str) -> bool:
    if twist := texts.twists.get(kind):
        return twist.held_out or is_held_out(texts, twist.base)
    return (texts.faults.get(kind) or texts.requests.get(kind) or texts.projects[kind]).held_out


def kinds_of(texts: Texts, task: str, split: str) -> list[str]:
    faults, requests = list(texts.faults), list(texts.requests)
    every = {
        FIX: faults,
        REQUEST: requests,
        SHIFT: faults + requests,
        PROJECT: list(texts.projects),
    }
    return [kind for kind in every[task] if split == "test" or not is_held_out(texts, kind)]


def twists_of(texts: Texts, task: str, split: str) -> list[str]:
    bases = kinds_of(texts, task, split)
    named = (name for name, t in texts.twists.items() if t.base in bases and _can_arise(texts, t))
    return [name for name in named if split == "test" or not is_held_out(texts, name)]


def _matter_of(texts: Texts, kind: str) -> str:
    return fault_named(kind, texts.faults[kind]).matter if kind in texts.faults else kind


def _can_arise(texts: Texts, twist: TwistText) -> bool:
    """A company's own procedure may leave no routine work, or ask for no such approval or check."""
    if (fixed := texts.fixed(_matter_of(texts, twist.base))) is None:
        return True
    terms = fixed.terms
    is_routine = not (terms.stops or fixed.excepted or len(terms.banned_by) == len(CHANNELS))
    return (
        is_routine
        and twist.approver in ("", *terms.approvers[:1])
        and (not twist.check or terms.checks == (twist.check,))
    )


def generate(db: Db, draw: Draw, texts: Texts) -> None:
    planner = _Planner(draw, texts)
    plans = planner.shift() if draw.task == SHIFT else [planner.one()]
    to_come: dict[str, list[TwistText]] = defaultdict(list)
    for plan in (plan for plan in plans if plan.twist):
        to_come[_matter_of(texts, plan.kind)].append(texts.twists[plan.twist])
    shop = Workshop(db, draw, texts)
    desk, written = Desk(shop, write_handbook(shop, to_come)), 0
    for number, plan in enumerate(plans):
        shop.dice, desk.arrives = draw.dice("ticket", number), written // _TICKETS_AN_HOUR * 60
        for job in _jobs(desk, plan):
            job.write()
            written += 1


class _Planner:
    def __init__(self, draw: Draw, texts: Texts) -> None:
        self._draw, self._texts = draw, texts
        self._dice, self._level = draw.dice("plan"), LEVELS[draw.level]

    def one(self) -> Plan:
        draw, dice = self._draw, self._dice
        twists = twists_of(self._texts, draw.task, draw.split)
        if draw.kinds:
            kind = dice.choice(draw.kinds)
        elif twists and dice.chance(self._level.twist_or_twin):
            kind = self._pick(twists)
        else:
            kind = self._routine(draw.task)
        is_twisted = dice.chance(0.5)
        return self._plan(kind, is_twisted if draw.twisted is None else draw.twisted)

    def shift(self) -> list[Plan]:
        dice, level = self._dice, self._level
        if self._draw.kinds:
            return [self.one() for _ in range(level.queue)]
        plans = [
            Plan(dice.choice(self._outages()), reports=2 + dice.below(2))
            for _ in range(level.outages)
        ]
        left = twists_of(self._texts, SHIFT, self._draw.split)
        for is_twisted in ([True] * level.twists + [False] * level.twins)[: len(left)]:
            left.remove(name := self._pick(left))
            plans.append(self._plan(name, is_twisted))
        for _ in range(level.queue - sum(plan.reports for plan in plans)):
            plans.append(Plan(self._routine(REQUEST if dice.chance(_REQUESTS_IN_A_SHIFT) else FIX)))
        return dice.shuffled(plans)

    def _outages(self) -> Sequence[str]:
        """One restart serves many only where the rules allow it to all of them."""
        fixed = self._texts.fixed("service_restart")
        may_stop = fixed and (fixed.terms.stops or fixed.terms.banned_by or fixed.excepted)
        return _OUTAGES[-1:] if may_stop else _OUTAGES

    def _plan(self, kind: str, is_twisted: bool) -> Plan:
        twist = self._texts.twists.get(kind)
        return Plan(twist.base, kind, is_twisted) if twist else Plan(kind)

    def _routine(self, task: str) -> str:
        kinds = kinds_of(self._texts, task, self._draw.split)
        if task == FIX and self._draw.level == 1:
            kinds = [kind for kind in kinds if _is_plain(self._texts, kind)]
        return self._pick(kinds)

    def _pick(self, kinds: Sequence[str]) -> str:
        wants_held_out = self._dice.chance(HELD_OUT_OF_TEST)
        pool = [kind for kind in kinds if is_held_out(self._texts, kind) == wants_held_out]
        return self._dice.choice(pool or kinds)


def _is_plain(texts: Texts, kind: str) -> bool:
    """Whether it is an everyday repair, which at first needs no word from the handbook."""
    fault = fault_named(kind, texts.faults[kind])
    return fault.matter in (REPAIR, DISRUPTIVE) and not fault.stands_alone


def _jobs(desk: Desk, plan: Plan) -> list[Job]:
    shop, kind = desk.shop, plan.kind
    if plan.reports > 1:
        return many_notice(desk, kind, plan.reports)
    if kind in shop.texts.faults:
        symptoms = shop.texts.faults[kind].symptoms
        # A twist is written for its fault's first symptom.
        symptom = symptoms[0] if plan.twist else shop.dice.choice(symptoms)
        job = incident(desk, symptom, [kind] if plan.twist else _stack(shop, kind, symptom))
    else:
        job = (REQUESTS.get(kind) or PROJECTS[kind])(desk, kind)
    if plan.twist:
        lay(job, plan.twist, plan.is_twisted)
    else:
        job.maybe_meet_a_no()
    return [job]


def _stack(shop: Workshop, first: str, symptom: str) -> list[str]:
    """The fault with others behind it. Only the first may need the handbook's word."""
    texts, draw = shop.texts, shop.draw
    count = LEVELS[shop.level].faults if draw.task == FIX else min(2, LEVELS[shop.level].faults)
    if fault_named(first, texts.faults[first]).stands_alone:
        return [first]
    pool = draw.kinds if len(draw.kinds) > 1 else kinds_of(texts, FIX, draw.split)
    others = [
        kind
        for kind in pool
        if kind in texts.faults and symptom in texts.faults[kind].symptoms and kind != first
    ]
    stack = [first]
    for kind in shop.dice.shuffled([kind for kind in others if _is_plain(texts, kind)]):
        settings = {texts.faults[each].setting for each in stack} - {""}
        if len(stack) < count and texts.faults[kind].setting not in settings:
            stack.append(kind)
    return stack
