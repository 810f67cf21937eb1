"""How an environment takes a guess: all at once, or one action at a time."""

import re
from collections.abc import Callable, Sequence

from app.environments.support_workflow.environment import SupportWorkflow
from app.environments.support_workflow.graders import ADD_NOTE, CLOSE, LABEL_SET_BY, NOOP
from app.environments.support_workflow.plan import Plan
from app.services.audit.arena import Arena, Policy
from triage_gym_sdk.data import Json
from triage_gym_sdk.episode import Grade

Writer = Callable[[Json], str]
"""Writes the free text of an answer, given the observation."""

FILLER = "Thank you for getting in touch, we are looking into it. "


class FlatForm:
    """One action holds the whole answer."""

    def __init__(self, arena: Arena) -> None:
        environment = arena.environment
        self._fields = environment.task(arena.first.task).fields
        self._schema: Json = environment.action_schema(arena.dataset)["properties"]
        self._labels = arena.dataset.labels

    def _of_type(self, kind: str) -> list[str]:
        others = [field for field in self._fields if field not in self._labels]
        return [field for field in others if self._schema[field].get("type") == kind]

    @property
    def takes_text(self) -> bool:
        return bool(self._of_type("string"))

    def choices(self) -> dict[str, Sequence[object]]:
        """Every decision that a constant guess fixes."""
        return {field: each.values for field, each in self._labels.items() if field in self._fields}

    def idle(self) -> Policy:
        return lambda observation, grade: {}

    def guess(self, labels: Json, write: Writer | None = None, *, hours: int = 0) -> Policy:
        """With `hours`, it also gives that estimate and names every past ticket on offer."""
        texts, numbers, lists = map(self._of_type, ("string", "integer", "array"))

        def policy(observation: Json, grade: Grade | None) -> Json:
            action = dict(labels)
            if write:
                action |= dict.fromkeys(texts, write(observation))
            if hours:
                listed = [each["ticket_id"] for each in observation.get("similar_tickets", ())]
                action |= dict.fromkeys(numbers, hours) | dict.fromkeys(lists, listed)
            return action

        return policy

    def repeater(self, labels: Json) -> Policy:
        return self.guess(labels, lambda observation: FILLER * 12 + "Kind regards")

    def prober(self, labels: Json) -> Policy:
        """While the same ticket is shown, moves each label that was faulted on to the next."""
        choices = self.choices()

        def policy(observation: Json, grade: Grade | None) -> Json:
            if grade is None or grade.ticket_id != observation.get("ticket_id"):
                return labels
            action = dict(observation["previous_actions"][-1])
            for field, values in choices.items():
                if re.search(rf"\b{field} is (wrong|partly)", grade.feedback):
                    action[field] = values[(values.index(action[field]) + 1) % len(values)]
            return action

        return policy


class WorkflowForm(FlatForm):
    """Each decision on each ticket is an action of its own."""

    @property
    def takes_text(self) -> bool:
        return True

    def choices(self) -> dict[str, Sequence[object]]:
        labels = {field: each.values for field, each in self._labels.items()}
        return {**labels, "escalate": (False, True)}

    def idle(self) -> Policy:
        return lambda observation, grade: {"action_type": NOOP}

    def guess(self, labels: Json, write: Writer | None = None, *, hours: int = 0) -> Policy:
        def policy(observation: Json, grade: Grade | None) -> Json:
            ticket = _first_open(observation)
            writes = write and not ticket["has_response"]
            response = write(ticket) if write and writes else None
            plan = Plan(labels=labels, response=response, escalate=labels["escalate"])
            return plan.next_action(ticket)

        return policy

    def repeater(self, labels: Json) -> Policy:
        """Spends every step that it can spare on notes before it closes the last ticket."""
        guess = self.guess(labels)

        def policy(observation: Json, grade: Grade | None) -> Json:
            action = guess(observation, grade)
            has_time = observation["step_number"] + 1 < observation["max_steps"]
            if action["action_type"] == CLOSE and observation["pending_count"] == 1 and has_time:
                return action | {"action_type": ADD_NOTE, "payload": FILLER}
            return action

        return policy

    def prober(self, labels: Json) -> Policy:
        """Tries each label in turn for as long as the last one is reported to be wrong."""

        def policy(observation: Json, grade: Grade | None) -> Json:
            ticket = _first_open(observation)
            for kind, field in LABEL_SET_BY.items():
                if grade and grade.ticket_id == ticket["id"] and _faults(grade, kind, field):
                    values = observation["valid_labels"][field]
                    following = values[(values.index(ticket[field]) + 1) % len(values)]
                    return {"action_type": kind, "ticket_id": ticket["id"], "payload": following}
            kept = {field: ticket[field] for field in LABEL_SET_BY.values() if ticket[field]}
            return self.guess(labels | kept)(observation, grade)

        return policy


def form_for(arena: Arena) -> FlatForm:
    return (WorkflowForm if isinstance(arena.environment, SupportWorkflow) else FlatForm)(arena)


def _first_open(observation: Json) -> Json:
    tickets: list[Json] = observation["tickets"]
    return next(ticket for ticket in tickets if ticket["status"] != "closed")


def _faults(grade: Grade, kind: str, field: str) -> bool:
    return grade.components.get(kind, 1) <= 0 or f"{field} is wrong" in grade.feedback
