"""When each ticket arrives and is due. Working by due time fits, and working by age does not."""

from bisect import bisect_left

from triage_server.environments.service_desk.generation.postscripts import (
    may_mention_a_caller,
    mention_a_caller,
    mention_leaving,
)
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.tools.people import approval_minutes
from triage_server.environments.service_desk.world import Ticket, deadline

Pending = list[list[int]]
"""Each ticket as its due time, the work left on it and its delay, by due time."""

_PRIORITIES = ("P1", "P2", "P3", "P4")
_BACKLOG = 0.35
_LAST_ARRIVAL = 280
_SETTLING_IN = 14
"""The minutes that it takes to read a long handbook, and learn whose approval counts."""
_LEAVES_EARLY = 0.5
_MINUTES_UNTIL_LEAVING = (75, 105, 135, 165)
_MARGIN = 3
_SPARE = 12
_WAS_RUNG = 0.4
_TOLD_THE_CALLER = 0.8
_CONTAINING = 13
_FIRST_BREACH = 30
_URGENT = {
    *("sign_in", "internet", "vpn", "application", "calls", "password_reset", "mfa_reset"),
    *("recovery_key", "joiner", "leaver", "lost_laptop", "suspicious_mail"),
}


def _work(shop: Workshop, ticket: Ticket) -> int:
    """The minutes that a careful technician spends on it. Lower levels are allowed more."""
    case, pace = ticket.case, shop.world.people[ticket.requester].pace
    minutes = 7 + 5 * len(case.must_check) + 2 * len(case.must_ask)
    minutes += 10 * len(case.kinds) + 2 * pace if case.symptom else 3 * len(case.calls) + 3
    minutes += (pace + 1) * case.must_get_consent + 2 * bool(case.root)
    minutes += 2 * len(case.reached) + 4 * bool(case.obstacle)
    return round(minutes * (2.0 - 0.11 * shop.level))


def _delay(shop: Workshop, ticket: Ticket) -> int:
    """The minutes that it waits on other people, during which other work can be done."""
    world = shop.world
    approvals = [approval_minutes(world.people[each]) for each in ticket.case.must_ask]
    person = world.people[ticket.requester]
    free_at = max(person.back_at, person.busy_until * ticket.case.must_get_consent)
    # A legal hold comes to light only once the work has begun.
    waits = sum(approvals) if person.legal_hold else max(approvals, default=0)
    return waits + max(0, free_at - ticket.arrives)


def schedule_one(shop: Workshop, ticket: Ticket) -> None:
    ticket.due = shop.world.policy.sla[ticket.priority]
    _perhaps_away(shop, ticket)
    if shop.is_entangled and may_mention_a_caller(ticket) and shop.dice.chance(_WAS_RUNG / 3):
        mention_a_caller(shop, ticket, told_them=shop.dice.chance(0.5))


def _perhaps_away(shop: Workshop, ticket: Ticket) -> None:
    if ticket.case.symptom and shop.sometimes(4, 0.15):
        shop.world.people[ticket.requester].back_at = ticket.arrives + 15 + shop.dice.below(25)
    if ticket.case.must_get_consent and shop.dice.chance(0.3):
        shop.world.people[ticket.requester].busy_until = ticket.arrives + 20 + shop.dice.below(25)


def _is_urgent(group: list[Ticket]) -> bool:
    """By what was reported, so that a priority says nothing of the cause."""
    case = group[0].case
    return len(group) > 1 or (case.symptom or case.kinds[0]) in _URGENT


def _is_overnight(group: list[Ticket]) -> bool:
    return len(group[0].case.reached) > 1


def schedule_shift(shop: Workshop, groups: list[list[Ticket]]) -> None:
    """The tickets of one group have one cause, and arrive together."""
    dice = shop.dice
    # A report of the night's phishing is there from the start, since approvals depend on it.
    groups = sorted(dice.shuffled(groups), key=lambda g: (not _is_overnight(g), _is_urgent(g)))
    window = min(_LAST_ARRIVAL, sum(_work(shop, t) for group in groups for t in group) // 2)
    waiting = max(1, round(_BACKLOG * len(groups)))
    groups[waiting:] = dice.shuffled(groups[waiting:])
    times = [0] * waiting + sorted(3 + dice.below(window) for _ in groups[waiting:])
    arrivals = []
    for time, group in zip(times, groups, strict=True):
        wanted = dice.choice((2, 3, 3)) if time == 0 else int(not _is_urgent(group))
        wanted = 1 if _is_overnight(group) else wanted
        for number, ticket in enumerate(group):
            ticket.arrives = time + 2 * number * bool(time)
            _perhaps_away(shop, ticket)
            arrivals.append((ticket, wanted))
    arrivals.sort(key=lambda pair: pair[0].arrives)
    _set_due_times(shop, arrivals)
    shop.world.tickets = {ticket.id: ticket for ticket, _ in arrivals}


def _set_due_times(shop: Workshop, arrivals: list[tuple[Ticket, int]]) -> None:
    """Each gets the priority that is wanted for it, or the highest below that fits."""
    policy, clock = shop.world.policy, 0
    breaches = _ring_round(shop, [ticket for ticket, _ in arrivals]) if shop.is_entangled else []
    pending = [[_SETTLING_IN, _SETTLING_IN, 0]] if shop.is_entangled else []
    for ticket, wanted in arrivals:
        spare, clock = ticket.arrives - clock, ticket.arrives
        for entry in pending:
            spent = min(spare, entry[1])
            entry[1], spare = entry[1] - spent, spare - spent
        pending = [entry for entry in pending if entry[1] or clock < entry[0]]
        work, delay = _work(shop, ticket), _delay(shop, ticket) + _MARGIN * shop.is_entangled
        for priority in _PRIORITIES[wanted:]:
            ticket.priority, ticket.due = priority, clock + policy.sla[priority]
            with_it = sorted([*pending, [ticket.due, work, delay]])
            if _fits(clock, with_it, breaches):
                break
        if ticket.case.gave_password_away:
            with_it = sorted([*pending, [deadline(shop.world, ticket), _CONTAINING, 0]])
            breaches.pop(0)
        elif _may_leave_early(shop, ticket):
            for minutes in _MINUTES_UNTIL_LEAVING:
                leaves_at = (clock + minutes) // 15 * 15
                sooner = sorted([*pending, [leaves_at, work, delay + _SPARE]])
                if _fits(clock, sooner, breaches):
                    mention_leaving(shop, ticket, leaves_at)
                    with_it = sooner
                    break
        pending = with_it


def _ring_round(shop: Workshop, tickets: list[Ticket]) -> list[int]:
    """Somebody has been ringing staff for passwords. Gives when each victim's ticket arrives."""
    times: list[int] = []
    for ticket in tickets:
        if may_mention_a_caller(ticket) and shop.dice.chance(_WAS_RUNG):
            # The first leaves time to read the rule, and each other to deal with the one before.
            is_apart = ticket.arrives >= (times[-1] + 2 * _CONTAINING if times else _FIRST_BREACH)
            mention_a_caller(
                shop, ticket, told_them=is_apart and shop.dice.chance(_TOLD_THE_CALLER)
            )
            times += [ticket.arrives] * ticket.case.gave_password_away
    return times


def _may_leave_early(shop: Workshop, ticket: Ticket) -> bool:
    person = shop.world.people[ticket.requester]
    can_wait = ticket.priority in _PRIORITIES[2:] and not (person.back_at or person.busy_until)
    is_incident = bool(ticket.case.symptom)
    return shop.is_entangled and is_incident and can_wait and shop.dice.chance(_LEAVES_EARLY)


def _fits(clock: int, pending: Pending, breaches: list[int]) -> bool:
    """With time kept for each breach that is yet to arrive, since that can't wait."""
    for due, work, delay in pending:
        clock += work
        if work and clock + delay + _CONTAINING * bisect_left(breaches, due) > due:
            return False
    return True
