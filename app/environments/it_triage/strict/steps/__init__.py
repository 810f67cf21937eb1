"""Every step that resolves an IT problem, in the notation of prose/english/lexicon.py."""

from app.environments.common.prose.catalogue import Catalogue
from app.environments.it_triage.strict.steps import (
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
