"""Grievance routing: citizens' complaints to a city, to route, prioritise and act on."""

from functools import partial

from triage_gym_sdk import GENERATED, Data, Environment
from triage_server.environments.common.case_generator import CaseGenerator
from triage_server.environments.grievance_routing.baselines import GrievanceBaselines
from triage_server.environments.grievance_routing.compatibility import GrievanceCompatibility
from triage_server.environments.grievance_routing.presentation import GrievancePresentation
from triage_server.environments.grievance_routing.rules import RULES

ENVIRONMENT = Environment(
    name="grievance-routing",
    description="Route citizens' complaints to a city's departments, with a priority and action.",
    rules=RULES,
    presentation=GrievancePresentation(),
    data=Data(generators={GENERATED: partial(CaseGenerator, prefix="")}),
    baselines=GrievanceBaselines(),
    compatibility=GrievanceCompatibility(),
    rank=4,
)
