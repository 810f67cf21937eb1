"""Support workflow: several customer tickets at once, worked through one action at a time."""

from functools import partial

from triage_gym_sdk import GENERATED, Data, Environment
from triage_server.environments.common.case_generator import CaseGenerator
from triage_server.environments.support_workflow.baselines import WorkflowBaselines
from triage_server.environments.support_workflow.compatibility import WorkflowCompatibility
from triage_server.environments.support_workflow.presentation import WorkflowPresentation
from triage_server.environments.support_workflow.rules import RULES

ENVIRONMENT = Environment(
    name="support-workflow",
    description="Work a desk of customer tickets: categorise, prioritise, reply, escalate, close.",
    rules=RULES,
    presentation=WorkflowPresentation(),
    data=Data(generators={GENERATED: partial(CaseGenerator, prefix="T")}),
    baselines=WorkflowBaselines(),
    compatibility=WorkflowCompatibility(),
    rank=2,
)
