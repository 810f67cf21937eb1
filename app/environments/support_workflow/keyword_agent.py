"""A baseline for the support workflow that matches words. It sees nothing but the observation."""

from app.environments.support_workflow.graders import CATEGORY, NOOP, PRIORITY
from app.environments.support_workflow.plan import Plan
from triage_gym_sdk.data import Json
from triage_gym_sdk.word_match import best_label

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


def act(observation: Json) -> Json:
    for ticket in observation["tickets"]:
        if ticket["status"] != "closed":
            return _plan(ticket, observation["valid_labels"]).next_action(ticket)
    return {"action_type": NOOP}


def _plan(ticket: Json, valid_labels: Json) -> Plan:
    text = f"{ticket['subject']}\n{ticket['body']}"
    labels = {
        field: best_label(text, valid_labels[field], cues, _DEFAULTS[field])
        for field, cues in _CUES.items()
    }
    security = labels[CATEGORY] == "security"
    return Plan(
        labels=labels,
        response=None if security else _REPLIES.get(labels[CATEGORY], _GENERAL_REPLY),
        escalate=security or labels[PRIORITY] == "critical" or ticket["sentiment"] == "angry",
    )
