"""Every environment that the server offers. The first is the default."""

from app.environments.core.environment import Environment
from app.environments.it_triage.environment import ItTriage
from app.errors import NotFound

ENVIRONMENTS: dict[str, Environment] = {
    environment.name: environment for environment in (ItTriage(),)
}


def environment_named(name: str) -> Environment:
    if name not in ENVIRONMENTS:
        known = ", ".join(ENVIRONMENTS)
        raise NotFound(f"There is no environment {name[:80]!r}. Choose from: {known}.", field="env")
    return ENVIRONMENTS[name]
