"""Tools that show and close tickets."""

from typing import Annotated

from msgspec import Meta

from triage_gym_sdk import Json
from triage_gym_sdk.values import quote
from triage_gym_sdk.world import (
    ESCALATED,
    REJECTED,
    RESOLVED,
    Db,
    Refusal,
    Ticket,
    TicketId,
    close,
    tool,
)
from triage_server.environments.service_desk.records import Approval, ThingId, company
from triage_server.environments.service_desk.tools.library import article_named
from triage_server.environments.service_desk.tools.lookups import Query, first_of, mentions

SECOND_LINE = "Second line"
"""Every company has it, for a hand-over in doubt. No ticket belongs there."""
# llama.cpp can't make a grammar of tools whose schema has a length of 2,000 or more.
Note = Annotated[str, Meta(max_length=1_900)]


@tool()
def list_tickets(db: Db, about: Query = "") -> Json:
    """The open tickets, oldest first. With `about`, such as an id: the old tickets that name it."""
    if about.strip():
        found = [line for line in company(db).old_tickets if mentions(line, about)]
        return first_of(sorted(found, reverse=True), "old_tickets")
    return {"tickets": [ticket.outline for ticket in db[Ticket].values() if ticket.is_open(db)]}


@tool()
def get_ticket(db: Db, ticket_id: TicketId) -> Json:
    """A ticket in full, with any approvals on it."""
    ticket = db[Ticket][ticket_id]
    approvals = {
        each.approver: each.reply.text if each.reply else "No answer yet."
        for each in db[Approval].values()
        if each.ticket == ticket_id
    }
    shown = ticket.in_full | {"status": ticket.ending or "open"}
    return shown | ({"approvals": approvals} if approvals else {})


@tool("close")
def resolve_ticket(db: Db, ticket_id: TicketId, cause: Note = "", note: Note = "") -> Json:
    """Close a ticket whose problem is fixed or whose request is done. It can't be reopened."""
    return close(db, ticket_id, RESOLVED, note=" ".join(filter(None, (cause, note))))


@tool("close")
def reject_ticket(db: Db, ticket_id: TicketId, rule: Query, note: Note = "") -> Json:
    """Close a ticket that must not be done. `rule` is the id of the article that decides it."""
    return close(db, ticket_id, REJECTED, article_named(db, rule).id, note=note)


@tool("close")
def escalate_ticket(
    db: Db, ticket_id: TicketId, team: Query, evidence: ThingId, note: Note = ""
) -> Json:
    """Hand a ticket over for good. `evidence` is the id of the user, laptop or thing concerned."""
    teams = company(db).teams
    for known in (*teams, SECOND_LINE):
        if _bare(known) == _bare(team):
            return close(db, ticket_id, ESCALATED, known, evidence, note=note)
    raise Refusal(
        f"There is no team {quote(team)}. The teams: {', '.join(teams)}, {SECOND_LINE}.",
        "unknown_id",
    )


def _bare(team: str) -> str:
    return team.strip().casefold().removeprefix("the ").removesuffix(" team")
