"""Support workflow: several customer tickets at once, worked through one action at a time."""

from functools import partial
from typing import ClassVar

from msgspec.structs import replace

from app.environments.common.case_generator import CaseGenerator
from app.environments.support_workflow import graders, keyword_agent, prompt, schemas, strict
from app.environments.support_workflow.graders import CATEGORY, NOOP, PAY, PRIORITY
from app.environments.support_workflow.plan import Plan
from triage_gym_sdk.briefing import briefing
from triage_gym_sdk.data import Dataset, Item, Json, LabelSet, Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Environment, Task, Tool
from triage_gym_sdk.episode import PUBLISHED, STRICT, Grade, Setup, State, TicketState
from triage_gym_sdk.generation import GENERATED
from triage_gym_sdk.pools import draw, pool_sizes
from triage_gym_sdk.values import quote, read_label

MAX_STEPS = 20
ACTION_FIELDS = ("action_type", "ticket_id", "payload")
TICKET_COUNTS = {"task_easy": 2, "task_medium": 3, "task_hard": 4}

TASKS = {
    name: Task(
        name=name,
        description=f"Work through {count} customer tickets. Give each a category and a priority, "
        "reply and escalate where that is called for, then close it.",
        difficulty=name.removeprefix("task_"),
        max_steps=MAX_STEPS,
        fields=ACTION_FIELDS,
    )
    for name, count in TICKET_COUNTS.items()
}


class SupportWorkflow(Environment):
    name = "support-workflow"
    description = "Work a desk of customer tickets: categorise, prioritise, reply, escalate, close."
    tasks = tuple(TASKS.values())
    default_task = TASKS["task_easy"]
    reward_range = (-0.10, 1.0)
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 1}
    generators: ClassVar = {GENERATED: partial(CaseGenerator, prefix="T")}
    observation_schema = schemas.OBSERVATION
    example_action: ClassVar[Json] = {
        "action_type": "categorize",
        "ticket_id": "T1",
        "payload": "technical",
    }

    def pick(self, setup: Setup) -> list[Slot]:
        """Each task has a tier of its own name."""
        tier, count = setup.task, TICKET_COUNTS[setup.task]
        size = pool_sizes(setup, tier)[tier]
        if size > count:
            return draw(setup, count, tier)
        return [Slot(setup.split, tier, position) for position in range(size)]

    def step(self, state: State, action: Json) -> tuple[State, Grade]:
        grade, changed = _act(state, action)
        tickets = [changed.get(at, ticket) for at, ticket in enumerate(state.tickets)]
        if state.setup.profile == STRICT:
            score = state.score + grade.reward
        else:
            dataset = state.setup.dataset
            tickets = [
                replace(ticket, score=graders.ticket_score(ticket, item, dataset))
                for ticket, item in zip(tickets, state.items, strict=True)
            ]
            score = sum([ticket.score or 0.0 for ticket in tickets]) / len(tickets)
        all_closed = all(ticket.status == "closed" for ticket in tickets)
        done = all_closed or state.step_count + 1 == MAX_STEPS
        given = {field: action[field] for field in ACTION_FIELDS if field in action}
        scored = dict(enumerate(tickets))
        return state.after(given, grade, score=score, done=done, changed=scored), grade

    def observe(self, state: State) -> Json:
        description = TASKS[state.setup.task].description
        if state.setup.profile == STRICT:
            description += " A ticket earns nothing until it is closed."
        closed = sum([ticket.status == "closed" for ticket in state.tickets])
        return {
            "tickets": list(map(_shown, state.items, state.tickets)),
            "last_feedback": state.grades[-1].feedback if state.grades else "",
            "current_score": state.score,
            "pending_count": len(state.tickets) - closed,
            "resolved_count": closed,
            "escalated_count": sum([ticket.escalated for ticket in state.tickets]),
            "step_number": state.step_count,
            "max_steps": MAX_STEPS,
            **briefing(description, ACTION_FIELDS, state.setup.dataset),
        }

    def action_schema(self, dataset: Dataset) -> Json:
        return schemas.action_schema(dataset)

    def tools(self, dataset: Dataset) -> tuple[Tool, ...]:
        return schemas.tools(dataset)

    def prompt(self, observation: Json) -> str:
        return prompt.render(observation)

    def keyword_action(self, observation: Json) -> Json:
        return keyword_agent.act(observation)

    def random_action(self, observation: Json, schema: Json, dice: Dice) -> Json:
        kind = dice.choice(schemas.ACTION_TYPES.values)
        tickets = [ticket for ticket in observation["tickets"] if ticket["status"] != "closed"]
        labels = observation["valid_labels"].get(graders.LABEL_SET_BY.get(kind))
        return {
            "action_type": kind,
            "ticket_id": dice.choice(tickets)["id"],
            "payload": dice.choice(labels) if labels else "We are looking into it.",
        }

    def oracle_action(self, state: State) -> Json:
        at = next(at for at, ticket in enumerate(state.tickets) if ticket.status != "closed")
        item = state.items[at]
        plan = Plan(
            labels=item.labels,
            response=item.answer["response"] if item.answer["respond"] else None,
            escalate=item.answer["escalate"],
        )
        return plan.next_action(_shown(item, state.tickets[at]))

    def info(self, state: State) -> Json:
        return {
            "task_id": state.setup.task,
            "step": state.step_count,
            "episode_reward": state.total_reward,
        }

    def state_fields(self, state: State) -> Json:
        return {
            "task_id": state.setup.task,
            "max_steps": MAX_STEPS,
            "episode_reward": state.total_reward,
        }


def _act(state: State, action: Json) -> tuple[Grade, dict[int, TicketState]]:
    """An action's grade, and the ticket that it changed, by position."""
    kind = read_label(action.get("action_type"), schemas.ACTION_TYPES)
    if kind is None:
        return _unusable("action_type", action, schemas.ACTION_TYPES), {}
    if kind == NOOP:
        cost = 0.0 if state.setup.profile == STRICT else PAY[NOOP].wrong
        return Grade(reward=cost, components={NOOP: cost}, feedback="Nothing was done."), {}

    ids = LabelSet(tuple([item.id for item in state.items]))
    ticket_id = read_label(action.get("ticket_id"), ids)
    if ticket_id is None:
        return _unusable("ticket_id", action, ids), {}
    at = ids.values.index(ticket_id)
    if state.tickets[at].status == "closed":
        feedback = f"{ticket_id} is already closed, so nothing was done."
        return Grade(reward=0.0, feedback=feedback, ticket_id=ticket_id), {}

    if state.setup.profile == STRICT:
        grade, ticket = strict.act(state, at, kind, action.get("payload"))
        return grade, {at: ticket}
    outcome = graders.apply(
        kind, action.get("payload"), state.tickets[at], state.items[at], state.setup.dataset
    )
    reward, feedback = outcome.reward, f"{ticket_id}: {outcome.remark}"
    if reward > 0 and _already_rewarded(state, kind, ticket_id):
        reward, feedback = 0.0, f"{feedback} {kind} was already rewarded on this ticket."
    grade = Grade(reward=reward, components={kind: reward}, feedback=feedback, ticket_id=ticket_id)
    return grade, {at: outcome.ticket}


def _unusable(field: str, action: Json, valid: LabelSet) -> Grade:
    value = action.get(field)
    fault = "is missing" if value is None else f"{quote(value)} is unknown"
    return Grade(reward=0.0, feedback=f"{field} {fault}. Choose from: {', '.join(valid.values)}.")


def _already_rewarded(state: State, kind: str, ticket_id: str) -> bool:
    return any(
        grade.ticket_id == ticket_id and grade.components.get(kind, 0) > 0 for grade in state.grades
    )


def _shown(item: Item, ticket: TicketState) -> Json:
    return {
        "id": item.id,
        "subject": item.title,
        "body": item.body,
        "sender": item.context.get("sender", ""),
        "sentiment": item.context.get("sentiment", "neutral"),
        "status": ticket.status,
        CATEGORY: ticket.labels.get(CATEGORY),
        PRIORITY: ticket.labels.get(PRIORITY),
        "has_response": ticket.response is not None,
        "escalated": ticket.escalated,
        "notes": list(ticket.notes),
    }
