"""The tasks of grievance routing, and how each is paid."""

from triage_gym_sdk import PUBLISHED, Dice, Grade, Item, Json, Setup, Slot, Task
from triage_gym_sdk.pools import draw
from triage_server.environments.common.published_queue import PublishedQueue
from triage_server.environments.grievance_routing import graders
from triage_server.environments.grievance_routing.graders import (
    ACTION,
    DEPARTMENT,
    HARD,
    PRIORITY,
    REASONING,
)

COMPLAINTS_IN_EPISODE = 10
MIXED_COUNTS = {"easy": 3, "medium": 3, HARD: 4}
LABEL_FIELDS = (DEPARTMENT, PRIORITY, ACTION)
ACTION_FIELDS = (*LABEL_FIELDS, REASONING)


def _task(difficulty: str, hint: str, fields: tuple[str, ...]) -> Task:
    return Task(
        name=f"{difficulty}-routing",
        description=f"Route this complaint to a city department, and say what to do. {hint}",
        difficulty=difficulty,
        max_steps=COMPLAINTS_IN_EPISODE,
        fields=fields,
    )


MIXED = _task("mixed", "Complaints of every difficulty come up.", ACTION_FIELDS)


class GrievanceRules(PublishedQueue):
    tasks = (
        _task("easy", "Each complaint has one clear signal.", LABEL_FIELDS),
        _task("medium", "Urgency follows from the facts, not the tone.", LABEL_FIELDS),
        _task(HARD, "Some complaints must be escalated.", ACTION_FIELDS),
    )
    default_task = MIXED
    reward_range = (-1.0, 1.0)

    def pick(self, setup: Setup) -> list[Slot]:
        """Each difficulty is a tier."""
        if setup.task != MIXED.name:
            return draw(setup, self.length(setup), self.task(setup.task).difficulty)
        slots = [slot for tier, count in MIXED_COUNTS.items() for slot in draw(setup, count, tier)]
        return Dice("mix", setup.seed).sample(slots, self.length(setup))

    def fields_for(self, item: Item, setup: Setup) -> tuple[str, ...]:
        """Any text at all earns the bonus for reasoning, so strict does not ask for it."""
        earns_bonus = item.tier == HARD and setup.profile == PUBLISHED
        return ACTION_FIELDS if earns_bonus else LABEL_FIELDS

    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        return graders.grade(action, item, setup.dataset)


RULES = GrievanceRules()
