"""A desk's rules and what each of its labels means, as a dataset version carries them."""

from collections.abc import Collection, Mapping

import msgspec
from msgspec import Struct

from triage_gym_sdk import Json

POLICY = "policy"
"""Its key in a version's details."""


class Policy(Struct, frozen=True):
    rules: str = ""
    descriptions: dict[str, dict[str, str]] = {}
    """By field, and then by label."""

    def of_labels(self, labels: Mapping[str, Collection[str]]) -> "Policy":
        """With the descriptions of these labels alone, in their order."""
        kept = {
            field: {label: said[label] for label in known if said.get(label)}
            for field, known in labels.items()
            if (said := self.descriptions.get(field))
        }
        return Policy(self.rules, {field: said for field, said in kept.items() if said})

    @property
    def text(self) -> str:
        """As an agent reads it."""
        parts = [self.rules]
        for field, said in self.descriptions.items():
            lines = (f"- {label}: {description}" for label, description in said.items())
            parts.append("\n".join((f"What each {field} means:", *lines)))
        return "\n\n".join(filter(None, parts))


def policy_in(details: Json | None) -> Policy:
    return msgspec.convert((details or {}).get(POLICY, {}), Policy)
