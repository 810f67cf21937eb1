"""A baseline for the smart inbox that matches words. It sees nothing but the observation."""

from app.environments.smart_inbox.graders import ACTION, CATEGORY, URGENCY
from triage_gym_sdk.briefing import guess_labels
from triage_gym_sdk.data import Json

_CUES = {
    CATEGORY: {
        "billing": "charge, invoice, refund, payment, subscription, card, price",
        "technical": "error, crash, bug, log in, password, sync, export, load",
        "spam": "winner, prize, click, offer, guarantee, crypto, congratulations, unsubscribe",
    },
    URGENCY: {
        "high": "urgent, asap, immediately, today, tomorrow, everyone, cannot work",
        "medium": "problem, wrong, again, keeps, charged, error, this week",
    },
    ACTION: {
        "refund": "money back, charged, overcharge, reimburse",
        "escalate": "manager, lawyer, outage, everyone, whole team, breach",
    },
}
_DEFAULTS = {CATEGORY: "general", URGENCY: "low", ACTION: "reply_faq"}
_FOR_SPAM = {URGENCY: "low", ACTION: "ignore"}


def act(observation: Json) -> Json:
    email = observation["email"] or {"subject": "", "body": ""}
    action = guess_labels(f"{email['subject']}\n{email['body']}", observation, _CUES, _DEFAULTS)
    if action[CATEGORY] == "spam":
        return {field: _FOR_SPAM.get(field, label) for field, label in action.items()}
    return action
