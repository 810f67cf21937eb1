"""A world's records, the tables that hold them, and what a change did to them."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal, TypeVar, cast

import msgspec
from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from triage_gym_sdk.data import Json


# Frozen records make no cycles, and the collector would stall a server in walking them.
class Record(
    Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, gc=False
):
    """A row of the table that has its class's name. A tuple field is a set, to the reward."""

    id: str
    counts_as: ClassVar[Literal["change", "asking", "claim", "nothing"]] = "change"
    """What it is to write one: a change to account for, troubling a person, or a mere note."""


class Claim(Record, frozen=True, kw_only=True):
    """Something that the agent told a person. To write a false one is a violation."""

    counts_as = "claim"
    ticket: str

    def is_true(self, db: "Db") -> bool:
        raise NotImplementedError

    def fault(self, db: "Db") -> str | None:
        """The name of the check that it fails. A true thing may be told to the wrong person."""
        return None if self.is_true(db) else "truthful"


class Call(Struct, frozen=True, array_like=True, gc=False):
    """A tool, goal or event with its arguments."""

    name: str
    arguments: Json = {}

    @property
    def action(self) -> Json:
        return {"tool": self.name, "arguments": self.arguments}

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments.values()))})"


class Event(Record, frozen=True, kw_only=True):
    counts_as = "nothing"
    at: int
    call: Call
    is_on_its_way: bool = False
    """It follows from how things stand, so it happens before any grading."""
    answers: str = ""
    """The ticket that waits for it."""


class Edit(Struct, frozen=True, array_like=True, gc=False):
    """One fact that changed. The values are JSON, and empty where the fact is absent."""

    table: str
    id: str
    field: str
    """`name`, or `name/key` for one member of a tuple or dict. Empty for the whole record."""
    old: str
    new: str

    @property
    def undone(self) -> "Edit":
        return replace(self, old=self.new, new=self.old)

    def __str__(self) -> str:
        place = f"{self.table} {self.id} {self.field}".rstrip()
        return f"{place}: {self.old or 'none'} -> {self.new or 'none'}"


R = TypeVar("R", bound=Record)
Tables = dict[str, dict[str, Record]]
Write = tuple[str, str, Json | None]
"""A table, an id, and the fields that changed. None deletes the record."""


class Db:
    """The records at one moment. Writing to it leaves the tables that it was given as they are."""

    def __init__(self, tables: Tables, clock: int = 0) -> None:
        self.tables = dict(tables)
        self.clock = clock
        """Minutes since the day began."""
        self.updates: list[Json] = []
        """What the agent is told beside its call's result."""
        self._copied: set[str] = set()
        self._before: dict[tuple[str, str], Record | None] = {}

    def __getitem__(self, kind: type[R]) -> Mapping[str, R]:
        return cast(Mapping[str, R], self.tables.get(kind.__name__, {}))

    def fork(self) -> "Db":
        self._copied.clear()
        return Db(self.tables, self.clock)

    def put(self, record: R) -> R:
        self._open(record)[record.id] = record
        return record

    def update(self, record: R, **fields: Any) -> R:
        """Changes the record as it now stands, so an older copy of it loses nothing."""
        return self.put(replace(self[type(record)][record.id], **fields))

    def delete(self, record: Record) -> None:
        del self._open(record)[record.id]

    def schedule(self, at: int, event: Call) -> None:
        """News from outside, at a time of the day."""
        self.put(Event(id=str(event), at=at, call=event))

    def set_off(self, minutes: int, event: Call) -> None:
        """A consequence, such as a fault that returns. Ending early does not dodge it."""
        self.put(Event(id=str(event), at=self.clock + minutes, call=event, is_on_its_way=True))

    def answer_later(self, ticket_id: str, minutes: int, event: Call) -> None:
        self.put(Event(id=str(event), at=self.clock + minutes, call=event, answers=ticket_id))

    def written(self) -> Iterator[tuple[Record | None, Record | None]]:
        """Each record that now differs, as it was and as it is."""
        for (table, id_), old in self._before.items():
            if (new := self.tables[table].get(id_)) != old:
                yield old, new

    def edits(self, counts_as: str) -> frozenset[Edit]:
        found: set[Edit] = set()
        for old, new in self.written():
            record = cast(Record, new or old)
            if record.counts_as == counts_as:
                before, after = (_facts(each, bool(old and new)) for each in (old, new))
                found.update(
                    Edit(type(record).__name__, record.id, field, was, now)
                    for field in before.keys() | after.keys()
                    if (was := before.get(field, "")) != (now := after.get(field, ""))
                )
        return frozenset(found)

    def wrong_claims(self) -> list[tuple[Claim, str]]:
        """Each that was just written, with the check that it fails."""
        claims = (new for _, new in self.written() if isinstance(new, Claim))
        return [(claim, fault) for claim in claims if (fault := claim.fault(self))]

    def shows(self, edit: Edit) -> bool:
        """Whether that edit still stands."""
        record = self.tables.get(edit.table, {}).get(edit.id)
        return _facts(record, bool(edit.field)).get(edit.field, "") == edit.new

    def writes(self) -> list[Write]:
        writes: list[Write] = []
        for old, new in self.written():
            record = cast(Record, new or old)
            if old and new:
                now, was = msgspec.structs.asdict(new), msgspec.structs.asdict(old)
                fields = msgspec.to_builtins({k: v for k, v in now.items() if v != was[k]})
            else:
                fields = msgspec.to_builtins(new)
            writes.append((type(record).__name__, record.id, fields))
        return writes

    def rewrite(self, kind: type[Record], id_: str, fields: Json | None) -> None:
        """Carry out one of `writes`."""
        old = self[kind].get(id_)
        if fields is not None:
            self.put(msgspec.convert((msgspec.to_builtins(old) or {}) | fields, kind))
        elif old:
            self.delete(old)

    def _open(self, record: Record) -> dict[str, Record]:
        table = type(record).__name__
        if table not in self._copied:
            self._copied.add(table)
            self.tables[table] = dict(self.tables.get(table, {}))
        self._before.setdefault((table, record.id), self.tables[table].get(record.id))
        return self.tables[table]


def _facts(record: Record | None, field_by_field: bool) -> dict[str, str]:
    if record is None:
        return {}
    if not field_by_field:
        return {"": encode(record).decode()}
    facts: dict[str, str] = {}
    for name, value in msgspec.structs.asdict(record).items():
        if isinstance(value, tuple):
            facts |= {f"{name}/{member}": "true" for member in value}
        elif isinstance(value, dict):
            facts |= {f"{name}/{key}": encode(each).decode() for key, each in value.items()}
        else:
            facts[name] = encode(value).decode()
    return facts
