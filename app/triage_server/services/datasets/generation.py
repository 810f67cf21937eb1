"""Draws tickets from a generated dataset, with their truth."""

from collections.abc import Iterator
from itertools import accumulate

from triage_gym_sdk.data import Json, Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Environment
from triage_server.inputs.errors import Invalid
from triage_server.installed.seed_files import read_shipped


def generate_tickets(
    environment: Environment, dataset: str | None, split: str, seed: int, count: int
) -> Iterator[Json]:
    name = dataset or next(iter(environment.data.generators), "generated")
    if name not in environment.data.generators:
        known = ", ".join(environment.data.generators) or "none"
        raise Invalid(f"{environment.name} can't generate {name!r}. It generates: {known}.")
    source = read_shipped(environment, name)
    tiers = source.dataset.sizes.get(split, {})
    size = sum(tiers.values())
    if count > size:
        raise Invalid(f"The {split} split of {name!r} holds {size:,} tickets, not {count:,}.")
    ends = dict(zip(tiers, accumulate(tiers.values()), strict=True))

    def ticket(position: int) -> Json:
        tier = next(tier for tier, end in ends.items() if position < end)
        item = source.item(Slot(split, tier, position - ends[tier] + tiers[tier]))
        shown = {"id": item.id, "subject": item.title, "body": item.body, **item.context}
        return shown | item.labels | {"answer": item.answer}

    return map(ticket, Dice("generate", seed).positions(size, count))
