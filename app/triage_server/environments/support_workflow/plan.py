"""Working through a ticket one action at a time, for the oracle and the keyword agent."""

from msgspec import Struct

from triage_gym_sdk.data import Json
from triage_server.environments.support_workflow.graders import (
    CLOSE,
    ESCALATE,
    LABEL_SET_BY,
    RESPOND,
)
from triage_server.environments.support_workflow.presentation import WorkflowTicket


class Plan(Struct, frozen=True, kw_only=True):
    labels: dict[str, str]
    response: str | None
    escalate: bool

    def next_action(self, ticket: WorkflowTicket) -> Json:
        """The first part of the plan that is still undone on a ticket of the observation."""
        target = {"ticket_id": ticket.id}
        for kind, field in LABEL_SET_BY.items():
            if getattr(ticket, field) != self.labels[field]:
                return {"action_type": kind, **target, "payload": self.labels[field]}
        if self.response and not ticket.has_response:
            return {"action_type": RESPOND, **target, "payload": self.response}
        if self.escalate and not ticket.escalated:
            return {"action_type": ESCALATE, **target}
        return {"action_type": CLOSE, **target}
