"""IT triage: one ticket an episode, to prioritise, route and resolve."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace

from app.environments.it_triage import keyword_agent, prompt, schemas
from app.environments.it_triage.generated.generator import ItTickets
from app.environments.it_triage.graders import EXPECTED_HOURS, GRADERS, HardGrader
from app.environments.it_triage.strict import grader as strict
from triage_gym_sdk.data import Dataset, Item, Json, Slot
from triage_gym_sdk.environment import Environment, Task
from triage_gym_sdk.episode import PUBLISHED, STRICT, Grade, Setup, State, TicketState
from triage_gym_sdk.errors import Invalid
from triage_gym_sdk.generation import GENERATED
from triage_gym_sdk.help_desk import CATEGORY, HOURS, MAX_HOURS, PRIORITY, RESOLUTION, SIMILAR, TEAM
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


class ItTriage(Environment):
    name = "it-triage"
    description = "Triage IT help desk tickets: priority, category, team and resolution."
    tasks = tuple(TASKS.values())
    default_task = TASKS["EASY"]
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 1}
    generators: ClassVar = {GENERATED: ItTickets}
    observation_schema = schemas.OBSERVATION
    example_action: ClassVar[Json] = {
        PRIORITY: "HIGH",
        CATEGORY: "HARDWARE",
        TEAM: "HELPDESK",
        RESOLUTION: "Lend a spare laptop now, then check the display cable.",
        SIMILAR: ["TKT-002"],
        HOURS: 4,
    }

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

    def start(self, setup: Setup, items: Sequence[Item]) -> State:
        if not GRADERS[setup.task].weights_for(items[0]):
            raise _nothing_to_grade(setup, f"ticket {items[0].id!r}")
        return super().start(setup, items)

    def step(self, state: State, action: Json) -> tuple[State, Grade]:
        setup, number = state.setup, state.step_count + 1
        item, grader = state.items[0], GRADERS[setup.task]
        if setup.profile == STRICT:
            grade = strict.grade(action, item, setup.dataset, grader.weights_for(item))
        else:
            grade = grader.grade(action, item, setup.dataset)
        done = number == _max_steps(setup)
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
        given = {field: action[field] for field in ACTION_FIELDS if field in action}
        return state.after(given, grade, score=score, done=done, changed={0: ticket}), grade

    def observe(self, state: State) -> Json:
        item, task, dataset = state.items[0], TASKS[state.setup.task], state.setup.dataset
        required = GRADERS[task.name].weights_for(item)
        guide: Json = {
            "required_fields": list(required),
            "optional_fields": [field for field in ACTION_FIELDS if field not in required],
        }
        for field, key in schemas.LABEL_LISTS.items():
            guide[key] = dataset.labels[field].values if field in dataset.labels else ()
        shown = item.context
        return {
            "ticket_id": item.id,
            "ticket_title": item.title,
            "ticket_description": item.body,
            "user_name": shown.get("user_name", ""),
            "user_department": shown.get("user_department", ""),
            "submitted_at": shown.get("submitted_at", ""),
            "task_type": task.name,
            "task_description": f"{task.description}\n\n{dataset.policy}".rstrip(),
            "step_count": state.step_count,
            "max_steps": _max_steps(state.setup),
            "done": state.done,
            "previous_actions": state.actions,
            "cumulative_reward": state.total_reward,
            "action_schema": guide,
            "similar_tickets": shown.get("similar_tickets", ()) if SIMILAR in task.fields else (),
            "feedback": state.grades[-1].feedback if state.grades else "",
        }

    def action_schema(self, dataset: Dataset) -> Json:
        return schemas.action_schema(dataset)

    def prompt(self, observation: Json) -> str:
        return prompt.render(observation)

    def keyword_action(self, observation: Json) -> Json:
        return keyword_agent.act(observation)

    def oracle_action(self, state: State) -> Json:
        item = state.items[0]
        answers = {
            **item.labels,
            RESOLUTION: item.answer.get("resolution"),
            SIMILAR: item.answer.get("similar_ticket_ids"),
            HOURS: min(max(round(item.answer.get("hours", 1)), 1), MAX_HOURS),
        }
        return {field: answers[field] for field in GRADERS[state.setup.task].weights_for(item)}

    def reply_fields(self, state: State, observation: Json) -> Json:
        return {} if state.actions else observation

    def state_fields(self, state: State) -> Json:
        return {
            "ticket_id": state.items[0].id,
            "task_type": state.setup.task,
            "max_steps": _max_steps(state.setup),
            "cumulative_reward": state.total_reward,
            "previous_actions": state.actions,
        }

    def link(self, items: Sequence[Item]) -> Sequence[Item]:
        summaries = {
            item.id: {
                "ticket_id": item.id,
                "title": item.title,
                "resolution_summary": item.answer["summary"],
                "resolved_in_hours": item.answer["hours"],
            }
            for item in items
        }
        return [
            replace(
                item,
                context=item.context
                | {"similar_tickets": [summaries[id_] for id_ in item.context["similar_tickets"]]},
                answer=item.answer | {"hours_range": list(EXPECTED_HOURS[item.labels[PRIORITY]])},
            )
            for item in items
        ]


def _max_steps(setup: Setup) -> int:
    """Under strict the first answer stands: a second would be a guess by elimination."""
    return 1 if setup.profile == STRICT else TASKS[setup.task].max_steps


def _nothing_to_grade(setup: Setup, what: str) -> Invalid:
    return Invalid(
        f"{setup.task} grades {', '.join(TASKS[setup.task].fields)}, and {what} has no such "
        f"labels. The dataset has: {', '.join(sorted(setup.dataset.fields))}.",
        field="task",
    )
