"""What an import is asked to do. Each option is a flag of the command and a query parameter."""

import re
from datetime import date
from typing import Literal

from msgspec import Struct

from app.errors import Invalid
from app.registry import environment_named, import_target
from triage_gym_sdk.data import BUILTIN

DateOrder = Literal["dmy", "mdy", "ymd"]

_DATASET_NAME = re.compile(r"\w[\w.-]{0,99}")


class ImportOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    map: tuple[str, ...] = ()
    """Each is FIELD=COLUMN. With no column, the field is left out."""
    split: Literal["train", "validation", "test"] | None = None
    split_by: Literal["hash", "date"] | None = None
    test_from: date | None = None
    priority_order: str | None = None
    """Comma-separated, lowest first."""
    date_order: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None
    redact: bool = False
    dry_run: bool = False

    @property
    def splits_by_date(self) -> bool:
        return self.split_by == "date" or self.test_from is not None

    def check(self) -> None:
        if not _DATASET_NAME.fullmatch(self.name):
            raise Invalid(
                "A dataset's name is up to 100 letters, digits, '_', '.' and '-', "
                "and does not begin with '.' or '-'.",
                field="name",
            )
        if self.name.casefold() in (BUILTIN, *environment_named(import_target()).data.generators):
            raise Invalid(f"{self.name!r} names a shipped dataset. Choose another.", field="name")
        if self.split and (self.split_by or self.test_from):
            raise Invalid(
                "--split puts the whole file in one split, so it can't go with --split-by or "
                "--test-from.",
                field="split",
            )
        if self.split_by == "hash" and self.test_from:
            raise Invalid("--test-from splits by date, not by hash.", field="test_from")
