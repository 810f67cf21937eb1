"""A smart inbox observation as a model reads it."""

from app.environments.core.briefing import answer_form
from app.environments.core.data import Json


def render(observation: Json) -> str:
    email = observation["email"]
    if email is None:
        return "No emails are left."
    shown = f"Subject: {email['subject']}\n{email['body']}"
    return "\n\n".join([observation["task_description"], shown, answer_form(observation)])
