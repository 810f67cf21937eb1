"""Every step that resolves an IT problem, in the notation of prose/english/lexicon.py."""

from triage_server.environments.common.prose.catalogue import Catalogue
from triage_server.environments.it_triage.strict.steps import (
    access,
    general,
    hardware,
    network,
    security,
    services,
    software,
)

CATALOGUE = Catalogue(
    specific=hardware.STEPS
    | software.STEPS
    | network.STEPS
    | security.STEPS
    | access.STEPS
    | services.STEPS,
    routine=general.ROUTINE,
    mistakes=general.MISTAKES,
    things=general.THINGS,
    is_reply=False,
)
