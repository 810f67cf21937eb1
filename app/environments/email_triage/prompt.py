"""An email triage observation as a model reads it."""

from app.environments.email_triage.graders import RESPONSE
from triage_gym_sdk.briefing import answer_form
from triage_gym_sdk.data import Json

_TEXT_FORMS = {RESPONSE: "your whole reply to the customer, signed and ready to send"}


def render(observation: Json) -> str:
    if observation["done"]:
        return "No emails are left."
    email = (
        f"From: {observation['sender']}\nDate: {observation['timestamp']}\n"
        f"Subject: {observation['subject']}\n{observation['body']}"
    )
    form = answer_form(observation, _TEXT_FORMS)
    return "\n\n".join([observation["task_description"], email, form])
