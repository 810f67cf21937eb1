"""What an agent sees of the smart inbox."""

from typing import Annotated, ClassVar

from msgspec import UNSET, Struct

from triage_gym_sdk import (
    Briefed,
    Json,
    Omissible,
    Presentation,
    State,
    answer_form,
    current,
    label,
)
from triage_server.environments.smart_inbox.graders import ACTION, CATEGORY, URGENCY
from triage_server.environments.smart_inbox.rules import RULES

PROMPT = (
    """\
{% if email is none %}No emails are left.{% else %}{{ task_description }}

Subject: {{ email["subject"] }}
{{ email["body"] }}

"""
    + answer_form()
    + "{% endif %}"
)


class InboxAction(Struct):
    category: Omissible[Annotated[str, label(CATEGORY, "What the email is about.")]] = UNSET
    urgency: Omissible[Annotated[str, label(URGENCY, "How urgent it is. In medium and hard.")]] = (
        UNSET
    )
    action: Omissible[Annotated[str, label(ACTION, "What to do with it. In hard.")]] = UNSET


class InboxEmail(Struct, frozen=True):
    id: str
    subject: str
    body: str


class InboxObservation(Briefed, frozen=True, kw_only=True):
    done: bool
    email: InboxEmail | None
    left_in_inbox: int


class InboxPresentation(Presentation[None, InboxObservation]):
    observation = InboxObservation
    action = InboxAction
    example_action: ClassVar[Json] = {CATEGORY: "billing", URGENCY: "high", ACTION: "refund"}
    prompt = PROMPT

    def observe(self, state: State[None]) -> InboxObservation:
        item = current(state)
        return InboxObservation(
            done=state.done,
            email=InboxEmail(item.id, item.title, item.body) if item else None,
            left_in_inbox=len(state.items) - state.step_count,
            **RULES.briefing(state),
        )
