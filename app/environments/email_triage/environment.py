"""Email triage: a shuffled inbox of customer emails, to classify, route and answer."""

from functools import partial
from typing import ClassVar

from app.environments.common.case_generator import CaseGenerator
from app.environments.email_triage import graders, keyword_agent, prompt, schemas, strict
from app.environments.email_triage.graders import DEPARTMENT, RESPONSE, URGENCY
from triage_gym_sdk.data import Dataset, Item, Json
from triage_gym_sdk.environment import Task
from triage_gym_sdk.episode import PUBLISHED, STRICT, Grade, Setup, State
from triage_gym_sdk.generation import GENERATED
from triage_gym_sdk.queue import QueueEnvironment
from triage_gym_sdk.strict import Marks

EMAILS_IN_EPISODE = 20
_NO_EMAIL = Item(id="", body="")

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
    ),
)


class EmailTriage(QueueEnvironment):
    name = "email-triage"
    description = "Triage a shop's customer emails: urgency, department and a reply."
    tasks = TASKS
    default_task = TASKS[0]
    action_fields = (URGENCY, DEPARTMENT, RESPONSE, "reasoning")
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 1}
    generators: ClassVar = {GENERATED: partial(CaseGenerator, prefix="E")}
    observation_schema = schemas.OBSERVATION
    example_action: ClassVar[Json] = {URGENCY: "normal"}

    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        return graders.grade(action, item, setup)

    def mark(self, action: Json, item: Item, setup: Setup) -> Marks:
        return strict.mark(action, item, setup)

    def observe(self, state: State) -> Json:
        email = self.current(state) or _NO_EMAIL
        return {
            "email_id": email.id,
            "subject": email.title,
            "body": email.body,
            "sender": email.context.get("sender", ""),
            "timestamp": email.context.get("timestamp", ""),
            "task_id": state.setup.task,
            "step_feedback": state.grades[-1].feedback if state.grades else "",
            "reward": state.grades[-1].reward if state.grades else 0.0,
            "done": state.done,
            "score": state.score,
            **self.briefing(state),
        }

    def action_schema(self, dataset: Dataset) -> Json:
        return schemas.action_schema(dataset)

    def prompt(self, observation: Json) -> str:
        return prompt.render(observation)

    def keyword_action(self, observation: Json) -> Json:
        return keyword_agent.act(observation)

    def oracle_action(self, state: State) -> Json:
        action, email = super().oracle_action(state), state.items[state.step_count]
        if RESPONSE in self.fields_for(email, state.setup):
            action[RESPONSE] = f"Hello,\n\n{email.answer[RESPONSE]}\n\nKind regards,\nSupport"
        return action

    def reply_fields(self, state: State, observation: Json) -> Json:
        return {} if state.actions else observation

    def info(self, state: State) -> Json:
        if not state.grades:
            return {}
        grade = state.grades[-1]
        parts = (URGENCY, DEPARTMENT, RESPONSE)
        scores = {f"{part}_score": grade.components.get(part, 0.0) for part in parts}
        return {"total": grade.reward, **scores, "details": grade.feedback}

    def state_fields(self, state: State) -> Json:
        return {
            "task_id": state.setup.task,
            "email_id": (self.current(state) or _NO_EMAIL).id,
            "max_steps": len(state.items),
        }
