"""The tasks of email triage, and how each is paid."""

from collections.abc import Sequence
from typing import ClassVar

from triage_gym_sdk import (
    JUDGED,
    PUBLISHED,
    STRICT,
    Grade,
    Item,
    Json,
    Marks,
    Question,
    Setup,
    State,
    Task,
    Verdicts,
)
from triage_server.environments.common.published_queue import PublishedQueue
from triage_server.environments.email_triage import graders, judged
from triage_server.environments.email_triage.graders import DEPARTMENT, RESPONSE, URGENCY

EMAILS_IN_EPISODE = 20

TASKS = (
    Task(
        name="task_classify",
        description="Decide how urgent this customer email is.",
        difficulty="easy",
        max_steps=EMAILS_IN_EPISODE,
        fields=(URGENCY,),
    ),
    Task(
        name="task_route",
        description="Decide how urgent this customer email is, and who should handle it.",
        difficulty="medium",
        max_steps=EMAILS_IN_EPISODE,
        fields=(URGENCY, DEPARTMENT),
    ),
    Task(
        name="task_respond",
        description="Classify and route this customer email, and write the reply.",
        difficulty="hard",
        max_steps=EMAILS_IN_EPISODE,
        fields=(URGENCY, DEPARTMENT, RESPONSE),
        prose=RESPONSE,
    ),
)


class EmailRules(PublishedQueue):
    tasks = TASKS
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 3, JUDGED: 2}

    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        return graders.grade(action, item, setup)

    def questions(self, state: State[None], action: Json) -> Sequence[Question]:
        item = state.items[state.step_count]
        is_asked = RESPONSE in self.fields_for(item, state.setup)
        return judged.questions(action, item) if is_asked else ()

    def mark(self, action: Json, item: Item, setup: Setup, verdicts: Verdicts) -> Marks:
        if RESPONSE in self.fields_for(item, setup):
            return judged.mark(action, item, setup, verdicts)
        return super().mark(action, item, setup, verdicts)


RULES = EmailRules()
