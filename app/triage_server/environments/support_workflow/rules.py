"""The tasks of the support workflow, and what each action does."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace

from triage_gym_sdk import (
    JUDGED,
    PUBLISHED,
    STRICT,
    Grade,
    Item,
    Json,
    LabelSet,
    Outcome,
    Progress,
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
from triage_gym_sdk.pools import draw, pool_sizes
from triage_gym_sdk.values import quote, read_label
from triage_server.environments.support_workflow import graders, strict
from triage_server.environments.support_workflow.graders import (
    ADD_NOTE,
    CATEGORIZE,
    CLOSE,
    ESCALATE,
    NOOP,
    PAY,
    RESPOND,
    SET_PRIORITY,
)

MAX_STEPS = 20
ACTION_FIELDS = ("action_type", "ticket_id", "payload")
ACTION_TYPES = LabelSet((CATEGORIZE, SET_PRIORITY, RESPOND, ESCALATE, ADD_NOTE, CLOSE, NOOP))
TICKET_COUNTS = {"task_easy": 2, "task_medium": 3, "task_hard": 4}

TASKS = {
    name: Task(
        name=name,
        description=f"Work through {count} customer tickets. Give each a category and a priority, "
        "reply and escalate where that is called for, then close it.",
        difficulty=name.removeprefix("task_"),
        max_steps=MAX_STEPS,
        fields=ACTION_FIELDS,
        prose="a reply",
    )
    for name, count in TICKET_COUNTS.items()
}


class WorkflowRules(Rules[None, None]):
    tasks = tuple(TASKS.values())
    reward_range = (-0.10, 1.0)
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 3, JUDGED: 2}

    def pick(self, setup: Setup) -> list[Slot]:
        """Each task has a tier of its own name."""
        tier, count = setup.task, TICKET_COUNTS[setup.task]
        size = pool_sizes(setup, tier)[tier]
        if size > count:
            return draw(setup, count, tier)
        return [Slot(setup.split, tier, position) for position in range(size)]

    def begin(self, setup: Setup, items: Sequence[Item]) -> None:
        return None

    def questions(self, state: State[None], action: Json) -> Sequence[Question]:
        """A reply is judged when its ticket is closed."""
        if read_label(action.get("action_type"), ACTION_TYPES) == CLOSE:
            ticket_id = read_label(action.get("ticket_id"), _ids(state))
            for item, ticket in zip(state.items, state.tickets, strict=True):
                if item.id == ticket_id and ticket.status != "closed":
                    return strict.REPLIES.questions(ticket.response or "", item)
        return ()

    def decide(self, state: State[None], action: Json, verdicts: Verdicts) -> Outcome[None]:
        grade, changed = _act(state, action, verdicts)
        tickets = [changed.get(at, ticket) for at, ticket in enumerate(state.tickets)]
        if state.setup.profile != PUBLISHED:
            score = state.score + grade.reward
        else:
            dataset = state.setup.dataset
            tickets = [
                replace(ticket, score=graders.ticket_score(ticket, item, dataset))
                for ticket, item in zip(tickets, state.items, strict=True)
            ]
            score = sum([ticket.score or 0.0 for ticket in tickets]) / len(tickets)
        all_closed = all(ticket.status == "closed" for ticket in tickets)
        ran_out = not all_closed and state.step_count + 1 == MAX_STEPS
        changed = {at: now for at, now in enumerate(tickets) if now != state.tickets[at]}
        return Outcome(
            grade=grade,
            score=tidy(score),
            done=all_closed or ran_out,
            end_reason="truncated" if ran_out else None,
            tickets=changed,
        )


def _ids(state: Progress) -> LabelSet:
    return LabelSet(tuple([item.id for item in state.items]))


def _act(state: Progress, action: Json, verdicts: Verdicts) -> tuple[Grade, dict[int, TicketState]]:
    """An action's grade, and the ticket that it changed, by position."""
    kind = read_label(action.get("action_type"), ACTION_TYPES)
    if kind is None:
        return _unusable("action_type", action, ACTION_TYPES), {}
    if kind == NOOP:
        cost = 0.0 if state.setup.profile != PUBLISHED else PAY[NOOP].wrong
        return Grade(reward=cost, components={NOOP: cost}, feedback="Nothing was done."), {}

    ids = _ids(state)
    ticket_id = read_label(action.get("ticket_id"), ids)
    if ticket_id is None:
        return _unusable("ticket_id", action, ids), {}
    at = ids.values.index(ticket_id)
    if state.tickets[at].status == "closed":
        feedback = f"{ticket_id} is already closed, so nothing was done."
        return Grade(reward=0.0, feedback=feedback, ticket_id=ticket_id), {}

    if state.setup.profile != PUBLISHED:
        grade, ticket = strict.act(state, at, kind, action.get("payload"), verdicts)
        return grade, {at: ticket}
    handling = graders.apply(
        kind, action.get("payload"), state.tickets[at], state.items[at], state.setup.dataset
    )
    reward, feedback = handling.reward, f"{ticket_id}: {handling.remark}"
    if reward > 0 and _already_rewarded(state, kind, ticket_id):
        reward, feedback = 0.0, f"{feedback} {kind} was already rewarded on this ticket."
    grade = Grade(reward=reward, components={kind: reward}, feedback=feedback, ticket_id=ticket_id)
    return grade, {at: handling.ticket}


def _unusable(field: str, action: Json, valid: LabelSet) -> Grade:
    value = action.get(field)
    fault = "is missing" if value is None else f"{quote(value)} is unknown"
    return Grade(reward=0.0, feedback=f"{field} {fault}. Choose from: {', '.join(valid.values)}.")


def _already_rewarded(state: Progress, kind: str, ticket_id: str) -> bool:
    return any(
        grade.ticket_id == ticket_id and grade.components.get(kind, 0) > 0 for grade in state.grades
    )


RULES = WorkflowRules()
