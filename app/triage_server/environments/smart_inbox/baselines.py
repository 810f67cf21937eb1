"""The oracle of the smart inbox, and an agent that matches words."""

from triage_gym_sdk import Baselines, Json, State, guess_labels
from triage_server.environments.smart_inbox.graders import ACTION, CATEGORY, URGENCY
from triage_server.environments.smart_inbox.presentation import InboxEmail, InboxObservation
from triage_server.environments.smart_inbox.rules import RULES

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


class InboxBaselines(Baselines[None, InboxObservation]):
    def oracle(self, state: State[None]) -> Json:
        return RULES.true_labels(state)

    def keyword(self, observation: InboxObservation) -> Json:
        email = observation.email or InboxEmail("", "", "")
        action = guess_labels(f"{email.subject}\n{email.body}", observation, _CUES, _DEFAULTS)
        if action[CATEGORY] == "spam":
            return {field: _FOR_SPAM.get(field, label) for field, label in action.items()}
        return action
