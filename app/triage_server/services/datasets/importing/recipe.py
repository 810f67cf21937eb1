"""How a dataset is imported. Each import goes by the last one's, until a flag says otherwise."""

import shlex
from datetime import date
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from triage_server.repositories.tables import DatasetRow
from triage_server.services.datasets.importing.fields import ALIASES, folded
from triage_server.services.datasets.importing.options import DateOrder, ImportOptions, Several

Method = Literal["hash", "date"]

_HELD_UNTIL_GIVEN = ("date_order", "encoding", "delimiter", "sheet", "several", "merge_rare")


class Recipe(Struct, frozen=True, kw_only=True):
    map: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    split_by: Method | None = None
    test_from: date | None = None
    hold_out: int | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    several: Several | None = None
    leave_out: tuple[str, ...] = ()
    merge_rare: int | None = None
    redact: bool = False
    method: Method | None = None
    """How its tickets were divided, whether or not a flag chose that."""
    split_since: int = 0
    """The version that the rule of division last changed in. Tickets have not moved since."""

    def amended(self, given: ImportOptions, next_version: int) -> "Recipe":
        fields, columns = {field_of(each) for each in given.map}, set(map(column_of, given.map))
        taken = columns - {""}
        kept = (it for it in self.map if field_of(it) not in fields and column_of(it) not in taken)
        recipe = replace(
            self,
            map=(*kept, *given.map),
            keep=tuple(filter(str.strip, given.keep)) if given.keep else self.keep,
            hold_out=self.hold_out if given.hold_out is None else given.hold_out or None,
            leave_out=tuple(filter(str.strip, given.leave_out or self.leave_out)),
            **{
                name: getattr(given, name) or None
                for name in _HELD_UNTIL_GIVEN
                if getattr(given, name) is not None
            },
            redact=self.redact if given.redact is None else given.redact,
        )
        if given.split_by or given.test_from:
            method = given.split_by or "date"
            recipe = replace(
                recipe, split_by=given.split_by, test_from=given.test_from, method=method
            )
        return recipe if recipe._rule == self._rule else replace(recipe, split_since=next_version)

    @property
    def _rule(self) -> tuple[object, ...]:
        return self.method, self.test_from, self.hold_out

    def applied_to(self, given: ImportOptions) -> ImportOptions:
        test_from = None if given.split else self.test_from
        return replace(
            given,
            map=self.map,
            keep=self.keep,
            split_by=None if given.split else self.split_by,
            test_from=test_from,
            hold_out=self.hold_out if given.split == "train" or test_from else None,
            leave_out=self.leave_out,
            **{name: getattr(self, name) for name in _HELD_UNTIL_GIVEN},
            redact=self.redact,
        )


def recipe_of(newest: DatasetRow | None) -> Recipe:
    if newest is None:
        return Recipe()
    recipe = msgspec.convert(newest.recipe or {}, Recipe)
    # The redacted versions that came after it have been deleted.
    return replace(recipe, redact=True) if newest.audience == "admin" else recipe


def remembered_flags(given: ImportOptions, used: ImportOptions) -> list[str]:
    values = [
        (name, each)
        for name in ("map", "keep", "leave_out")
        for each in getattr(used, name)
        if each not in getattr(given, name)
    ]
    for name in ("split_by", "test_from", "hold_out", *_HELD_UNTIL_GIVEN):
        if getattr(used, name) and not getattr(given, name):
            values.append((name, str(getattr(used, name))))
    flags = [f"--{name.replace('_', '-')} {shlex.quote(value)}" for name, value in values]
    return flags + ["--redact"] * bool(used.redact and not given.redact)


def column_of(pair: str) -> str:
    return folded(pair.partition("=")[2])


def field_of(pair: str) -> str:
    name = pair.partition("=")[0].strip().lower()
    return ALIASES.get(name, name)
