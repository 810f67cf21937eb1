"""What makes a repair harder at the higher levels, once its faults are planted."""

from triage_server.environments.service_desk.faults import FAULTS, Fault
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.symptoms import Attempt, needs
from triage_server.environments.service_desk.world import Ticket

RECURS_FROM_LEVEL = 6
_LEGAL_HOLD = 0.4


def possible_roots(shop: Workshop, ticket: Ticket, tried: Attempt) -> list[tuple[Fault, str]]:
    """Each fault that could bring one of the ticket's back, with its trace in the laptop's log."""
    tested = {need.name for need in needs(tried)}
    return [
        (FAULTS[root], entry)
        for kind in ticket.case.kinds
        for root, entry in shop.texts.recurrences.get(kind, {}).items()
        if FAULTS[root].need not in tested
        and (shop.split == "test" or not shop.texts.faults[root].held_out)
    ]


def call_for_care(shop: Workshop, ticket: Ticket) -> None:
    """Apply the handbook's rules on laptops to the repairs that the ticket needs."""
    case, policy = ticket.case, shop.world.policy
    if not policy.interrupting or case.ending != "resolved":
        return
    repairs = {each["arguments"].get("action") for each in case.calls}
    case.must_get_consent = not repairs.isdisjoint(policy.interrupting)
    person = shop.world.people[case.subject]
    person.legal_hold = shop.dice.chance(_LEGAL_HOLD)
    if person.legal_hold and not repairs.isdisjoint(policy.deleting):
        case.must_ask = list(dict.fromkeys([*case.must_ask, policy.hold_approver]))
