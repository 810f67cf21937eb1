"""Grievance routing: citizens' complaints to a city, to route, prioritise and act on."""

from functools import partial
from typing import ClassVar

from msgspec.structs import asdict

from app.environments.common.case_generator import CaseGenerator
from app.environments.grievance_routing import graders, keyword_agent, prompt, schemas
from app.environments.grievance_routing.graders import ACTION, DEPARTMENT, HARD, PRIORITY, REASONING
from triage_gym_sdk.data import Dataset, Item, Json, Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Task
from triage_gym_sdk.episode import PUBLISHED, STRICT, Grade, Setup, State
from triage_gym_sdk.generation import GENERATED
from triage_gym_sdk.pools import draw
from triage_gym_sdk.queue import QueueEnvironment

COMPLAINTS_IN_EPISODE = 10
MIXED_COUNTS = {"easy": 3, "medium": 3, HARD: 4}
LABEL_FIELDS = (DEPARTMENT, PRIORITY, ACTION)


def _task(difficulty: str, hint: str, fields: tuple[str, ...]) -> Task:
    return Task(
        name=f"{difficulty}-routing",
        description=f"Route this complaint to a city department, and say what to do. {hint}",
        difficulty=difficulty,
        max_steps=COMPLAINTS_IN_EPISODE,
        fields=fields,
    )


MIXED = _task("mixed", "Complaints of every difficulty come up.", (*LABEL_FIELDS, REASONING))


class GrievanceRouting(QueueEnvironment):
    name = "grievance-routing"
    description = "Route citizens' complaints to a city's departments, with a priority and action."
    tasks = (
        _task("easy", "Each complaint has one clear signal.", LABEL_FIELDS),
        _task("medium", "Urgency follows from the facts, not the tone.", LABEL_FIELDS),
        _task(HARD, "Some complaints must be escalated.", (*LABEL_FIELDS, REASONING)),
    )
    default_task = MIXED
    reward_range = (-1.0, 1.0)
    action_fields = (*LABEL_FIELDS, REASONING)
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 1}
    generators: ClassVar = {GENERATED: partial(CaseGenerator, prefix="")}
    observation_schema = schemas.OBSERVATION
    example_action: ClassVar[Json] = {
        DEPARTMENT: "water",
        PRIORITY: "high",
        ACTION: "send_team",
        REASONING: "A whole street has no supply.",
    }

    def pick(self, setup: Setup) -> list[Slot]:
        """Each difficulty is a tier."""
        if setup.task != MIXED.name:
            return draw(setup, self.length(setup), self.task(setup.task).difficulty)
        slots = [slot for tier, count in MIXED_COUNTS.items() for slot in draw(setup, count, tier)]
        return Dice("mix", setup.seed).sample(slots, self.length(setup))

    def fields_for(self, item: Item, setup: Setup) -> tuple[str, ...]:
        """Any text at all earns the bonus for reasoning, so strict does not ask for it."""
        earns_bonus = item.tier == HARD and setup.profile == PUBLISHED
        return self.action_fields if earns_bonus else LABEL_FIELDS

    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        return graders.grade(action, item, setup.dataset)

    def observe(self, state: State) -> Json:
        complaint = self.current(state)
        return {
            "complaint_id": _number(complaint, state) if complaint else 0,
            "complaint_text": complaint.body if complaint else "",
            "difficulty": complaint.tier if complaint else "",
            "reward": state.grades[-1].reward if state.grades else 0.0,
            "done": state.done,
            "metadata": self.info(state),
            **self.briefing(state),
        }

    def action_schema(self, dataset: Dataset) -> Json:
        return schemas.action_schema(dataset)

    def prompt(self, observation: Json) -> str:
        return prompt.render(observation)

    def keyword_action(self, observation: Json) -> Json:
        return keyword_agent.act(observation)

    def info(self, state: State) -> Json:
        progress = {"total_reward": state.total_reward, "step": state.step_count}
        if not state.grades:
            return progress
        scored, grade = state.items[state.step_count - 1], state.grades[-1]
        upcoming = self.current(state)
        return {
            "scored_complaint": scored.body,
            "submitted_action": state.actions[-1],
            "expected": scored.labels if state.setup.truth_is_public else None,
            # Each part by its name, beside the breakdown that every environment gives.
            "reward_breakdown": grade.components | asdict(grade),
            "next_complaint": upcoming.body if upcoming else None,
            "scored_difficulty": scored.tier,
            **progress,
        }

    def state_fields(self, state: State) -> Json:
        return {
            "task_id": state.setup.task,
            "max_steps": len(state.items),
            "total_reward": state.total_reward,
        }


def _number(complaint: Item, state: State) -> int:
    """The original's ids are integers. Where a dataset's are not, the place in the queue serves."""
    return int(complaint.id) if complaint.id.isdecimal() else state.step_count + 1
