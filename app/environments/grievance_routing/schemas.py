"""The JSON Schemas of grievance routing's action and observation."""

from app.environments.grievance_routing.graders import ACTION, DEPARTMENT, PRIORITY, REASONING
from triage_gym_sdk.briefing import BRIEFING_SCHEMA
from triage_gym_sdk.data import Dataset, Json
from triage_gym_sdk.schemas import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    choice,
    nullable,
    record,
    text,
)


def action_schema(dataset: Dataset) -> Json:
    properties = {
        DEPARTMENT: choice(dataset.labels[DEPARTMENT], "Who should handle the complaint."),
        PRIORITY: choice(dataset.labels[PRIORITY], "How urgent it is."),
        ACTION: choice(dataset.labels[ACTION], "What to do about it."),
        REASONING: text("Why. It earns a bonus on a hard complaint."),
    }
    return record("GrievanceAction", properties, required=False)


OBSERVATION = record(
    "GrievanceObservation",
    {
        "complaint_id": INTEGER,
        "complaint_text": STRING,
        "difficulty": STRING,
        "reward": nullable(NUMBER),
        "done": BOOLEAN,
        "metadata": OBJECT,
        **BRIEFING_SCHEMA,
    },
)
