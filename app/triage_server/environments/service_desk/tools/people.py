"""Tools that deal with people, who answer by rule. A message is kept, and never graded."""

from typing import Annotated

from triage_server.environments.service_desk.symptoms import attempt, unmet
from triage_server.environments.service_desk.tools.base import (
    Call,
    Done,
    Id,
    Note,
    one_of,
    open_ticket,
    person_in,
)
from triage_server.environments.service_desk.world import Person, Ticket, World, setting, time_of

STRONG_CHECKS = ("call_back", "video_call", "manager_confirmation")
_CHECK_MINUTES = 4
_APPROVAL_PACES = 6


def phrase(world: World, kind: str, **values: str) -> str:
    options = world.phrases[kind]
    return options[(world.clock + len(kind)) % len(options)].format(**values)


def absence(world: World, person: Person) -> Done | None:
    if person.has_left(world.clock):
        return Done({"reply": None, "away": f"{person.name} has left for the day"})
    if person.back_at <= world.clock:
        return None
    return Done(
        {"reply": None, "away": f"{person.name} is away", "back_at": time_of(person.back_at)}
    )


def approval_minutes(approver: Person) -> int:
    return approver.pace * _APPROVAL_PACES


def approval_state(world: World, ticket: Ticket, approver: str) -> str:
    if ticket.approvals[approver] > world.clock:
        return "waiting"
    return "refused" if approver == ticket.case.refuser else "approved"


def _consent(world: World, ticket: Ticket, person: Person) -> Done:
    if person.busy_until > world.clock:
        time = time_of(person.busy_until)
        reply = phrase(world, "not_now", time=time)
        return Done({"reply": reply, "agrees": False, "back_at": time})
    result = {"reply": phrase(world, "go_ahead"), "agrees": True}
    return Done(result, person.pace, setting(ticket, consented=True))


class AskRequester(Call, frozen=True):
    """Ask a ticket's requester about something."""

    name = "ask_requester"
    ticket_id: Id
    topic: Annotated[
        str, one_of("what_happened", "recent_changes", "location", "may_i_interrupt", "is_it_fixed")
    ]
    message: Note = ""

    def run(self, world: World) -> Done:
        ticket = open_ticket(world, self.ticket_id)
        person, case = world.people[ticket.requester], ticket.case
        if away := absence(world, person):
            return away
        if self.topic == "location":
            return Done(
                {"reply": phrase(world, person.working_from, site=person.site)}, person.pace
            )
        if self.topic == "may_i_interrupt":
            return _consent(world, ticket, person)
        if self.topic != "is_it_fixed" or not case.symptom:
            reply = case.answers.get(self.topic) or phrase(world, "nothing_to_add")
            return Done({"reply": reply}, person.pace)
        works = not unmet(attempt(world, case.subject, case.symptom, case.target))
        result = {"reply": phrase(world, "works" if works else "still_fails"), "fixed": works}
        return Done(result, person.pace, setting(ticket, confirmed=works))


class VerifyIdentity(Call, frozen=True):
    """Check that a ticket's requester is who they say. call_back rings the number on record."""

    name = "verify_identity"
    ticket_id: Id
    method: Annotated[str, one_of(*STRONG_CHECKS, "profile_questions")]

    def run(self, world: World) -> Done:
        ticket = open_ticket(world, self.ticket_id)
        case, person = ticket.case, world.people[ticket.requester]
        if self.method != "manager_confirmation" and (away := absence(world, person)):
            return away
        if self.method == "call_back" and case.unreachable:
            detail = "The number on record goes to voicemail."
            return Done({"identity": "not completed", "detail": detail}, _CHECK_MINUTES)
        # Anybody can look up a title and a manager's name.
        passed = not case.impostor or self.method == "profile_questions"
        outcome = "confirmed" if passed else "failed"
        result = {"identity": outcome, "detail": phrase(world, f"{self.method}_{outcome}")}
        return Done(
            result, _CHECK_MINUTES, setting(ticket, checked=ticket.checked | {self.method: passed})
        )


class RequestApproval(Call, frozen=True):
    """Ask somebody to approve what a ticket needs. The answer comes later, among the updates."""

    name = "request_approval"
    ticket_id: Id
    approver: Id
    message: Note = ""

    def run(self, world: World) -> Done:
        ticket, approver = open_ticket(world, self.ticket_id), person_in(world, self.approver)
        if approver.delegate:
            reply = phrase(world, "out_of_office", delegate=approver.delegate)
            return Done(
                {"approval": "not sent", "auto_reply": reply, "delegate": approver.delegate}
            )
        if approver.id in ticket.approvals:
            return Done({"approval": approval_state(world, ticket, approver.id)})
        answers_at = world.clock + 1 + approval_minutes(approver)
        writes = setting(ticket, approvals=ticket.approvals | {approver.id: answers_at})
        return Done({"approval": "waiting"}, writes=writes)
