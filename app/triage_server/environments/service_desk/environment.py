"""The service desk: a first-line technician with tools, graded on what was done to a company."""

from triage_gym_sdk import GENERATED, Data, Environment
from triage_server.environments.service_desk.baselines import DeskBaselines
from triage_server.environments.service_desk.generation.generator import DeskGenerator
from triage_server.environments.service_desk.presentation import DeskPresentation
from triage_server.environments.service_desk.rules import RULES

ENVIRONMENT = Environment(
    name="service-desk",
    description="Work a company's IT service desk with tools: diagnose, follow its handbook, fix.",
    rules=RULES,
    presentation=DeskPresentation(),
    # A company takes milliseconds to make, so a start samples none.
    data=Data(generators={GENERATED: DeskGenerator}, default=GENERATED, sampled=0),
    baselines=DeskBaselines(),
    rank=6,
)
