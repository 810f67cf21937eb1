"""Email triage: a shuffled inbox of customer emails, to classify, route and answer."""

from functools import partial

from triage_gym_sdk import GENERATED, Data, Environment
from triage_server.environments.common.case_generator import CaseGenerator
from triage_server.environments.email_triage.baselines import EmailBaselines
from triage_server.environments.email_triage.compatibility import EmailCompatibility
from triage_server.environments.email_triage.presentation import EmailPresentation
from triage_server.environments.email_triage.rules import RULES

ENVIRONMENT = Environment(
    name="email-triage",
    description="Triage a shop's customer emails: urgency, department and a reply.",
    rules=RULES,
    presentation=EmailPresentation(),
    data=Data(generators={GENERATED: partial(CaseGenerator, prefix="E")}),
    baselines=EmailBaselines(),
    compatibility=EmailCompatibility(),
    rank=3,
)
