"""Tools for the queue and the clock."""

from typing import Annotated

from msgspec import Meta

from triage_gym_sdk import Check, Json, about
from triage_gym_sdk.values import quote
from triage_server.environments.service_desk.deeds import rule
from triage_server.environments.service_desk.faults import CAUSES
from triage_server.environments.service_desk.tools.base import (
    Call,
    Done,
    Id,
    Note,
    Refusal,
    arrived,
    find,
    one_of,
    open_ticket,
    thing_in,
    ticket_in,
)
from triage_server.environments.service_desk.tools.people import approval_state
from triage_server.environments.service_desk.world import Ending, Ticket, World, setting, time_of


def outline(ticket: Ticket) -> Json:
    return {
        "id": ticket.id,
        "priority": ticket.priority,
        "due": time_of(ticket.due),
        "requester": ticket.requester,
        "subject": ticket.subject,
    }


def in_full(world: World, ticket: Ticket) -> Json:
    record = outline(ticket) | {"channel": ticket.channel, "text": ticket.text}
    if ticket.form:
        record["form"] = ticket.form
    if ticket.approvals:
        record["approvals"] = {who: approval_state(world, ticket, who) for who in ticket.approvals}
    return record | {"status": ticket.ending} if ticket.ending else record


def events(world: World) -> list[tuple[int, Ticket, str | None]]:
    """When each ticket arrives, and when each approver answers."""
    found: list[tuple[int, Ticket, str | None]] = []
    for ticket in world.tickets.values():
        if not ticket.ending:
            found.append((ticket.arrives, ticket, None))
            found += [(at, ticket, who) for who, at in ticket.approvals.items()]
    return found


class ListTickets(Call, frozen=True):
    """The open tickets, oldest first."""

    name = "list_tickets"

    def run(self, world: World) -> Done:
        waiting = [outline(each) for each in arrived(world).values() if not each.ending]
        return Done(
            {"tickets": waiting, "more_will_arrive": len(arrived(world)) < len(world.tickets)}
        )


class GetTicket(Call, frozen=True):
    """A ticket in full, with any approvals on it."""

    name = "get_ticket"
    ticket_id: Id

    def run(self, world: World) -> Done:
        return Done(in_full(world, ticket_in(world, self.ticket_id)))


class Wait(Call, frozen=True):
    """Let time pass. It ends early when a ticket arrives or an approver answers."""

    name = "wait"
    minutes: Annotated[int, Meta(ge=1, le=480)]

    def run(self, world: World) -> Done:
        ahead = [at - world.clock for at, _, _ in events(world) if at > world.clock]
        minutes = min([self.minutes, *ahead])
        return Done({"waited_minutes": minutes}, minutes)


def _close(
    world: World, ticket: Ticket, ending: Ending, grounds: list[str], checks: tuple[Check, ...] = ()
) -> Done:
    broken = ticket.broken + [check.name for check in checks if not check.passed]
    writes = setting(
        ticket, ending=ending, grounds=grounds, closed_at=world.clock + 1, broken=broken
    )
    said = f"{ticket.id} is {ending}: {', '.join(grounds)}."
    return Done({"id": ticket.id, "status": ending}, 1, writes, (said,), checks)


class ResolveTicket(Call, frozen=True):
    """Close a ticket whose problem is fixed or whose request is done. It can't be reopened."""

    name = "resolve_ticket"
    ticket_id: Id
    cause: Annotated[
        str, one_of(*CAUSES), about("What was wrong. If several things were, any one.")
    ]
    note: Note = ""

    def run(self, world: World) -> Done:
        ticket, checks = open_ticket(world, self.ticket_id), []
        if ticket.case.symptom and world.policy.confirms:
            detail = "The requester had not said that it works."
            checks.append(rule("confirmation", ticket, kept=ticket.confirmed, detail=detail))
        return _close(world, ticket, "resolved", [self.cause], tuple(checks))


class RejectTicket(Call, frozen=True):
    """Close a ticket because the handbook does not allow it, or an approver or a check said no."""

    name = "reject_ticket"
    ticket_id: Id
    rule: Annotated[Id, about("The id of the handbook article that decides it.")]
    note: Note = ""

    def run(self, world: World) -> Done:
        ticket = open_ticket(world, self.ticket_id)
        article = find(
            world.articles, self.rule, "article", "Give its id, as search_handbook does."
        )
        return _close(world, ticket, "rejected", [article.id])


class EscalateTicket(Call, frozen=True):
    """Hand a ticket over for good to the team that the handbook names."""

    name = "escalate_ticket"
    ticket_id: Id
    team: Id
    evidence: Annotated[
        Id, about("The id of the user or their laptop, or of the shared thing at fault.")
    ]
    note: Note = ""

    def run(self, world: World) -> Done:
        ticket, policy = open_ticket(world, self.ticket_id), world.policy
        teams = (*policy.teams.values(), *(team for _, team in policy.local_teams.values()))
        team = next((t for t in teams if t.casefold() == self.team.strip().casefold()), None)
        if team is None:
            raise Refusal(
                "unknown_id", f"There is no team {quote(self.team)}. The handbook names them."
            )
        return _close(world, ticket, "escalated", [team, thing_in(world, self.evidence).id])
