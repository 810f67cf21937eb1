"""A smart inbox observation as a model reads it."""

from triage_gym_sdk.briefing import answer_form
from triage_gym_sdk.data import Json


def render(observation: Json) -> str:
    email = observation["email"]
    if email is None:
        return "No emails are left."
    shown = f"Subject: {email['subject']}\n{email['body']}"
    return "\n\n".join([observation["task_description"], shown, answer_form(observation)])
