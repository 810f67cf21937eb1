"""A grievance routing observation as a model reads it."""

from app.environments.grievance_routing.graders import REASONING
from triage_gym_sdk.briefing import answer_form
from triage_gym_sdk.data import Json

_TEXT_FORMS = {REASONING: "one sentence that says why"}


def render(observation: Json) -> str:
    if observation["done"]:
        return "No complaints are left."
    complaint = f"Complaint:\n{observation['complaint_text']}"
    form = answer_form(observation, _TEXT_FORMS)
    return "\n\n".join([observation["task_description"], complaint, form])
