"""Support workflow: several customer tickets at once, worked through one action at a time."""

from functools import partial

from app.environments.common.case_generator import CaseGenerator
from app.environments.support_workflow.baselines import WorkflowBaselines
from app.environments.support_workflow.compatibility import WorkflowCompatibility
from app.environments.support_workflow.presentation import WorkflowPresentation
from app.environments.support_workflow.rules import RULES
from triage_gym_sdk import GENERATED, Data, Environment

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
