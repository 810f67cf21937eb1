"""A ticket as the agent and the tools see it, and the clock that it is due by."""

from typing import Annotated

from msgspec import Meta

from triage_gym_sdk.data import Json
from triage_gym_sdk.world.functions import Ref, Refusal, event, tool
from triage_gym_sdk.world.records import Db, Record

RESOLVED, REJECTED, ESCALATED = "resolved", "rejected", "escalated"
_DAY_BEGINS = 8 * 60


def time_of(clock: int) -> str:
    return "{:02}:{:02}".format(*divmod((_DAY_BEGINS + clock) % (24 * 60), 60))


class Ticket(Record, frozen=True, kw_only=True):
    counts_as = "nothing"
    requester: str
    subject: str
    text: str
    channel: str = "portal"
    form: dict[str, str] = {}
    arrives: int = 0
    due: int = 240
    ending: str = ""
    grounds: tuple[str, ...] = ()
    """What its closing cited, such as a rule or a team."""
    note: str = ""

    @property
    def outline(self) -> Json:
        times = {"arrived": time_of(self.arrives), "due": time_of(self.due)}
        return {"id": self.id, "subject": self.subject, "requester": self.requester} | times

    @property
    def in_full(self) -> Json:
        more = {"channel": self.channel, "text": self.text, "form": self.form}
        return self.outline | {key: value for key, value in more.items() if value}

    def is_open(self, db: Db) -> bool:
        return self.arrives <= db.clock and not self.ending


TicketId = Annotated[str, Ref(Ticket, advice="Give the id of one that has arrived.")]


def open_ticket(db: Db, ticket_id: str) -> Ticket:
    ticket = db[Ticket][ticket_id]
    if ticket.ending:
        raise Refusal(f"{ticket.id} is already {ticket.ending}.", "ticket_closed")
    return ticket


def close(db: Db, ticket_id: str, ending: str, *grounds: str, note: str = "") -> Json:
    db.update(open_ticket(db, ticket_id), ending=ending, grounds=grounds, note=note)
    return {"ticket_id": ticket_id, "status": ending}


@event
def arrive(db: Db, ticket_id: str) -> None:
    db.updates.append({"new_ticket": db[Ticket][ticket_id].outline})


@tool()
def wait(db: Db, minutes: Annotated[int, Meta(ge=1, le=1440)]) -> Json:
    """Let time pass. It ends early when a ticket arrives, somebody answers, or there is news."""
    return {"waited": True}
