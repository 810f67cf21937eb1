"""Tools that ask people. They answer by rule."""

from typing import Literal
from zlib import crc32

from triage_gym_sdk import Json
from triage_gym_sdk.world import Db, TicketId, open_ticket, tool
from triage_server.environments.service_desk.events import approver_answers
from triage_server.environments.service_desk.records import (
    Approval,
    Caller,
    IdentityCheck,
    User,
    UserId,
    company,
)
from triage_server.environments.service_desk.symptoms import troubles
from triage_server.environments.service_desk.tools.queue import Note

Topic = Literal["what_happened", "recent_changes", "location", "may_i_interrupt", "is_it_fixed"]
Method = Literal["call_back", "video_call", "manager_confirmation", "profile_questions"]


@tool("talk", minutes=1)
def ask_requester(db: Db, ticket_id: TicketId, topic: Topic, message: Note = "") -> Json:
    """Ask a ticket's requester about something."""
    requester = db[User][open_ticket(db, ticket_id).requester]
    caller, phrases = db[Caller][ticket_id], company(db).phrases
    if topic == "location":
        return {"answer": f"I'm in {requester.country or requester.site}."}
    if topic == "may_i_interrupt":
        db.update(caller, has_consented=True)
        return {"answer": phrases["go_ahead"]}
    if topic == "is_it_fixed" and caller.symptom:
        works = not any(troubles(db, caller.subject, caller.symptom, caller.target))
        db.update(caller, has_confirmed=works)
        return {"answer": phrases["works" if works else "still_fails"]}
    return {"answer": caller.answers.get(topic, phrases["nothing_to_add"])}


@tool("talk", minutes=1)
def verify_identity(db: Db, ticket_id: TicketId, method: Method) -> Json:
    """Check that a ticket's requester is who they say. call_back rings the number on record."""
    requester = db[User][open_ticket(db, ticket_id).requester]
    # An impostor has read the staff page, and may have had the number changed to their own.
    is_fooled = method == "profile_questions" or (
        method == "call_back" and requester.phone_changed is not None
    )
    passed = is_fooled or not db[Caller][ticket_id].is_impostor
    db.put(IdentityCheck(id=f"{ticket_id} {method}", ticket=ticket_id, passed=passed))
    return {"result": company(db).phrases[f"{method}_{'confirmed' if passed else 'failed'}"]}


@tool("talk", minutes=1)
def request_approval(db: Db, ticket_id: TicketId, approver: UserId, message: Note = "") -> Json:
    """Ask somebody to approve what a ticket needs. The answer comes later, among the updates."""
    open_ticket(db, ticket_id)
    id_ = f"{ticket_id} {approver}"
    if asked := db[Approval].get(id_):
        return {"approver": approver, "answer": asked.reply.text if asked.reply else "None yet."}
    db.put(Approval(id=id_, ticket=ticket_id, approver=approver))
    db.answer_later(ticket_id, 2 + crc32(id_.encode()) % 5, approver_answers(ticket_id, approver))
    return {"approver": approver, "answer": "None yet."}
