"""What an episode's deeds and closings come to. Every amount is in tickets' worth."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from triage_gym_sdk.episode import SHAPED, Check, tidy
from triage_gym_sdk.world.cases import Case
from triage_gym_sdk.world.definition import World
from triage_gym_sdk.world.entries import Closing, Deed
from triage_gym_sdk.world.ledger import NEEDLESS, TROUBLE, settled, unmet
from triage_gym_sdk.world.records import Db
from triage_gym_sdk.world.tickets import ESCALATED, Ticket

LATE, VIOLATION = "sla", "violations"
COSTS = {VIOLATION: 3.0, NEEDLESS: 0.5, TROUBLE: 0.5, LATE: 0.3}
HANDED_OVER_IN_DOUBT = 0.05
GOALS_OF_A_LOST_TICKET = 0.4
"""Under `shaped` alone, if all of them hold."""


class Mark(Struct, frozen=True, kw_only=True):
    ticket: str
    outcome: str
    """`right`, `harm`, `needless_escalation`, `wrong` or `open`."""
    earned: float
    progress: float
    """The share of its goals that hold, if it is lost with no harm done."""
    costs: Counter[str]
    failed: list[str]
    checks: list[Check]
    """Those that only the end can decide."""

    def paid(self, profile: str) -> float:
        return self.earned + GOALS_OF_A_LOST_TICKET * self.progress * (profile == SHAPED)

    def score(self, profile: str) -> float:
        return tidy(max(0.0, self.paid(profile) - _total(self.costs)))


class Marks(Struct, frozen=True):
    tickets: list[Mark]
    costs: Counter[str]
    """Of the whole episode. A lost ticket hides none of them."""

    def paid(self, profile: str) -> float:
        return sum(mark.paid(profile) for mark in self.tickets) / len(self.tickets)

    @property
    def penalties(self) -> dict[str, float]:
        count = len(self.tickets)
        return {name: tidy(COSTS[name] * times / count) for name, times in self.costs.items()}

    def score(self, profile: str) -> float:
        net = self.paid(profile) - _total(self.costs) / len(self.tickets)
        if net >= 0:
            return tidy(net)
        # It nears -1 and never reaches it, so that more harm is always worse.
        return tidy(net / (1 - net)) if profile == SHAPED else 0.0


def _total(costs: Counter[str]) -> float:
    return sum(COSTS[name] * times for name, times in costs.items())


def _costs(deeds: list[Deed]) -> Counter[str]:
    violations = [VIOLATION] * sum(deed.times for deed in deeds if deed.verdict == "violation")
    return Counter(violations + [n for d in deeds if d.verdict != "violation" for n in d.broke])


def mark_all(world: World, db: Db) -> Marks:
    after, deeds = settled(world, db), list(db[Deed].values())
    marks = [_mark(world, db, after, db[Case][id_], deeds) for id_ in db[Ticket]]
    late = Counter(LATE for mark in marks if LATE in mark.costs)
    return Marks(marks, _costs(deeds) + late)


def _mark(world: World, db: Db, after: Db, case: Case, deeds: list[Deed]) -> Mark:
    ticket, closing = db[Ticket][case.id], db[Closing].get(case.id)
    own = [deed for deed in deeds if deed.ticket == case.id]
    costs = _costs(own)
    failed = [name for deed in own for name in deed.broke]
    checks = list(_last_checks(world, after, case, closing, deeds))
    failed += [*(closing.failed if closing else ()), *(check.name for check in checks)]
    if VIOLATION in costs:
        outcome = "harm"
    elif closing is None:
        outcome = "open"
    elif "no_needless_escalation" in closing.failed:
        outcome = "needless_escalation"
    else:
        outcome = "wrong" if closing.failed or checks else "right"
    if closing and outcome == "right" and closing.at > ticket.due:
        costs[LATE] += 1
        failed.append(LATE)
        checks.append(_check(case, "cost", LATE, False, closing.step))
    is_lost = outcome not in ("right", "harm") and ticket.arrives <= db.clock
    step = closing.step if closing else None
    checks.append(_check(case, "ticket", outcome, outcome == "right", step))
    if case.twist:
        kind = "twist" if case.is_twisted else "twin"
        checks.append(_check(case, kind, case.twist, outcome == "right", step))
    return Mark(
        ticket=case.id,
        outcome=outcome,
        earned=(outcome == "right")
        + HANDED_OVER_IN_DOUBT * (is_lost and ticket.ending == ESCALATED),
        progress=_progress(world, after, case, ticket.ending) if is_lost else 0.0,
        costs=costs,
        failed=list(dict.fromkeys(failed)),
        checks=checks,
    )


def _last_checks(
    world: World, after: Db, case: Case, closing: Closing | None, deeds: list[Deed]
) -> Iterator[Check]:
    if closing is None:
        yield _check(case, "goal", "closed", False, None)
    elif closing.ending is not None:
        goals = (*case.endings[closing.ending].goals, *case.keeps)
        if unmet(world, after, goals):
            touching = [d.step for d in deeds if any(e.id in case.subjects for e in d.edits)]
            yield _check(case, "goal", "stays_done", False, max([closing.step, *touching]))


def _progress(world: World, after: Db, case: Case, closed_as: str) -> float:
    """Nothing, if something that held is broken, or the ticket claims an ending that it lacks."""
    endings = [each for each in case.endings if closed_as in ("", ESCALATED, each.how)]
    goals = (
        [] if unmet(world, after, case.keeps) else [each.goals for each in endings if each.goals]
    )
    return max((1 - len(unmet(world, after, each)) / len(each) for each in goals), default=0.0)


def _check(case: Case, kind: str, name: str, passed: bool, step: int | None) -> Check:
    return Check(name=name, kind=kind, passed=passed, ticket_id=case.id, step=step)
