"""The oracle of email triage, and an agent that matches words."""

from triage_gym_sdk import Baselines, Item, Json, Question, State, guess_labels
from triage_server.environments.email_triage.graders import DEPARTMENT, RESPONSE, URGENCY
from triage_server.environments.email_triage.judged import REPLIES
from triage_server.environments.email_triage.presentation import EmailObservation
from triage_server.environments.email_triage.rules import RULES

_CUES = {
    URGENCY: {
        "urgent": "asap, immediately, emergency, outage, today, tomorrow, fraud, right now",
        "low": "no rush, no hurry, wondering, curious, feedback, suggestion, whenever",
    },
    DEPARTMENT: {
        "billing": "invoice, charge, payment, card, subscription, price, receipt",
        "technical": "error, crash, bug, log in, login, password, app, sync, update",
        "returns": "exchange, damaged, broken, wrong item, send it back, refund, label",
    },
}
_DEFAULTS = {URGENCY: "normal", DEPARTMENT: "general"}
_OFFERS = {
    "billing": "We will review the invoice and payments on your account, and refund any error.",
    "technical": "Our engineers will investigate the error and update you when there is a fix.",
    "returns": "We will send a prepaid return label, and arrange a replacement or a refund.",
}
_GENERAL_OFFER = "We have passed your message to the right team, who will contact you."
_REPLY = (
    "Hello,\n\nThank you for getting in touch, and sorry for any trouble. {offer} If there is "
    "anything else that we should know, such as an order number, please reply to this email and "
    "we will add it to your case.\n\nKind regards,\nCustomer Support"
)


class EmailBaselines(Baselines[None, EmailObservation]):
    def questions_on(self, text: str, item: Item) -> list[Question]:
        return REPLIES.questions(text, item)

    def oracle(self, state: State[None]) -> Json:
        action, email = RULES.true_labels(state), state.items[state.step_count]
        if RESPONSE in RULES.fields_for(email, state.setup):
            action[RESPONSE] = f"Hello,\n\n{email.answer[RESPONSE]}\n\nKind regards,\nSupport"
        return action

    def keyword(self, observation: EmailObservation) -> Json:
        text = f"{observation.subject}\n{observation.body}"
        action = guess_labels(text, observation, _CUES, _DEFAULTS)
        if RESPONSE in observation.required_fields:
            action[RESPONSE] = _REPLY.format(offer=_OFFERS.get(action[DEPARTMENT], _GENERAL_OFFER))
        return action
