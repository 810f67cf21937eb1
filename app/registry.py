"""Every environment that the server offers. The first is the default."""

from app.environments.email_triage.environment import EmailTriage
from app.environments.grievance_routing.environment import GrievanceRouting
from app.environments.it_triage.environment import ItTriage
from app.environments.smart_inbox.environment import SmartInbox
from app.environments.support_workflow.environment import SupportWorkflow
from app.errors import NotFound
from triage_gym_sdk.environment import Environment

ENVIRONMENTS: dict[str, Environment] = {
    environment.name: environment
    for environment in (
        ItTriage(),
        SupportWorkflow(),
        EmailTriage(),
        GrievanceRouting(),
        SmartInbox(),
    )
}


def environment_named(name: str) -> Environment:
    if name not in ENVIRONMENTS:
        known = ", ".join(ENVIRONMENTS)
        raise NotFound(f"There is no environment {name[:80]!r}. Choose from: {known}.", field="env")
    return ENVIRONMENTS[name]
