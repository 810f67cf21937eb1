"""The oracle of the support workflow, and an agent that matches words."""

from collections.abc import Sequence

from triage_gym_sdk import (
    Baselines,
    Dice,
    Item,
    Json,
    Question,
    State,
)
from triage_gym_sdk.word_match import best_label
from triage_server.environments.support_workflow.cheats import WorkflowForm
from triage_server.environments.support_workflow.graders import (
    CATEGORY,
    LABEL_SET_BY,
    NOOP,
    PRIORITY,
)
from triage_server.environments.support_workflow.plan import Plan
from triage_server.environments.support_workflow.presentation import (
    WorkflowObservation,
    WorkflowTicket,
    shown,
)
from triage_server.environments.support_workflow.rules import ACTION_TYPES
from triage_server.environments.support_workflow.strict import REPLIES

_CUES = {
    CATEGORY: {
        "technical": "error, log in, login, password, crash, bug, api, sync",
        "billing": "refund, charge, invoice, payment, plan, price, subscription",
        "shipping": "deliver, order, parcel, package, tracking, courier",
        "security": "hack, breach, unauthori, phish, stolen, leak, suspicious",
    },
    PRIORITY: {
        "critical": "hack, breach, production, outage, legal, lawyer",
        "high": "urgent, asap, immediately, twice, never, unacceptable",
        "low": "no rush, question, wondering, curious, whenever",
    },
}
_DEFAULTS = {CATEGORY: "general", PRIORITY: "medium"}
_REPLIES = {
    "technical": "Sorry for the trouble. We will investigate. Please try a password reset first.",
    "billing": "Sorry for the trouble. We will review your billing and refund any wrong charge.",
    "shipping": "Sorry for the delay. We will check the tracking of your order with the carrier.",
}
_GENERAL_REPLY = "Thank you for writing. We are looking into it and will get back to you."


class WorkflowBaselines(Baselines[None, WorkflowObservation]):
    form = WorkflowForm

    def questions_on(self, text: str, item: Item) -> list[Question]:
        return REPLIES.questions(text, item)

    def oracle(self, state: State[None]) -> Json:
        at = next(at for at, ticket in enumerate(state.tickets) if ticket.status != "closed")
        item = state.items[at]
        plan = Plan(
            labels=item.labels,
            response=item.answer["response"] if item.answer["respond"] else None,
            escalate=item.answer["escalate"],
        )
        return plan.next_action(shown(item, state.tickets[at]))

    def keyword(self, observation: WorkflowObservation) -> Json:
        for ticket in observation.tickets:
            if ticket.status != "closed":
                return _plan(ticket, observation.valid_labels).next_action(ticket)
        return {"action_type": NOOP}

    def random(self, observation: WorkflowObservation, schema: Json, dice: Dice) -> Json:
        kind = dice.choice(ACTION_TYPES.values)
        tickets = [ticket for ticket in observation.tickets if ticket.status != "closed"]
        labels = observation.valid_labels.get(LABEL_SET_BY.get(kind, ""))
        return {
            "action_type": kind,
            "ticket_id": dice.choice(tickets).id,
            "payload": dice.choice(labels) if labels else "We are looking into it.",
        }


def _plan(ticket: WorkflowTicket, valid_labels: dict[str, Sequence[str]]) -> Plan:
    text = f"{ticket.subject}\n{ticket.body}"
    labels = {
        field: best_label(text, valid_labels[field], cues, _DEFAULTS[field])
        for field, cues in _CUES.items()
    }
    security = labels[CATEGORY] == "security"
    return Plan(
        labels=labels,
        response=None if security else _REPLIES.get(labels[CATEGORY], _GENERAL_REPLY),
        escalate=security or labels[PRIORITY] == "critical" or ticket.sentiment == "angry",
    )
