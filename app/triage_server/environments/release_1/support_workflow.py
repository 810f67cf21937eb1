"""The support workflow, as release 1.0 showed it."""

from collections.abc import Sequence

from msgspec.structs import replace

from triage_gym_sdk import Grade, Item, Json, Outcome, Progress, TicketState, tidy
from triage_gym_sdk.compatibility import FirstRelease
from triage_gym_sdk.values import read_label, read_text
from triage_server.environments.release_1.briefing import briefing

_PROMPT = """\
{{ task_description }}
{% for ticket in tickets %}
{% if ticket["status"] == "closed" %}Ticket {{ ticket["id"] }} is closed.
{% else %}Ticket {{ ticket["id"] }} (category: {{ ticket["category"] or "not set" }}, \
priority: {{ ticket["priority"] or "not set" }}, \
replied: {{ "yes" if ticket["has_response"] else "no" }}, \
escalated: {{ "yes" if ticket["escalated"] else "no" }})
From: {{ ticket["sender"] }} (sentiment: {{ ticket["sentiment"] }})
Subject: {{ ticket["subject"] }}
{{ ticket["body"] }}
{% for note in ticket["notes"] %}Note: {{ note }}
{% endfor %}{% endif %}{% endfor %}
Steps used: {{ step_number }} of {{ max_steps }}.\
{% if last_feedback %} Feedback on the last one: {{ last_feedback }}{% endif %}

Take one action. Answer with one JSON object, \
{"action_type": ..., "ticket_id": ..., "payload": ...}, where "action_type" is one of:
- categorize: Set a ticket's category. Payload: one of {{ valid_labels["category"]|join(", ") }}.
- set_priority: Set a ticket's priority. Payload: one of {{ valid_labels["priority"]|join(", ") }}.
- respond: Send the customer a reply. Payload: the reply, 10 characters or more.
- escalate: Hand a ticket to a specialist. It must still be closed. Payload: null.
- add_note: Add an internal note to a ticket. Payload: the note, 5 characters or more.
- close: Close a ticket for good. Payload: null.
- noop: Do nothing. Payload: null."""

_LABEL_SET_BY = {"categorize": "category", "set_priority": "priority"}
_COUNTS = {"task_easy": 2, "task_medium": 3, "task_hard": 4}


def _handled(ticket: TicketState, action: Json, progress: Progress) -> TicketState:
    kind, payload = str(action["action_type"]).strip().casefold(), action.get("payload")
    text = read_text(payload) or ""
    started = replace(ticket, status="in_progress") if ticket.status == "open" else ticket
    if field := _LABEL_SET_BY.get(kind):
        given = read_label(payload, progress.setup.dataset.labels[field])
        return replace(started, labels={**ticket.labels, field: given}) if given else ticket
    if kind == "respond":
        return replace(started, response=text) if len(text) >= 10 else ticket
    if kind == "add_note":
        return replace(started, notes=(*ticket.notes, text)) if len(text) >= 5 else ticket
    if kind == "escalate":
        return replace(ticket, status="escalated", escalated=True)
    return replace(ticket, status="closed")


def _running_score(ticket: TicketState, item: Item, progress: Progress) -> float:
    """Under `published`, the agent was shown this after each step, and only the last was kept."""
    priority, levels = 0.0, progress.setup.dataset.labels["priority"]
    if "priority" in ticket.labels:
        priority = max(
            0, 1 - levels.distance(ticket.labels["priority"], item.labels["priority"]) / 2
        )
    response = float(ticket.response is None)
    if item.answer["respond"]:
        text, keywords = (ticket.response or "").casefold(), item.answer["keywords"]
        response = sum(word.casefold() in text for word in keywords) / (len(keywords) or 1)
    return tidy(
        0.25 * (ticket.labels.get("category") == item.labels["category"])
        + 0.20 * priority
        + 0.25 * response
        + 0.20 * (ticket.escalated == item.answer["escalate"])
        + 0.10 * (ticket.status == "closed")
    )


class SupportWorkflowAsReleased(FirstRelease):
    system_prompt = (
        "Work a desk of customer tickets: categorise, prioritise, reply, escalate, close. "
        "Answer in JSON."
    )
    prompt = _PROMPT

    def outcome(
        self, before: Progress, action: Json, grade: Grade, final: Sequence[float | None]
    ) -> Outcome[None]:
        tickets, score = {}, before.score + grade.reward
        for at, (item, ticket) in enumerate(zip(before.items, before.tickets, strict=True)):
            if item.id == grade.ticket_id and ticket.status != "closed":
                ticket = _handled(ticket, action, before)
            if before.setup.profile == "published":
                ticket = replace(ticket, score=_running_score(ticket, item, before))
            elif ticket.status == "closed":
                ticket = replace(ticket, score=final[at])
            tickets[at] = ticket
        if before.setup.profile == "published":
            score = sum([ticket.score or 0.0 for ticket in tickets.values()]) / len(tickets)
        done = all(each.status == "closed" for each in tickets.values()) or before.step_count == 19
        return Outcome(grade=grade, score=tidy(score), done=done, tickets=tickets)

    def observe(self, progress: Progress) -> Json:
        setup, tickets = progress.setup, progress.tickets
        description = (
            f"Work through {_COUNTS[setup.task]} customer tickets. Give each a category and a "
            "priority, reply and escalate where that is called for, then close it."
        ) + " A ticket earns nothing until it is closed." * (setup.profile == "strict")
        closed = sum(ticket.status == "closed" for ticket in tickets)
        return {
            "tickets": [
                {"id": item.id, "subject": item.title, "body": item.body}
                | {"sender": item.context.get("sender", "")}
                | {"sentiment": item.context.get("sentiment", "neutral"), "status": ticket.status}
                | {field: ticket.labels.get(field) for field in _LABEL_SET_BY.values()}
                | {"has_response": ticket.response is not None, "escalated": ticket.escalated}
                | {"notes": list(ticket.notes)}
                for item, ticket in zip(progress.items, tickets, strict=True)
            ],
            "last_feedback": progress.feedback,
            "current_score": progress.score,
            "pending_count": len(tickets) - closed,
            "resolved_count": closed,
            "escalated_count": sum(ticket.escalated for ticket in tickets),
            "step_number": progress.step_count,
            "max_steps": 20,
            **briefing(description, ("action_type", "ticket_id", "payload"), setup.dataset),
        }
