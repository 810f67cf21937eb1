"""An IT triage observation as a model reads it."""

import json

from app.environments.it_triage.schemas import LABEL_LISTS
from triage_gym_sdk.data import Json
from triage_gym_sdk.help_desk import HOURS, MAX_HOURS, RESOLUTION, SIMILAR

_FIELD_FORMS = {
    RESOLUTION: "the steps that resolve the ticket, as one string",
    SIMILAR: "a list of the ids of the past tickets that are really related",
    HOURS: f"a whole number from 1 to {MAX_HOURS}",
}


def render(observation: Json) -> str:
    parts = [observation["task_description"], _ticket(observation)]
    if observation["similar_tickets"]:
        parts.append("\n".join(["Past tickets:", *map(_past, observation["similar_tickets"])]))
    if observation["previous_actions"]:
        last = json.dumps(observation["previous_actions"][-1], ensure_ascii=False)
        parts.append(f"Your last answer: {last}\nFeedback: {observation['feedback']}")
    parts.append(_answer_form(observation["action_schema"]))
    return "\n\n".join(parts)


def _ticket(observation: Json) -> str:
    sender = ", ".join(filter(None, (observation["user_name"], observation["user_department"])))
    headers = {
        "Ticket": observation["ticket_id"],
        "From": sender,
        "Submitted": observation["submitted_at"],
        "Title": observation["ticket_title"],
    }
    lines = [f"{name}: {value}" for name, value in headers.items() if value]
    return "\n".join([*lines, observation["ticket_description"]])


def _past(ticket: Json) -> str:
    hours = ticket["resolved_in_hours"]
    took = "" if hours is None else f" ({hours} h)"
    return f"- {ticket['ticket_id']}: {ticket['title']}. Fix: {ticket['resolution_summary']}{took}"


def _answer_form(guide: Json) -> str:
    lines = ["Answer with one JSON object with these keys:"]
    for field in guide["required_fields"]:
        form = _FIELD_FORMS.get(field) or "one of " + ", ".join(guide[LABEL_LISTS[field]])
        lines.append(f'"{field}": {form}')
    return "\n".join(lines)
