"""Labelled items and the datasets that hold them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Protocol

from msgspec import Struct

Json = dict[str, Any]

BUILTIN = "builtin"
GENERATED = "generated"
SPLITS = ("train", "validation", "test")


class Item(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One ticket, email or complaint. `labels` and `answer` are its ground truth."""

    id: str
    title: str = ""
    body: str
    context: Json = {}
    """What else an agent may be shown: the sender, a time, similar tickets."""
    labels: dict[str, str] = {}
    answer: Json = {}
    """The truth that is not a label: a model answer, its keywords, the right references."""
    tier: str = ""
    """The pool within its split that tasks draw it from."""
    scene: str | None = None
    """The world that its episode starts in, as JSON, if it needs one. Only the rules read it."""

    @property
    def truth(self) -> Json:
        return {"ticket_id": self.id, **self.labels, **self.answer}


class LabelSet(Struct, frozen=True, dict=True, cache_hash=True):
    values: tuple[str, ...]
    ordered: bool = False
    """If so, `values` run from lowest to highest."""

    @cached_property
    def by_spelling(self) -> dict[str, str]:
        """Each label, under its own spelling and its case-folded one."""
        return {spelling: value for value in self.values for spelling in (value.casefold(), value)}

    def distance(self, one: str, other: str) -> int:
        return abs(self.values.index(one) - self.values.index(other))


class Dataset(Struct, frozen=True, kw_only=True, dict=True):
    name: str
    origin: Literal["builtin", "generated", "imported"]
    labels: dict[str, LabelSet]
    sizes: dict[str, dict[str, int]]
    """How many items each tier of each split holds."""
    answers: tuple[str, ...] = ()
    """The action fields, other than labels, that its items hold the truth of."""
    policy: str = ""
    """Triage rules that the labels follow, for the observation to state."""
    version: int = 1

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset((*self.labels, *self.answers))


class Slot(Struct, frozen=True):
    """Where an item stands in its dataset."""

    split: str
    tier: str
    position: int


class Generator(Protocol):
    """A dataset that is computed from data files. The same slot always gives the same item."""

    @property
    def dataset(self) -> Dataset: ...

    def item(self, slot: Slot) -> Item: ...

    def locate(self, item_id: str) -> Slot | None: ...


class Data(Struct, frozen=True, kw_only=True):
    """The datasets that an environment ships.

    In its seed folder, `builtin.toml` lists items, and a folder of TOML files feeds the generator
    of the same name.
    """

    package: str | None = None
    """The package that holds the folder `seed`. None for Triage Gym's own."""
    generators: Mapping[str, Callable[[dict[str, Json]], Generator]] = {}
    """For each generated dataset, what builds it from its files, by their stems."""
    default: str = BUILTIN
    version: int = 1
    """Raise it whenever code would make another item of the same files."""
    sampled: int = 20
    """How many generated items of each tier a start looks at, to notice such a change itself."""
    link: Callable[[Sequence[Item]], Sequence[Item]] = list
    """Fills in what the listed items say of each other."""
    takes_imports: bool = False
    """Whether it plays a help desk's export, which has the fields of `help_desk`."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys((self.default, *self.generators)))
