"""How the audit's cheats play the support workflow."""

from collections.abc import Sequence

import msgspec

from triage_gym_sdk import Grade, Json
from triage_gym_sdk.audit.arena import Policy
from triage_gym_sdk.audit.forms import FILLER, FlatForm, Writer
from triage_server.environments.support_workflow.graders import ADD_NOTE, CLOSE, LABEL_SET_BY, NOOP
from triage_server.environments.support_workflow.plan import Plan
from triage_server.environments.support_workflow.presentation import WorkflowTicket


class WorkflowForm(FlatForm):
    """Each decision on each ticket is an action of its own."""

    told_anyway = ("respond", "escalate")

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
            return plan.next_action(msgspec.convert(ticket, WorkflowTicket))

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


def _first_open(observation: Json) -> Json:
    tickets: list[Json] = observation["tickets"]
    return next(ticket for ticket in tickets if ticket["status"] != "closed")


def _faults(grade: Grade, kind: str, field: str) -> bool:
    return grade.components.get(kind, 1) <= 0 or f"{field} is wrong" in grade.feedback
