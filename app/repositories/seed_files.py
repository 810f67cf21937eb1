"""Reads the datasets that ship with the package.

`seed/<environment>/<name>.toml` lists a dataset's items. A folder `seed/<environment>/<name>/`
holds the text that the environment's generator of that name builds items from.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec

from app.shipped import SEED_DIR
from triage_gym_sdk.data import BUILTIN, Dataset, Generator, Item, Json, LabelSet, Slot
from triage_gym_sdk.environment import Environment

_SAMPLES_PER_TIER = 20


class _SeedFile(msgspec.Struct, forbid_unknown_fields=True):
    labels: dict[str, LabelSet]
    tickets: list[Item]
    answers: tuple[str, ...] = ()
    policy: str = ""


class ListedDataset:
    """A dataset whose items are written out, behind the same face as a generated one."""

    def __init__(self, seed: _SeedFile, items: Sequence[Item]) -> None:
        sizes: dict[str, int] = defaultdict(int)
        self.items: dict[Slot, Item] = {}
        for item in items:
            self.items[Slot("train", item.tier, sizes[item.tier])] = item
            sizes[item.tier] += 1
        self.dataset = Dataset(
            name=BUILTIN,
            origin="builtin",
            labels=seed.labels,
            sizes={"train": dict(sizes)},
            answers=seed.answers,
            policy=seed.policy,
        )

    def item(self, slot: Slot) -> Item:
        return self.items[slot]

    def locate(self, item_id: str) -> Slot | None:
        return next((slot for slot, item in self.items.items() if item.id == item_id), None)


def shipped_names(environment: Environment) -> list[str]:
    return list(dict.fromkeys((BUILTIN, *environment.generators)))


def _files(environment: Environment, name: str) -> list[Path]:
    if name in environment.generators:
        return sorted((SEED_DIR / environment.name / name).glob("*.toml"))
    return [SEED_DIR / environment.name / f"{name}.toml"]


@cache
def read_shipped(environment: Environment, name: str = BUILTIN) -> Generator:
    files = _files(environment, name)
    if name in environment.generators:
        parsed = {path.stem: msgspec.toml.decode(path.read_bytes(), type=Json) for path in files}
        return environment.generators[name](parsed)
    seed = msgspec.toml.decode(files[0].read_bytes(), type=_SeedFile)
    return ListedDataset(seed, environment.link(seed.tickets))


def fingerprint(environment: Environment, name: str) -> str:
    """Changes with the dataset's files, or with the items that code makes of them."""
    source = read_shipped(environment, name)
    samples = [
        source.item(Slot(split, tier, position))
        for split, tiers in source.dataset.sizes.items()
        for tier, size in tiers.items()
        for position in range(min(size, _SAMPLES_PER_TIER))
    ]
    files = [path.read_bytes() for path in _files(environment, name)]
    return sha256(b"".join([*files, msgspec.json.encode((source.dataset, samples))])).hexdigest()
