"""Reads the datasets that ship with an environment, as `triage_gym_sdk.Data` describes them."""

from collections import Counter
from functools import cache
from hashlib import sha256
from importlib.resources import files
from importlib.resources.abc import Traversable

import msgspec

from triage_gym_sdk import BUILTIN, Dataset, Environment, Generator, Item, Json, LabelSet, Slot
from triage_server.runtime.shipped import SEED_DIR

# Named, so that a field which is added to either leaves every stored fingerprint as it is.
_OF_DATASET = ("name", "origin", "labels", "sizes", "answers", "policy", "version")
_OF_ITEM = ("id", "title", "body", "context", "labels", "answer", "tier")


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


def _files(environment: Environment, name: str) -> list[Traversable]:
    package = environment.data.package
    folder = files(package) / "seed" if package else SEED_DIR / environment.name
    if name not in environment.data.generators:
        return [folder / f"{name}.toml"]
    listed = (folder / name).iterdir() if (folder / name).is_dir() else ()
    return sorted((file for file in listed if file.name.endswith(".toml")), key=lambda f: f.name)


@cache
def read_shipped(environment: Environment, name: str = BUILTIN) -> Generator:
    found = _files(environment, name)
    if name in environment.data.generators:
        parsed = {
            file.name.removesuffix(".toml"): msgspec.toml.decode(file.read_bytes(), type=Json)
            for file in found
        }
        return environment.data.generators[name](parsed)
    return ListedDataset(msgspec.toml.decode(found[0].read_bytes(), type=_SeedFile), environment)


def fingerprint(environment: Environment, name: str) -> str:
    """Changes with the dataset's files, its declared version, and any listed item.

    Of a generator it can see only a sample. Where one changes unseen and undeclared, the ticket
    that was stored first stays the truth: see `Catalog.prefer_stored`.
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
    return files_digest(environment, name, msgspec.json.encode(made))


def files_digest(environment: Environment, name: str, more: bytes = b"") -> str:
    written = [file.read_bytes() for file in _files(environment, name)]
    return sha256(b"".join([*written, more])).hexdigest()
