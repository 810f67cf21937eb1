"""The JSON Schemas of email triage's action and observation."""

from app.environments.email_triage.graders import DEPARTMENT, RESPONSE, URGENCY
from triage_gym_sdk.briefing import BRIEFING_SCHEMA
from triage_gym_sdk.data import Dataset, Json
from triage_gym_sdk.schemas import BOOLEAN, NUMBER, STRING, choice, nullable, record, text


def action_schema(dataset: Dataset) -> Json:
    properties = {
        URGENCY: choice(dataset.labels[URGENCY], "How soon the email needs an answer."),
        DEPARTMENT: choice(dataset.labels[DEPARTMENT], "Who should handle it. Not task_classify."),
        RESPONSE: text("A reply to the customer. Only in task_respond."),
        "reasoning": text("Never scored."),
    }
    return record("EmailAction", properties, required=False)


OBSERVATION = record(
    "EmailObservation",
    {
        "email_id": STRING,
        "subject": STRING,
        "body": STRING,
        "sender": STRING,
        "timestamp": STRING,
        "task_id": STRING,
        "step_feedback": STRING,
        "reward": nullable(NUMBER),
        "done": BOOLEAN,
        "score": NUMBER,
        **BRIEFING_SCHEMA,
    },
)
