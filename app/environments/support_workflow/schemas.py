"""The JSON Schemas of the support workflow's action, tools and observation."""

from app.environments.support_workflow.graders import (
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
from triage_gym_sdk.briefing import BRIEFING_SCHEMA
from triage_gym_sdk.data import Dataset, Json, LabelSet
from triage_gym_sdk.environment import Tool
from triage_gym_sdk.schemas import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    STRING,
    array,
    choice,
    nullable,
    record,
    text,
)

ACTIONS = {
    CATEGORIZE: "Set a ticket's category.",
    SET_PRIORITY: "Set a ticket's priority.",
    RESPOND: "Send the customer a reply.",
    ESCALATE: "Hand a ticket to a specialist. It must still be closed.",
    ADD_NOTE: "Add an internal note to a ticket.",
    CLOSE: "Close a ticket for good.",
    NOOP: "Do nothing.",
}
ACTION_TYPES = LabelSet(tuple(ACTIONS))
TEXT_PAYLOADS = {
    RESPOND: f"the reply, {SHORTEST_RESPONSE} characters or more",
    ADD_NOTE: f"the note, {SHORTEST_NOTE} characters or more",
}
_TICKET_ID = text("The id of the ticket to act on.")


def action_schema(dataset: Dataset) -> Json:
    payloads = {
        kind: "one of " + ", ".join(dataset.labels[field].values)
        for kind, field in LABEL_SET_BY.items()
    } | TEXT_PAYLOADS
    meaning = " ".join(f"For {kind}: {form}." for kind, form in payloads.items())
    properties = {
        "action_type": choice(ACTION_TYPES, "What to do."),
        "ticket_id": nullable(_TICKET_ID),
        "payload": nullable(text(meaning)),
    }
    return {**record("WorkflowAction", properties), "required": ["action_type"]}


def tools(dataset: Dataset) -> tuple[Tool, ...]:
    return tuple(
        Tool(
            name=kind,
            description=description,
            arguments=record(kind, _arguments(kind, dataset)),
            fixed={"action_type": kind},
        )
        for kind, description in ACTIONS.items()
    )


def _arguments(kind: str, dataset: Dataset) -> Json:
    arguments = {} if kind == NOOP else {"ticket_id": _TICKET_ID}
    if field := LABEL_SET_BY.get(kind):
        arguments["payload"] = choice(dataset.labels[field], f"the {field}")
    elif kind in TEXT_PAYLOADS:
        arguments["payload"] = text(TEXT_PAYLOADS[kind])
    return arguments


_TICKET = record(
    "WorkflowTicket",
    {
        "id": STRING,
        "subject": STRING,
        "body": STRING,
        "sender": STRING,
        "sentiment": {**STRING, "enum": ["positive", "neutral", "negative", "angry"]},
        "status": {**STRING, "enum": ["open", "in_progress", "escalated", "closed"]},
        CATEGORY: nullable(STRING),
        PRIORITY: nullable(STRING),
        "has_response": BOOLEAN,
        "escalated": BOOLEAN,
        "notes": array(STRING),
    },
)

OBSERVATION = record(
    "WorkflowObservation",
    {
        "tickets": array(_TICKET),
        "last_feedback": STRING,
        "current_score": NUMBER,
        "pending_count": INTEGER,
        "resolved_count": INTEGER,
        "escalated_count": INTEGER,
        "step_number": INTEGER,
        "max_steps": INTEGER,
        **BRIEFING_SCHEMA,
    },
)
