"""Reads the datasets that ship with an environment, as `Data` describes them."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.resources import files
from importlib.resources.abc import Traversable

import msgspec

from triage_gym_sdk.data import BUILTIN, Dataset, Generator, Item, Json, LabelSet, Slot
from triage_gym_sdk.environment import Environment


class _SeedFile(msgspec.Struct, forbid_unknown_fields=True):
    labels: dict[str, LabelSet]
    tickets: list[Item]
    """The training split."""
    validation: list[Item] = []
    test: list[Item] = []
    answers: tuple[str, ...] = ()
    policy: str = ""


class ListedDataset:
    """A dataset whose items are written out, behind the same face as a generated one."""

    def __init__(self, seed: _SeedFile, environment: Environment) -> None:
        sizes: dict[str, Counter[str]] = {}
        self.items: dict[Slot, Item] = {}
        splits = {"train": seed.tickets, "validation": seed.validation, "test": seed.test}
        for split, items in splits.items():
            for item in environment.data.link(items):
                _check_labels(item, seed.labels)
                tiers = sizes.setdefault(split, Counter())
                self.items[Slot(split, item.tier, tiers[item.tier])] = item
                tiers[item.tier] += 1
        self._slots = {item.id: slot for slot, item in self.items.items()}
        for id_, count in Counter(item.id for item in self.items.values()).most_common(1):
            if count > 1:
                raise ValueError(f"{count} tickets have the id {id_!r}")
        self.dataset = Dataset(
            name=BUILTIN,
            origin="builtin",
            labels=seed.labels,
            sizes={split: dict(tiers) for split, tiers in sizes.items()},
            answers=seed.answers,
            policy=seed.policy,
        )

    def item(self, slot: Slot) -> Item:
        return self.items[slot]

    def locate(self, item_id: str) -> Slot | None:
        return self._slots.get(item_id)


def _check_labels(item: Item, labels: dict[str, LabelSet]) -> None:
    for field, value in item.labels.items():
        if field not in labels or value not in labels[field].values:
            raise ValueError(f"the {field} of ticket {item.id!r} is not among [labels.{field}]")


@dataclass(frozen=True)
class Seeds:
    environment: Environment
    home: Traversable | None = None
    """For an environment that names no package: where a folder of its name holds its files."""

    def files(self, name: str) -> list[Traversable]:
        if package := self.environment.data.package:
            folder = files(package) / "seed"
        elif self.home:
            folder = self.home / self.environment.name
        else:
            raise ValueError("Data.package must name the package that holds the folder seed")
        if name not in self.environment.data.generators:
            return [folder / f"{name}.toml"]
        listed = (folder / name).iterdir() if (folder / name).is_dir() else ()
        return sorted((f for f in listed if f.name.endswith(".toml")), key=lambda f: f.name)

    def read(self, name: str = BUILTIN) -> Generator:
        return _read(self, name)

    def digest(self, name: str, more: bytes = b"") -> str:
        written = [file.read_bytes() for file in self.files(name)]
        return sha256(b"".join([*written, more])).hexdigest()


@cache
def _read(seeds: Seeds, name: str) -> Generator:
    environment, found = seeds.environment, seeds.files(name)
    if name in environment.data.generators:
        parsed = {
            file.name.removesuffix(".toml"): msgspec.toml.decode(file.read_bytes(), type=Json)
            for file in found
        }
        return environment.data.generators[name](parsed)
    return ListedDataset(msgspec.toml.decode(found[0].read_bytes(), type=_SeedFile), environment)
