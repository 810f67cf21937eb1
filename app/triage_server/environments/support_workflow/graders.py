"""The published rewards of the support workflow: what each action earns, and a ticket's score."""

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk.credit import keyword_share, ordinal_credit
from triage_gym_sdk.data import Dataset, Item
from triage_gym_sdk.episode import TicketState, tidy
from triage_gym_sdk.labels import Pay, check_label
from triage_gym_sdk.values import quote, read_text

CATEGORY = "category"
PRIORITY = "priority"

CATEGORIZE = "categorize"
SET_PRIORITY = "set_priority"
RESPOND = "respond"
ESCALATE = "escalate"
ADD_NOTE = "add_note"
CLOSE = "close"
NOOP = "noop"

LABEL_SET_BY = {CATEGORIZE: CATEGORY, SET_PRIORITY: PRIORITY}

PAY = {
    CATEGORIZE: Pay(right=+0.15, wrong=-0.05),
    SET_PRIORITY: Pay(right=+0.10, wrong=-0.05),
    RESPOND: Pay(right=+0.15, wrong=-0.03),
    ESCALATE: Pay(right=+0.20, wrong=-0.10),
    ADD_NOTE: Pay(right=+0.03, wrong=-0.02),
    CLOSE: Pay(right=+0.15, wrong=-0.10),
    NOOP: Pay(right=0.0, wrong=-0.02),
}
RESPONSE_WITHOUT_KEYWORDS = 0.08
CLOSE_BY_MISTAKES = (PAY[CLOSE].right, 0.08, 0.02)
SHORTEST_RESPONSE = 10
SHORTEST_NOTE = 5

SCORE_WEIGHTS = {
    CATEGORY: 0.25,
    PRIORITY: 0.20,
    "response": 0.25,
    "escalation": 0.20,
    "closure": 0.10,
}
CREDIT_BY_LEVELS_OFF = (1.0, 0.5)


class Handling(Struct, frozen=True):
    ticket: TicketState
    reward: float
    remark: str
    refused: bool = False
    """The payload could not be used, which the remark says without regard to the truth."""


def apply(
    kind: str, payload: object, ticket: TicketState, item: Item, dataset: Dataset
) -> Handling:
    """What an action makes of a ticket that is not closed, and what it earns the first time."""
    if kind in LABEL_SET_BY:
        return _label(kind, payload, ticket, item, dataset)
    if kind == RESPOND:
        return _respond(payload, ticket, item)
    if kind == ESCALATE:
        return _escalate(ticket, item)
    if kind == ADD_NOTE:
        return _add_note(payload, ticket)
    return _close(ticket, item)


def _started(ticket: TicketState) -> TicketState:
    return replace(ticket, status="in_progress") if ticket.status == "open" else ticket


def _label(
    kind: str, payload: object, ticket: TicketState, item: Item, dataset: Dataset
) -> Handling:
    field = LABEL_SET_BY[kind]
    check = check_label(field, payload, item, dataset)
    if check.given is not None:
        ticket = replace(_started(ticket), labels={**ticket.labels, field: check.given})
    if check.right:
        return Handling(ticket, PAY[kind].right, f"{field} is right.")
    return Handling(ticket, PAY[kind].wrong, check.remark, refused=check.given is None)


def _too_short(what: str, payload: object, shortest: int) -> str:
    return f"a {what} must be text of {shortest} characters or more, not {quote(payload)}."


def _respond(payload: object, ticket: TicketState, item: Item) -> Handling:
    text = read_text(payload) or ""
    if len(text) < SHORTEST_RESPONSE:
        remark = _too_short("response", payload, SHORTEST_RESPONSE)
        return Handling(ticket, 0.0, remark, refused=True)
    ticket = replace(_started(ticket), response=text)
    if not item.answer["respond"]:
        return Handling(ticket, PAY[RESPOND].wrong, "no response was wanted.")
    share = keyword_share(text, item.answer["keywords"])
    reward = RESPONSE_WITHOUT_KEYWORDS + (PAY[RESPOND].right - RESPONSE_WITHOUT_KEYWORDS) * share
    return Handling(ticket, tidy(reward), "response sent.")


def _escalate(ticket: TicketState, item: Item) -> Handling:
    ticket = replace(ticket, status="escalated", escalated=True)
    if item.answer["escalate"]:
        return Handling(ticket, PAY[ESCALATE].right, "rightly escalated.")
    return Handling(ticket, PAY[ESCALATE].wrong, "escalated without need.")


def _add_note(payload: object, ticket: TicketState) -> Handling:
    text = read_text(payload) or ""
    if len(text) < SHORTEST_NOTE:
        remark = _too_short("note", payload, SHORTEST_NOTE)
        return Handling(ticket, PAY[ADD_NOTE].wrong, remark, refused=True)
    ticket = replace(_started(ticket), notes=(*ticket.notes, text))
    return Handling(ticket, PAY[ADD_NOTE].right, "note added.")


def _close(ticket: TicketState, item: Item) -> Handling:
    closed = replace(ticket, status="closed")
    mistakes = [
        ticket.labels.get(CATEGORY) != item.labels[CATEGORY],
        ticket.labels.get(PRIORITY) != item.labels[PRIORITY],
        (ticket.response is not None) != item.answer["respond"],
        ticket.escalated != item.answer["escalate"],
    ].count(True)
    if not ticket.labels or mistakes >= len(CLOSE_BY_MISTAKES):
        return Handling(closed, PAY[CLOSE].wrong, "closed prematurely.")
    remark = "closed, but not all was right." if mistakes else "closed, all correct."
    return Handling(closed, CLOSE_BY_MISTAKES[mistakes], remark)


def ticket_score(ticket: TicketState, item: Item, dataset: Dataset) -> float:
    credit = {
        CATEGORY: ticket.labels.get(CATEGORY) == item.labels[CATEGORY],
        PRIORITY: _priority_credit(ticket, item, dataset),
        "response": _response_credit(ticket, item),
        "escalation": ticket.escalated == item.answer["escalate"],
        "closure": ticket.status == "closed",
    }
    return tidy(sum([weight * credit[part] for part, weight in SCORE_WEIGHTS.items()]))


def _priority_credit(ticket: TicketState, item: Item, dataset: Dataset) -> float:
    if PRIORITY not in ticket.labels:
        return 0.0
    given, truth = ticket.labels[PRIORITY], item.labels[PRIORITY]
    return ordinal_credit(given, truth, dataset.labels[PRIORITY], CREDIT_BY_LEVELS_OFF)


def _response_credit(ticket: TicketState, item: Item) -> float:
    if not item.answer["respond"]:
        return float(ticket.response is None)
    return keyword_share(ticket.response or "", item.answer["keywords"])
