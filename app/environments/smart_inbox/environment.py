"""Smart inbox: a queue of generated support emails, to sort, rank and act on."""

from functools import partial
from typing import ClassVar

from app.environments.common.case_generator import CaseGenerator
from app.environments.smart_inbox import graders, keyword_agent, prompt, schemas
from app.environments.smart_inbox.generator import InboxGenerator
from app.environments.smart_inbox.graders import ACTION, CATEGORY, URGENCY
from triage_gym_sdk.data import BUILTIN, Dataset, Item, Json
from triage_gym_sdk.environment import Task
from triage_gym_sdk.episode import PUBLISHED, STRICT, Grade, Setup, State
from triage_gym_sdk.generation import GENERATED
from triage_gym_sdk.queue import QueueEnvironment

EMAILS_IN_EPISODE = 10


def _task(name: str, description: str, *fields: str) -> Task:
    return Task(
        name=name,
        description=description,
        difficulty=name,
        max_steps=EMAILS_IN_EPISODE,
        fields=fields,
    )


TASKS = (
    _task("easy", "Sort this support email into a category.", CATEGORY),
    _task("medium", "Sort this support email, and say how urgent it is.", CATEGORY, URGENCY),
    _task("hard", "Sort this support email, rank it and act on it.", CATEGORY, URGENCY, ACTION),
)


class SmartInbox(QueueEnvironment):
    name = "smart-inbox"
    description = "Clear a support inbox: each email's category, urgency and action."
    tasks = TASKS
    default_task = TASKS[-1]
    default_seed = 42
    reward_range = (-6.0, 7.0)
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 1}
    generators: ClassVar = {BUILTIN: InboxGenerator, GENERATED: partial(CaseGenerator, prefix="M")}
    action_fields = (CATEGORY, URGENCY, ACTION)
    observation_schema = schemas.OBSERVATION
    example_action: ClassVar[Json] = {CATEGORY: "billing", URGENCY: "high", ACTION: "refund"}

    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        return graders.grade(action, item, self.fields_for(item, setup), setup.dataset)

    def score_bounds(self, item: Item, setup: Setup) -> tuple[float, float]:
        return graders.least_and_most(item, self.fields_for(item, setup))

    def observe(self, state: State) -> Json:
        return self._inbox(state) | self.briefing(state)

    def _inbox(self, state: State) -> Json:
        """What the original calls `state`."""
        item = self.current(state)
        return {
            "done": state.done,
            "email": {"id": item.id, "subject": item.title, "body": item.body} if item else None,
            "left_in_inbox": len(state.items) - state.step_count,
        }

    def action_schema(self, dataset: Dataset) -> Json:
        return schemas.action_schema(dataset)

    def prompt(self, observation: Json) -> str:
        return prompt.render(observation)

    def keyword_action(self, observation: Json) -> Json:
        return keyword_agent.act(observation)

    def reply_fields(self, state: State, observation: Json) -> Json:
        return self.state_fields(state)

    def info(self, state: State) -> Json:
        info: Json = {"details": state.grades[-1].feedback} if state.grades else {}
        if state.done:
            info |= {"final_score": state.score, "total_reward": state.total_reward}
        return info

    def state_fields(self, state: State) -> Json:
        return {"state": self._inbox(state)}
