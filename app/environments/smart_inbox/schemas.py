"""The JSON Schemas of the smart inbox's action and observation."""

from app.environments.smart_inbox.graders import ACTION, CATEGORY, URGENCY
from triage_gym_sdk.briefing import BRIEFING_SCHEMA
from triage_gym_sdk.data import Dataset, Json
from triage_gym_sdk.schemas import BOOLEAN, INTEGER, STRING, choice, nullable, record


def action_schema(dataset: Dataset) -> Json:
    properties = {
        CATEGORY: choice(dataset.labels[CATEGORY], "What the email is about."),
        URGENCY: choice(dataset.labels[URGENCY], "How urgent it is. In medium and hard."),
        ACTION: choice(dataset.labels[ACTION], "What to do with it. In hard."),
    }
    return record("InboxAction", properties, required=False)


OBSERVATION = record(
    "InboxObservation",
    {
        "done": BOOLEAN,
        "email": nullable(record("InboxEmail", {"id": STRING, "subject": STRING, "body": STRING})),
        "left_in_inbox": INTEGER,
        **BRIEFING_SCHEMA,
    },
)
