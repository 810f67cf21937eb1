"""The tasks of IT triage, and how each is paid."""

from collections.abc import Sequence
from typing import ClassVar

from triage_gym_sdk import (
    JUDGED,
    PUBLISHED,
    STRICT,
    EndReason,
    Grade,
    Invalid,
    Item,
    Json,
    Outcome,
    Question,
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
from triage_server.environments.it_triage import strict
from triage_server.environments.it_triage.graders import GRADERS, HardGrader, Weights, rescaled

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
        prose=RESOLUTION if RESOLUTION in GRADERS[name].weights else None,
    )


TASKS = {
    task.name: task
    for task in (
        _task("EASY", 1, "Decide how urgent this support ticket is."),
        _task("MEDIUM", 1, "Classify this support ticket, so that it reaches the right people."),
        _task("HARD", 3, "Triage this support ticket in full, and say how to resolve it."),
    )
}


class TriageRules(Rules[Weights, None]):
    """An episode's world is the weights that its ticket is graded by."""

    tasks = tuple(TASKS.values())
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 3, JUDGED: 2}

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
        wanted = setup.dataset.fields.intersection(TASKS[setup.task].fields_under(setup.profile))
        tiers = {
            tier: size
            for tier, size in sorted(setup.dataset.sizes[setup.split].items())
            if wanted and (not tier or not wanted.isdisjoint(tier.split("+")))
        }
        if not tiers:
            raise _nothing_to_grade(setup, f"the {setup.split} split of {setup.dataset.name!r}")
        return tiers

    def begin(self, setup: Setup, items: Sequence[Item]) -> Weights:
        weights = GRADERS[setup.task].weights_for(items[0])
        if setup.profile == STRICT and RESOLUTION in weights:
            weights = rescaled({key: each for key, each in weights.items() if key != RESOLUTION})
        if not weights:
            raise _nothing_to_grade(setup, f"ticket {items[0].id!r}")
        return weights

    def questions(self, state: State[Weights], action: Json) -> Sequence[Question]:
        item, text = state.items[0], read_text(action.get(RESOLUTION))
        return (
            strict.RESOLUTIONS.questions(text, item) if text and RESOLUTION in state.world else ()
        )

    def decide(self, state: State[Weights], action: Json, verdicts: Verdicts) -> Outcome[None]:
        setup, number = state.setup, state.step_count + 1
        item, weights, given = state.items[0], state.world, {}
        for field, labels in setup.dataset.labels.items():
            if field in weights and (label := read_label(action.get(field), labels)):
                given[field] = label
        if setup.profile == PUBLISHED:
            grade = GRADERS[setup.task].grade(action, given, item, setup.dataset, weights)
        else:
            grade = strict.grade(action, item, setup, weights, verdicts)
        done = number == max_steps(setup)
        score = (state.total_reward + grade.reward) / number
        ticket = TicketState(
            status="closed" if done else "in_progress",
            labels=given,
            response=read_text(action.get(RESOLUTION)),
            score=grade.reward,
        )
        return Outcome(grade=grade, score=tidy(score), done=done, tickets={0: ticket})

    def end(self, state: State[Weights], reason: EndReason) -> Outcome[None]:
        """The score is the mean of all the answers, so one that was not given counts as 0."""
        score = tidy(state.total_reward / max_steps(state.setup))
        return Outcome(grade=Grade(reward=0.0), score=score, done=True)


def max_steps(setup: Setup) -> int:
    """Under strict the first answer stands: a second would be a guess by elimination."""
    return TASKS[setup.task].max_steps if setup.profile == PUBLISHED else 1


def _nothing_to_grade(setup: Setup, what: str) -> Invalid:
    task, held = TASKS[setup.task], setup.dataset.fields
    unpaid = RULES.unpaid_prose(task, setup.profile) if task.prose in held else None
    return Invalid(
        f"{task.name} grades {', '.join(task.fields_under(setup.profile))}, and {what} has no such "
        f"labels. The dataset has: {', '.join(sorted(held))}. {unpaid or ''}".rstrip(),
        field="task",
    )


RULES = TriageRules()
