"""A support workflow observation as a model reads it."""

from app.environments.support_workflow.graders import CATEGORY, LABEL_SET_BY, PRIORITY
from app.environments.support_workflow.schemas import ACTIONS, TEXT_PAYLOADS
from triage_gym_sdk.data import Json


def render(observation: Json) -> str:
    progress = f"Steps used: {observation['step_number']} of {observation['max_steps']}."
    if observation["last_feedback"]:
        progress += f" Feedback on the last one: {observation['last_feedback']}"
    tickets = map(_ticket, observation["tickets"])
    form = _answer_form(observation["valid_labels"])
    return "\n\n".join([observation["task_description"], *tickets, progress, form])


def _ticket(ticket: Json) -> str:
    if ticket["status"] == "closed":
        return f"Ticket {ticket['id']} is closed."
    facts = {
        CATEGORY: ticket[CATEGORY] or "not set",
        PRIORITY: ticket[PRIORITY] or "not set",
        "replied": "yes" if ticket["has_response"] else "no",
        "escalated": "yes" if ticket["escalated"] else "no",
    }
    lines = [
        f"Ticket {ticket['id']} ({', '.join(f'{name}: {fact}' for name, fact in facts.items())})",
        f"From: {ticket['sender']} (sentiment: {ticket['sentiment']})",
        f"Subject: {ticket['subject']}",
        ticket["body"],
        *(f"Note: {note}" for note in ticket["notes"]),
    ]
    return "\n".join(lines)


def _answer_form(valid_labels: Json) -> str:
    payloads = {
        kind: "one of " + ", ".join(valid_labels[field]) for kind, field in LABEL_SET_BY.items()
    } | TEXT_PAYLOADS
    lines = [
        "Take one action. Answer with one JSON object, "
        '{"action_type": ..., "ticket_id": ..., "payload": ...}, where "action_type" is one of:'
    ]
    for kind, description in ACTIONS.items():
        lines.append(f"- {kind}: {description} Payload: {payloads.get(kind, 'null')}.")
    return "\n".join(lines)
