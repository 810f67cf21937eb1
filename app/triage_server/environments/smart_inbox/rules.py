"""The tasks of the smart inbox, and how each is paid."""

from triage_gym_sdk import Grade, Item, Json, Setup, Task
from triage_server.environments.common.published_queue import PublishedQueue
from triage_server.environments.smart_inbox import graders
from triage_server.environments.smart_inbox.graders import ACTION, CATEGORY, URGENCY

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


class InboxRules(PublishedQueue):
    tasks = TASKS
    default_task = TASKS[-1]
    default_seed = 42
    reward_range = (-6.0, 7.0)

    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        return graders.grade(action, item, self.fields_for(item, setup), setup.dataset)

    def score_bounds(self, item: Item, setup: Setup) -> tuple[float, float]:
        return graders.least_and_most(item, self.fields_for(item, setup))


RULES = InboxRules()
