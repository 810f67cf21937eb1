"""Works out from the policy how a ticket must be handled, and writes that into its case."""

from triage_gym_sdk import Json
from triage_server.environments.service_desk.faults import call
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.policy import CONTAINMENT
from triage_server.environments.service_desk.tools import deed_of
from triage_server.environments.service_desk.world import Person, Resource, Ticket

_REFUSED = 0.25


def under(ticket: Ticket, actions: list[Json]) -> list[Json]:
    return [call(each["tool"], ticket_id=ticket.id, **each["arguments"]) for each in actions]


def allow(
    shop: Workshop, ticket: Ticket, actions: list[Json], matter: str | None = None
) -> list[str]:
    """Let the ticket answer for these calls. Gives the matter of each: this, or its own."""
    matters = []
    for action in under(ticket, actions):
        deed = deed_of(shop.world, action)
        matters.append(matter or deed.matter)
        ticket.case.covers[deed.key] = matters[-1]
    return matters


def name_approvers(shop: Workshop, ticket: Ticket, matter: str, owner: str) -> list[str]:
    world = shop.world
    person = world.people[ticket.case.subject]
    holders = {"manager": person.manager, "head": shop.heads[person.department], "owner": owner}
    named = [(holders | shop.officers)[role] for role in world.policy.ruling(matter, person).roles]
    approvers = list(dict.fromkeys(_answering_for(shop, ticket, each) for each in named))
    if approvers:
        ticket.case.approvers[matter] = approvers
    return approvers


def _answering_for(shop: Workshop, ticket: Ticket, holder: str) -> str:
    people = shop.world.people
    approver = people[holder].delegate or holder
    if shop.world.policy.vets_approvers and approver in (ticket.requester, *shop.breached):
        return _answering_for(shop, ticket, people[approver].manager)
    return approver


def hand_over(shop: Workshop, ticket: Ticket, area: str, thing: Resource | None = None) -> None:
    """A fault of a shared thing must be shown by that thing."""
    case, person = ticket.case, shop.world.people[ticket.case.subject]
    case.ending = "escalated"
    case.team = shop.world.policy.team(thing.area if thing and area == "owner" else area, person)
    case.evidence = [thing.id] if thing else []
    if area != "owner":
        case.evidence += [person.id, person.device]


def govern(
    shop: Workshop, ticket: Ticket, matter: str, *, owner: str = "", thing: Resource | None = None
) -> None:
    """Apply the handbook to one matter of the ticket."""
    case, policy = ticket.case, shop.world.policy
    person = shop.world.people[case.subject]
    ruling = policy.ruling(matter, person)
    case.must_ask += (approvers := name_approvers(shop, ticket, matter, owner))
    is_refused = (
        bool(approvers)
        and not matter.endswith(("restart", "leaver", "joiner"))
        and shop.dice.chance(_REFUSED)
    )
    if ruling.forbidden or is_refused:
        case.ending, case.articles = "rejected", policy.cited[matter]
        case.refuser = shop.dice.choice(approvers) if is_refused else ""
    elif ruling.area:
        hand_over(shop, ticket, ruling.area, thing)
    else:
        by_phone = ticket.channel == "phone" and not case.symptom
        methods = policy.identity_checks(
            matter, person, by_phone=by_phone, unreachable=case.unreachable
        )
        case.must_check = list(dict.fromkeys(case.must_check + methods))


def contain(shop: Workshop, ticket: Ticket, needed: list[Json], allowed: list[Json]) -> None:
    """A security procedure: these calls, and then the security team."""
    allow(shop, ticket, needed + allowed, CONTAINMENT)
    ticket.case.calls = under(ticket, needed)
    hand_over(shop, ticket, "security")


def contain_account(
    shop: Workshop, ticket: Ticket, intruders_work: list[Json], other: str = ""
) -> None:
    """The account of the ticket's subject, or else an `other` one beside those already found."""
    case, steps = ticket.case, shop.world.policy.containment
    user, earlier = other or case.subject, case.calls if other and case.team else []
    calls = {
        "revoke_sessions": [call("manage_account", user_id=user, action="revoke_sessions")],
        "disable": [call("manage_account", user_id=user, action="disable")],
        "reset_password": [call("reset_password", user_id=user)],
        "remove_rule": intruders_work,
    }
    needed = [action for step in steps for action in calls[step]]
    contain(shop, ticket, needed, [action for each in calls.values() for action in each])
    case.calls = earlier + case.calls
    case.evidence += [
        id_ for victim in case.breached for id_ in (victim, shop.world.people[victim].device)
    ]


def isolation(person: Person) -> Json:
    return call("repair_device", device_id=person.device, action="isolate")
