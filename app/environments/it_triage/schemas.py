"""The JSON Schemas of IT triage's action and observation."""

from triage_gym_sdk.data import Dataset, Json
from triage_gym_sdk.help_desk import CATEGORY, HOURS, MAX_HOURS, PRIORITY, RESOLUTION, SIMILAR, TEAM
from triage_gym_sdk.schemas import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    array,
    choice,
    nullable,
    record,
    text,
)

LABEL_LISTS = {PRIORITY: "valid_priorities", CATEGORY: "valid_categories", TEAM: "valid_teams"}

_LABEL_MEANINGS = {
    PRIORITY: "How urgent the ticket is.",
    CATEGORY: "What kind of problem it is.",
    TEAM: "Who should handle it.",
}


def action_schema(dataset: Dataset) -> Json:
    labels = {
        field: choice(dataset.labels[field], meaning)
        for field, meaning in _LABEL_MEANINGS.items()
        if field in dataset.labels
    }
    others = {
        RESOLUTION: text("The steps that resolve the ticket."),
        SIMILAR: {**array(STRING), "description": "The listed similar tickets that are related."},
        HOURS: {**INTEGER, "minimum": 1, "maximum": MAX_HOURS, "description": "Hours to resolve."},
        "reasoning": text("Never scored."),
    }
    return record("TriageAction", labels | others, required=False)


_SIMILAR_TICKET = record(
    "SimilarTicket",
    {
        "ticket_id": STRING,
        "title": STRING,
        "resolution_summary": STRING,
        "resolved_in_hours": nullable(NUMBER),
    },
)

OBSERVATION = record(
    "TriageObservation",
    {
        "ticket_id": STRING,
        "ticket_title": STRING,
        "ticket_description": STRING,
        "user_name": STRING,
        "user_department": STRING,
        "submitted_at": STRING,
        "task_type": STRING,
        "task_description": STRING,
        "step_count": INTEGER,
        "max_steps": INTEGER,
        "done": BOOLEAN,
        "previous_actions": array(OBJECT),
        "cumulative_reward": NUMBER,
        "action_schema": record(
            "ActionGuide",
            dict.fromkeys(
                ("required_fields", "optional_fields", *LABEL_LISTS.values()), array(STRING)
            ),
        ),
        "similar_tickets": array(_SIMILAR_TICKET),
        "feedback": STRING,
    },
)
