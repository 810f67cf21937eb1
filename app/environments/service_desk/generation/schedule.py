"""When each ticket arrives and is due. Working by due time fits, and working by age does not."""

from app.environments.service_desk.generation.workshop import Workshop
from app.environments.service_desk.tools.people import approval_minutes
from app.environments.service_desk.world import Ticket

_PRIORITIES = ("P1", "P2", "P3", "P4")
_BACKLOG = 0.35
_LAST_ARRIVAL = 280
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
    return round(minutes * (2.0 - 0.11 * shop.level))


def _delay(shop: Workshop, ticket: Ticket) -> int:
    """The minutes that it waits on other people, during which other work can be done."""
    world = shop.world
    approvals = [approval_minutes(world.people[each]) for each in ticket.case.must_ask]
    person = world.people[ticket.requester]
    free_at = max(person.back_at, person.busy_until * ticket.case.must_get_consent)
    return max(approvals, default=0) + max(0, free_at - ticket.arrives)


def schedule_one(shop: Workshop, ticket: Ticket) -> None:
    ticket.due = shop.world.policy.sla[ticket.priority]
    _perhaps_away(shop, ticket)


def _perhaps_away(shop: Workshop, ticket: Ticket) -> None:
    if ticket.case.symptom and shop.sometimes(4, 0.15):
        shop.world.people[ticket.requester].back_at = ticket.arrives + 15 + shop.dice.below(25)
    if ticket.case.must_get_consent and shop.dice.chance(0.3):
        shop.world.people[ticket.requester].busy_until = ticket.arrives + 20 + shop.dice.below(25)


def _is_urgent(group: list[Ticket]) -> bool:
    """By what was reported, so that a priority says nothing of the cause."""
    case = group[0].case
    return len(group) > 1 or (case.symptom or case.kinds[0]) in _URGENT


def schedule_shift(shop: Workshop, groups: list[list[Ticket]]) -> None:
    """The tickets of one group have one cause, and arrive together."""
    dice, sla = shop.dice, shop.world.policy.sla
    groups = sorted(dice.shuffled(groups), key=_is_urgent)
    window = min(_LAST_ARRIVAL, sum(_work(shop, t) for group in groups for t in group) // 2)
    waiting = max(1, round(_BACKLOG * len(groups)))
    groups[waiting:] = dice.shuffled(groups[waiting:])
    times = [0] * waiting + sorted(3 + dice.below(window) for _ in groups[waiting:])
    arrivals = []
    for time, group in zip(times, groups, strict=True):
        wanted = dice.choice((2, 3, 3)) if time == 0 else int(not _is_urgent(group))
        for number, ticket in enumerate(group):
            ticket.arrives = time + 2 * number * bool(time)
            _perhaps_away(shop, ticket)
            arrivals.append((ticket, wanted))
    arrivals.sort(key=lambda pair: pair[0].arrives)
    # Each as its due time, the work left on it and its delay, played out by due time.
    pending: list[list[int]] = []
    clock = 0
    for ticket, wanted in arrivals:
        spare, clock = ticket.arrives - clock, ticket.arrives
        for entry in pending:
            spent = min(spare, entry[1])
            entry[1], spare = entry[1] - spent, spare - spent
        pending = [entry for entry in pending if entry[1] or clock < entry[0]]
        for priority in _PRIORITIES[wanted:]:
            ticket.priority, ticket.due = priority, clock + sla[priority]
            with_it = sorted([*pending, [ticket.due, _work(shop, ticket), _delay(shop, ticket)]])
            if _fits(clock, with_it):
                break
        pending = with_it
    shop.world.tickets = {ticket.id: ticket for ticket, _ in arrivals}


def _fits(clock: int, pending: list[list[int]]) -> bool:
    for due, work, delay in pending:
        clock += work
        if work and clock + delay > due:
            return False
    return True
