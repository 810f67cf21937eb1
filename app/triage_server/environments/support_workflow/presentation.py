"""What an agent sees of the support workflow."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, cast

from msgspec import UNSET, Meta, Struct

from triage_gym_sdk import (
    PUBLISHED,
    Briefed,
    Dataset,
    Item,
    Json,
    Omissible,
    Presentation,
    State,
    TicketState,
    Tool,
    about,
    label,
    tools_from,
)
from triage_gym_sdk.briefing import briefing
from triage_server.environments.support_workflow.graders import (
    ADD_NOTE,
    CATEGORIZE,
    CATEGORY,
    CLOSE,
    ESCALATE,
    LABEL_SET_BY,
    NOOP,
    PRIORITY,
    RESPOND,
    SET_PRIORITY,
    SHORTEST_NOTE,
    SHORTEST_RESPONSE,
)
from triage_server.environments.support_workflow.rules import (
    ACTION_FIELDS,
    ACTION_TYPES,
    MAX_STEPS,
    TASKS,
)

LONGEST_NOTE_SHOWN = 2_000

REPLY = f"the reply, {SHORTEST_RESPONSE} characters or more"
NOTE = f"the note, {SHORTEST_NOTE} characters or more"

PROMPT = """\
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

TicketId = Annotated[str, about("The id of the ticket to act on.")]


class WorkflowAction(Struct):
    action_type: Annotated[
        str, Meta(description="What to do.", extra_json_schema={"enum": list(ACTION_TYPES.values)})
    ]
    ticket_id: Omissible[TicketId | None] = UNSET
    payload: Omissible[str | None] = UNSET


class Categorize(Struct):
    """Set a ticket's category."""

    ticket_id: TicketId
    payload: Annotated[str, label(CATEGORY, "the category")]


class SetPriority(Struct):
    """Set a ticket's priority."""

    ticket_id: TicketId
    payload: Annotated[str, label(PRIORITY, "the priority")]


class Respond(Struct):
    """Send the customer a reply."""

    ticket_id: TicketId
    payload: Annotated[str, about(REPLY)]


class Escalate(Struct):
    """Hand a ticket to a specialist. It must still be closed."""

    ticket_id: TicketId


class AddNote(Struct):
    """Add an internal note to a ticket."""

    ticket_id: TicketId
    payload: Annotated[str, about(NOTE)]


class Close(Struct):
    """Close a ticket for good."""

    ticket_id: TicketId


class Noop(Struct):
    """Do nothing."""


TOOLS: dict[str, type[Struct]] = {
    CATEGORIZE: Categorize,
    SET_PRIORITY: SetPriority,
    RESPOND: Respond,
    ESCALATE: Escalate,
    ADD_NOTE: AddNote,
    CLOSE: Close,
    NOOP: Noop,
}


class WorkflowTicket(Struct, frozen=True, kw_only=True):
    id: str
    subject: str
    body: str
    sender: str
    sentiment: Literal["positive", "neutral", "negative", "angry"]
    status: Literal["open", "in_progress", "escalated", "closed"]
    category: str | None
    priority: str | None
    has_response: bool
    escalated: bool
    notes: Sequence[str]


class WorkflowObservation(Briefed, frozen=True, kw_only=True):
    tickets: list[WorkflowTicket]
    last_feedback: str
    current_score: float
    pending_count: int
    resolved_count: int
    escalated_count: int
    step_number: int
    max_steps: int


def shown(item: Item, ticket: TicketState) -> WorkflowTicket:
    return WorkflowTicket(
        id=item.id,
        subject=item.title,
        body=item.body,
        sender=item.context.get("sender", ""),
        sentiment=item.context.get("sentiment", "neutral"),
        status=cast(Any, ticket.status),
        category=ticket.labels.get(CATEGORY),
        priority=ticket.labels.get(PRIORITY),
        has_response=ticket.response is not None,
        escalated=ticket.escalated,
        notes=[_shortened(note) for note in ticket.notes],
    )


def _shortened(note: str) -> str:
    """Every later reply repeats it. The whole note is stored."""
    left_out = len(note) - LONGEST_NOTE_SHOWN
    return f"{note[:LONGEST_NOTE_SHOWN]} [{left_out:,} more characters]" if left_out > 0 else note


class WorkflowPresentation(Presentation[None, WorkflowObservation]):
    observation = WorkflowObservation
    action = WorkflowAction
    example_action: ClassVar[Json] = {
        "action_type": "categorize",
        "ticket_id": "T1",
        "payload": "technical",
    }
    prompt = PROMPT

    def observe(self, state: State[None]) -> WorkflowObservation:
        description = TASKS[state.setup.task].description
        if state.setup.profile != PUBLISHED:
            description += " A ticket earns nothing until it is closed."
        closed = sum([ticket.status == "closed" for ticket in state.tickets])
        return WorkflowObservation(
            tickets=list(map(shown, state.items, state.tickets)),
            last_feedback=state.feedback,
            current_score=state.score,
            pending_count=len(state.tickets) - closed,
            resolved_count=closed,
            escalated_count=sum([ticket.escalated for ticket in state.tickets]),
            step_number=state.step_count,
            max_steps=MAX_STEPS,
            **briefing(description, ACTION_FIELDS, state.setup.dataset),
        )

    def action_schema(self, dataset: Dataset) -> Json:
        payloads = {
            kind: "one of " + ", ".join(dataset.labels[field].values)
            for kind, field in LABEL_SET_BY.items()
        } | {RESPOND: REPLY, ADD_NOTE: NOTE}
        schema = super().action_schema(dataset)
        meanings = (f"For {kind}: {form}." for kind, form in payloads.items())
        schema["properties"]["payload"]["description"] = " ".join(meanings)
        return schema

    def tools(self, dataset: Dataset) -> tuple[Tool, ...]:
        return tools_from(TOOLS, dataset)

    def action_for(self, tool: str, arguments: Json) -> Json:
        return arguments | {"action_type": tool}
