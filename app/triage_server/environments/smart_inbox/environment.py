"""Smart inbox: a queue of generated support emails, to sort, rank and act on."""

from functools import partial

from triage_gym_sdk import BUILTIN, GENERATED, Data, Environment
from triage_server.environments.common.case_generator import CaseGenerator
from triage_server.environments.smart_inbox.baselines import InboxBaselines
from triage_server.environments.smart_inbox.compatibility import InboxCompatibility
from triage_server.environments.smart_inbox.generator import InboxGenerator
from triage_server.environments.smart_inbox.presentation import InboxPresentation
from triage_server.environments.smart_inbox.rules import RULES

ENVIRONMENT = Environment(
    name="smart-inbox",
    description="Clear a support inbox: each email's category, urgency and action.",
    rules=RULES,
    presentation=InboxPresentation(),
    data=Data(generators={BUILTIN: InboxGenerator, GENERATED: partial(CaseGenerator, prefix="M")}),
    baselines=InboxBaselines(),
    compatibility=InboxCompatibility(),
    rank=5,
)
