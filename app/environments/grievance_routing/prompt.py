"""A grievance routing observation as a model reads it."""

from app.environments.core.briefing import answer_form
from app.environments.core.data import Json
from app.environments.grievance_routing.graders import REASONING

_TEXT_FORMS = {REASONING: "one sentence that says why"}


def render(observation: Json) -> str:
    if observation["done"]:
        return "No complaints are left."
    complaint = f"Complaint:\n{observation['complaint_text']}"
    form = answer_form(observation, _TEXT_FORMS)
    return "\n\n".join([observation["task_description"], complaint, form])
