"""A team's own version of a world: drafts its file, and stores that as a dataset."""

from hashlib import sha256

from msgspec.structs import replace

from triage_gym_sdk import Environment, Json
from triage_gym_sdk.world.audit.proofs import first_unwinnable
from triage_gym_sdk.world.scenarios import Scenarios
from triage_server.inputs.errors import Invalid
from triage_server.installed.registry import ENVIRONMENTS, environment_named
from triage_server.installed.seed_files import scenarios_of
from triage_server.repositories.datasets import DatasetRepository
from triage_server.services.datasets.importing.options import ImportOptions


def _describable(env: str | None) -> tuple[Environment, Scenarios, str]:
    for environment in [environment_named(env)] if env else ENVIRONMENTS.values():
        shipped = scenarios_of(environment)
        if shipped and (draft := shipped.world.draft(shipped.files)):
            return environment, shipped, draft
    raise Invalid(f"{env} takes no company's file.", field="env")


def draft_company(env: str | None) -> str:
    return _describable(env)[2]


class CompanyService:
    def __init__(self, datasets: DatasetRepository) -> None:
        self._datasets = datasets

    async def store(self, env: str | None, name: str, text: str) -> Json:
        """As the next version of that name, unless the newest is this very file."""
        environment, shipped, _ = _describable(env)
        ImportOptions(name=name).check()
        own = shipped.described(text)
        if fault := first_unwinnable(own):
            raise Invalid(f"The company is refused, for the case {fault}.")
        newest_id = await self._datasets.newest_id(environment.name, name)
        stored = await self._datasets.get(newest_id) if newest_id else None
        is_new = stored is None or stored.dataset.policy != text
        if stored is None or is_new:
            dataset = replace(own.dataset, name=name, origin="imported", policy=text)
            # Going back to an earlier file must still make the newest version.
            fingerprint = sha256(f"{newest_id} {text}".encode()).hexdigest()
            stored = await self._datasets.add_version(environment.name, dataset, fingerprint, ())
        status = "created" if is_new else "unchanged"
        return {
            "environment": environment.name,
            "name": name,
            "version": stored.dataset.version,
            "status": status,
        }
