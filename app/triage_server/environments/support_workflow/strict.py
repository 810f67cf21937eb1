"""The strict and judged rewards of the support workflow: a ticket is marked once, at its close.

Until then neither reward nor feedback depends on the truth, so trying labels in turn finds nothing.
"""

from msgspec.structs import replace

from triage_gym_sdk.data import Item
from triage_gym_sdk.episode import JUDGED, Grade, Progress, Setup, TicketState
from triage_gym_sdk.judging import Verdicts, judged_credit
from triage_gym_sdk.strict import Marks, mark_labels, settle
from triage_server.environments.common.rubrics import Rubrics
from triage_server.environments.support_workflow import graders
from triage_server.environments.support_workflow.graders import CATEGORY, CLOSE, PRIORITY

REPLIES = Rubrics(__package__, reference="response", is_reply=True)
LABEL_WEIGHTS = {CATEGORY: 0.4, PRIORITY: 0.3}
JUDGED_LABEL_WEIGHTS = {CATEGORY: 0.3, PRIORITY: 0.2}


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
    is_judged = setup.profile == JUDGED
    weights = JUDGED_LABEL_WEIGHTS if is_judged else LABEL_WEIGHTS
    marks = mark_labels(ticket.labels, item, setup.dataset, weights)
    if not marks.earned[CATEGORY]:
        marks = marks.plus("response", 0.0, "Nothing else counts without the right category.")
        return marks.plus("escalation", 0.0, "")
    wants_reply = item.answer["respond"]
    if not wants_reply:
        response = float(ticket.response is None)
    elif is_judged:
        response = judged_credit(REPLIES.questions(ticket.response or "", item), verdicts)
    else:
        response = 1.0
    for_response, for_escalation = _handling_weights(is_judged=is_judged, wants_reply=wants_reply)
    escalation = ticket.escalated == item.answer["escalate"]
    marks = marks.plus("response", for_response * response, "")
    remark = "" if response == 1 and escalation else "The handling was not all right."
    return marks.plus("escalation", for_escalation * escalation, remark)


def _handling_weights(*, is_judged: bool, wants_reply: bool) -> tuple[float, float]:
    """Those of the reply or silence, and of the escalation. A rule can check only silence.

    The labels weigh the same on every ticket, or their reward would tell which ones want silence.
    """
    if is_judged:
        return 0.3, 0.2
    return (0.0, 0.3) if wants_reply else (0.15, 0.15)
