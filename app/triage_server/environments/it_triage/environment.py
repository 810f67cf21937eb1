"""IT triage: one ticket an episode, to prioritise, route and resolve."""

from triage_gym_sdk import GENERATED, Data, Environment
from triage_server.environments.it_triage.baselines import TriageBaselines
from triage_server.environments.it_triage.builtin import link
from triage_server.environments.it_triage.compatibility import TriageCompatibility
from triage_server.environments.it_triage.generated.generator import ItTickets
from triage_server.environments.it_triage.presentation import TriagePresentation
from triage_server.environments.it_triage.rules import RULES

ENVIRONMENT = Environment(
    name="it-triage",
    description="Triage IT help desk tickets: priority, category, team and resolution.",
    rules=RULES,
    presentation=TriagePresentation(),
    data=Data(generators={GENERATED: ItTickets}, link=link, takes_imports=True),
    baselines=TriageBaselines(),
    compatibility=TriageCompatibility(),
    rank=1,
)
