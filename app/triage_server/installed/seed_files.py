"""The datasets that ship with the installed environments."""

from functools import cache, lru_cache

import msgspec

from triage_gym_sdk import BUILTIN, GENERATED, Environment, Generator, Slot
from triage_gym_sdk.seeds import ListedDataset, Seeds
from triage_gym_sdk.world.scenarios import Scenarios
from triage_server.runtime.shipped import SEED_DIR

# Named, so that a field which is added to either leaves every stored fingerprint as it is.
_OF_DATASET = ("name", "origin", "labels", "sizes", "answers", "policy", "version")
_OF_ITEM = ("id", "title", "body", "context", "labels", "answer", "tier")


def seeds_of(environment: Environment) -> Seeds:
    return Seeds(environment, SEED_DIR)


@cache
def read_shipped(environment: Environment, name: str = BUILTIN) -> Generator:
    return seeds_of(environment).read(name)


def scenarios_of(environment: Environment) -> Scenarios | None:
    """Those that it ships, if it is a world."""
    shipped = (
        read_shipped(environment, GENERATED) if environment.data.default == GENERATED else None
    )
    return shipped if isinstance(shipped, Scenarios) else None


@lru_cache(maxsize=32)
def read_company(environment: Environment, text: str) -> Scenarios | None:
    """A world's imported dataset is a company's file, which it holds as its policy."""
    shipped = scenarios_of(environment)
    return shipped.described(text) if shipped else None


def generator_of(environment: Environment, name: str, policy: str) -> Generator | None:
    """What makes a dataset's tickets, unless they are listed or stored."""
    if name in environment.data.generators:
        return read_shipped(environment, name)
    return None if name in environment.data.names else read_company(environment, policy)


def fingerprint(environment: Environment, name: str) -> str:
    """Changes with the dataset's files, its declared version, and any listed item.

    Of a generator it can see only a sample. Where one changes unseen and undeclared, the ticket
    that was stored first stays the truth: see `Catalog.draw`.
    """
    source = read_shipped(environment, name)
    most = len(source.items) if isinstance(source, ListedDataset) else environment.data.sampled
    items = [
        source.item(Slot(split, tier, position))
        for split, tiers in source.dataset.sizes.items()
        for tier, size in tiers.items()
        for position in range(min(size, most))
    ]
    dataset = {key: getattr(source.dataset, key) for key in _OF_DATASET}
    made = (
        dataset | {"version": environment.data.version},
        [{key: getattr(item, key) for key in _OF_ITEM} for item in items],
    )
    return seeds_of(environment).digest(name, msgspec.json.encode(made))
