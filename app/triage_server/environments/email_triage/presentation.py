"""What an agent sees of email triage."""

from typing import Annotated, ClassVar

from msgspec import UNSET, Struct

from triage_gym_sdk import (
    Briefed,
    Item,
    Json,
    Omissible,
    Presentation,
    State,
    about,
    answer_form,
    current,
    label,
)
from triage_server.environments.email_triage.graders import DEPARTMENT, URGENCY
from triage_server.environments.email_triage.rules import RULES

NO_EMAIL = Item(id="", body="")

PROMPT = (
    """\
{% if done %}No emails are left.{% else %}{{ task_description }}

From: {{ sender }}
Date: {{ timestamp }}
Subject: {{ subject }}
{{ body }}

"""
    + answer_form(response="your whole reply to the customer, signed and ready to send")
    + "{% endif %}"
)


class EmailAction(Struct):
    urgency: Omissible[Annotated[str, label(URGENCY, "How soon the email needs an answer.")]] = (
        UNSET
    )
    department: Omissible[
        Annotated[str, label(DEPARTMENT, "Who should handle it. Not task_classify.")]
    ] = UNSET
    response: Omissible[Annotated[str, about("A reply to the customer. Only in task_respond.")]] = (
        UNSET
    )
    reasoning: Omissible[Annotated[str, about("Never scored.")]] = UNSET


class EmailObservation(Briefed, frozen=True, kw_only=True):
    email_id: str
    subject: str
    body: str
    sender: str
    timestamp: str
    task_id: str
    step_feedback: str
    reward: float | None
    done: bool
    score: float


class EmailPresentation(Presentation[None, EmailObservation]):
    observation = EmailObservation
    action = EmailAction
    example_action: ClassVar[Json] = {URGENCY: "normal"}
    prompt = PROMPT

    def observe(self, state: State[None]) -> EmailObservation:
        email = current(state) or NO_EMAIL
        return EmailObservation(
            email_id=email.id,
            subject=email.title,
            body=email.body,
            sender=email.context.get("sender", ""),
            timestamp=email.context.get("timestamp", ""),
            task_id=state.setup.task,
            step_feedback=state.feedback,
            reward=state.reward,
            done=state.done,
            score=state.score,
            **RULES.briefing(state),
        )
