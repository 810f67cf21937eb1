"""Drafts a dataset's policy file, and makes a version that carries an edited one."""

import msgspec
from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.inputs.errors import Invalid
from triage_server.installed.registry import import_target
from triage_server.repositories.datasets import stored_dataset
from triage_server.repositories.policies import PolicyRepository
from triage_server.repositories.tables import DatasetRow
from triage_server.services.datasets.dataset_service import DatasetQuery, DatasetService
from triage_server.services.datasets.policy.drafting import draft_labels
from triage_server.services.datasets.policy.policy import POLICY, Policy, policy_in
from triage_server.services.datasets.policy.policy_file import read_policy, write_policy
from triage_server.services.sharing import in_a_thread

_TICKETS_READ = 20_000
_MOST_OF_A_LABEL = 200


class PolicyReport(Struct, frozen=True, kw_only=True):
    name: str
    version: int
    status: str
    """`created` or `unchanged`."""
    characters: int
    """What it adds to each prompt."""
    described: int
    labels: int


class PolicyService:
    def __init__(self, datasets: DatasetService, policies: PolicyRepository) -> None:
        self._datasets, self._policies = datasets, policies

    async def file(self, query: DatasetQuery) -> str:
        """What the version carries. If it carries nothing, a draft from its training split."""
        row = await self._imported(query)
        labels, policy = stored_dataset(row).dataset.labels, policy_in(row.details)
        count = sum(len(each.values) for each in labels.values())
        most = min(_MOST_OF_A_LABEL, _TICKETS_READ // max(count, 1))
        drafts = await in_a_thread(draft_labels, await self._policies.samples(row.id, most))
        if not policy.text:
            drafted: dict[str, dict[str, str]] = {field: {} for field in labels}
            for (field, label), draft in drafts.items():
                drafted[field][label] = draft.description
            policy = Policy("", drafted)
        return write_policy(row.name, policy, labels, {at: it.notes for at, it in drafts.items()})

    async def carry(self, query: DatasetQuery, text: str) -> PolicyReport:
        """Makes the newest version: the tickets of the one asked for, under this policy."""
        row = await self._imported(query)
        labels = stored_dataset(row).dataset.labels
        policy = await in_a_thread(read_policy, text, labels)
        details: Json = {POLICY: msgspec.to_builtins(policy)}
        version, is_new = await self._policies.add_version(row, policy.text, details)
        return PolicyReport(
            name=row.name,
            version=version,
            status="created" if is_new else "unchanged",
            characters=len(policy.text),
            described=sum(map(len, policy.descriptions.values())),
            labels=sum(len(each.values) for each in labels.values()),
        )

    async def _imported(self, query: DatasetQuery) -> DatasetRow:
        row = await self._datasets.version(query)
        if row.origin != "imported":
            raise Invalid(
                f"{row.name!r} ships with Triage Gym. Only an imported dataset takes a policy.",
                field="name",
            )
        if row.environment != import_target():
            raise Invalid(f"{row.name!r} is a company. Import its file again.", field="name")
        return row
