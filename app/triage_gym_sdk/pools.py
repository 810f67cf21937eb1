"""Drawing an episode's items from the tiers of a split."""

from triage_gym_sdk.data import Slot
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.episode import Setup
from triage_gym_sdk.errors import Invalid


def pool_sizes(setup: Setup, tier: str | None = None) -> dict[str, int]:
    """The size of one tier of the split, or of each."""
    sizes = {
        name: size
        for name, size in sorted(setup.dataset.sizes[setup.split].items())
        if size and tier in (None, name)
    }
    if not sizes:
        where = f"The {setup.split} split of {setup.dataset.name!r}"
        raise Invalid(f"{where} has no items for {setup.task}.", field="task")
    return sizes


def draw(setup: Setup, count: int, tier: str | None = None) -> list[Slot]:
    """Up to `count` different items of one tier, or of all, in an order that the seed decides."""
    sizes = pool_sizes(setup, tier)
    slots = []
    for position in Dice("draw", setup.seed, tier or "").positions(sum(sizes.values()), count):
        for name, size in sizes.items():
            if position < size:
                slots.append(Slot(setup.split, name, position))
                break
            position -= size
    return slots
