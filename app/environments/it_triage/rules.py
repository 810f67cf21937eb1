"""The tasks of IT triage, and how each is paid."""

from collections.abc import Sequence
from typing import ClassVar

from app.environments.it_triage.graders import GRADERS, HardGrader
from app.environments.it_triage.strict import grader as strict
from triage_gym_sdk import (
    PUBLISHED,
    STRICT,
    Invalid,
    Item,
    Json,
    Outcome,
    Rules,
    Setup,
    Slot,
    State,
    Task,
    TicketState,
    Verdicts,
    tidy,
)
from triage_gym_sdk.help_desk import RESOLUTION
from triage_gym_sdk.values import read_label, read_text

# The original's quick start implies that seed 42 gives the first ticket.
FIRST_TICKET_SEED = 42
ACTION_FIELDS = (*HardGrader.weights, "reasoning")


def _task(name: str, max_steps: int, description: str) -> Task:
    return Task(
        name=name,
        description=description,
        difficulty=name.lower(),
        max_steps=max_steps,
        fields=tuple(GRADERS[name].weights),
    )


TASKS = {
    task.name: task
    for task in (
        _task("EASY", 1, "Decide how urgent this support ticket is."),
        _task("MEDIUM", 1, "Classify this support ticket, so that it reaches the right people."),
        _task("HARD", 3, "Triage this support ticket in full, and say how to resolve it."),
    )
}


class TriageRules(Rules[None, None]):
    tasks = tuple(TASKS.values())
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 2}
    earlier_versions: ClassVar = {STRICT: (1,)}

    def pick(self, setup: Setup) -> list[Slot]:
        tiers = self._gradable_tiers(setup)
        position = (setup.seed - FIRST_TICKET_SEED) % sum(tiers.values())
        for tier, size in tiers.items():
            if position < size:
                return [Slot(setup.split, tier, position)]
            position -= size
        raise AssertionError("the position lies within the tiers")

    def episode_count(self, setup: Setup) -> int:
        return sum(self._gradable_tiers(setup).values())

    def _gradable_tiers(self, setup: Setup) -> dict[str, int]:
        """A ticket that lacks some of its dataset's fields has those it holds as its tier."""
        wanted = setup.dataset.fields.intersection(TASKS[setup.task].fields)
        tiers = {
            tier: size
            for tier, size in sorted(setup.dataset.sizes[setup.split].items())
            if wanted and (not tier or not wanted.isdisjoint(tier.split("+")))
        }
        if not tiers:
            raise _nothing_to_grade(setup, f"the {setup.split} split of {setup.dataset.name!r}")
        return tiers

    def begin(self, setup: Setup, items: Sequence[Item]) -> None:
        if not GRADERS[setup.task].weights_for(items[0]):
            raise _nothing_to_grade(setup, f"ticket {items[0].id!r}")

    def decide(self, state: State[None], action: Json, verdicts: Verdicts) -> Outcome[None]:
        setup, number = state.setup, state.step_count + 1
        item, grader = state.items[0], GRADERS[setup.task]
        if setup.profile == STRICT:
            grade = strict.grade(action, item, setup, grader.weights_for(item))
        else:
            grade = grader.grade(action, item, setup.dataset)
        done = number == max_steps(setup)
        score = (state.total_reward + grade.reward) / number
        ticket = TicketState(
            status="closed" if done else "in_progress",
            labels={
                field: label
                for field, labels in setup.dataset.labels.items()
                if field in grade.components and (label := read_label(action.get(field), labels))
            },
            response=read_text(action.get(RESOLUTION)),
            score=grade.reward,
        )
        return Outcome(grade=grade, score=tidy(score), done=done, tickets={0: ticket})


def max_steps(setup: Setup) -> int:
    """Under strict the first answer stands: a second would be a guess by elimination."""
    return 1 if setup.profile == STRICT else TASKS[setup.task].max_steps


def _nothing_to_grade(setup: Setup, what: str) -> Invalid:
    return Invalid(
        f"{setup.task} grades {', '.join(TASKS[setup.task].fields)}, and {what} has no such "
        f"labels. The dataset has: {', '.join(sorted(setup.dataset.fields))}.",
        field="task",
    )


RULES = TriageRules()
