"""The strict reward of the support workflow: a ticket is judged once, when it is closed.

Until then neither reward nor feedback depends on the truth, so trying labels in turn finds nothing.
"""

from msgspec.structs import replace

from triage_gym_sdk.data import Item
from triage_gym_sdk.episode import Grade, Progress, Setup, TicketState
from triage_gym_sdk.judging import Verdicts
from triage_gym_sdk.strict import Marks, mark_labels, settle
from triage_server.environments.common.prose.replies import paid_for_reply
from triage_server.environments.support_workflow import graders
from triage_server.environments.support_workflow.graders import CATEGORY, CLOSE, PRIORITY

LABEL_WEIGHTS = {CATEGORY: 0.3, PRIORITY: 0.2}
RESPONSE_WEIGHT = 0.3
ESCALATION_WEIGHT = 0.2


def act(
    state: Progress, at: int, kind: str, payload: object, verdicts: Verdicts
) -> tuple[Grade, TicketState]:
    """An action's grade, and what it makes of the open ticket at this position."""
    item, before, dataset = state.items[at], state.tickets[at], state.setup.dataset
    handling = graders.apply(kind, payload, before, item, dataset)
    if kind == CLOSE:
        marks = mark(handling.ticket, item, state.setup, verdicts)
        grade, _ = settle(state, item, marks)
        grade = replace(grade, feedback=f"{item.id} is closed. {grade.feedback}")
        return grade, replace(handling.ticket, score=marks.score)
    remark = handling.remark if handling.refused else f"{kind} is recorded."
    return Grade(reward=0.0, feedback=f"{item.id}: {remark}", ticket_id=item.id), handling.ticket


def mark(ticket: TicketState, item: Item, setup: Setup, verdicts: Verdicts) -> Marks:
    """Silence and not escalating are right on many tickets, so they need the right category."""
    marks = mark_labels(ticket.labels, item, setup.dataset, LABEL_WEIGHTS)
    understood = marks.earned[CATEGORY] > 0
    if not understood:
        marks = marks.plus("response", 0.0, "Nothing else counts without the right category.")
        return marks.plus("escalation", 0.0, "")
    if item.answer["respond"]:
        response = paid_for_reply(ticket.response or "", item, setup, verdicts)
    else:
        response = float(ticket.response is None)
    escalation = ticket.escalated == item.answer["escalate"]
    marks = marks.plus("response", RESPONSE_WEIGHT * response, "")
    remark = "" if response == 1 and escalation else "The handling was not all right."
    return marks.plus("escalation", ESCALATION_WEIGHT * escalation, remark)
