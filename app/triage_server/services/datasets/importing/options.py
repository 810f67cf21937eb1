"""What an import is asked to do. Each option is a flag of the command and a query parameter."""

import re
from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, Struct

from triage_gym_sdk.data import BUILTIN
from triage_server.inputs.errors import Invalid
from triage_server.inputs.limits import MAX_KEPT_COLUMNS
from triage_server.installed.registry import environment_named, import_target
from triage_server.services.datasets.importing.refusals import NeedsOption

DateOrder = Literal["dmy", "mdy", "ymd"]
Several = Literal["first", "last", "all", "skip"]

_DATASET_NAME = re.compile(r"\w[\w.-]{0,99}")


class ImportOptions(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    map: tuple[str, ...] = ()
    """Each is FIELD=COLUMN. With no column, the field is left out."""
    keep: tuple[str, ...] = ()
    """Further columns to store with each ticket, which agents never see."""
    leave_out: tuple[str, ...] = ()
    """Each is COLUMN=VALUE. A row that has it is not imported."""
    merge_rare: Annotated[int, Meta(ge=0, lt=2**31)] | None = None
    """Categories and teams with fewer tickets than this become `Other`."""
    several: Several | None = None
    """What becomes of a ticket that has several labels in one field."""
    append: bool = False
    """Add the tickets to the newest version's. One that comes again replaces itself."""
    split: Literal["train", "validation", "test"] | None = None
    split_by: Literal["hash", "date"] | None = None
    test_from: date | None = None
    hold_out: Annotated[int, Meta(ge=0, le=50)] | None = None
    """The percentage of the training tickets that becomes the validation split."""
    priority_order: str | None = None
    """Comma-separated, lowest first."""
    date_order: DateOrder | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    redact: bool | None = None
    public: bool | None = None
    """Whether anybody who can reach the server may play it."""
    dry_run: bool = False

    @property
    def splits_by_date(self) -> bool:
        return self.split_by == "date" or self.test_from is not None

    @property
    def separator(self) -> str | None:
        return "\t" if self.delimiter in ("tab", "\\t") else self.delimiter

    @property
    def filled(self) -> list[str]:
        """The splits that the file replaces, if it leaves the others as they are."""
        return [self.split, *(["validation"] if self.hold_out else ())] if self.split else []

    def check(self) -> None:
        if self.separator and (len(self.separator) > 1 or self.separator in '"\r\n\0'):
            cause = "A delimiter is one character other than a quote, or the word tab."
            raise NeedsOption(cause, "Correct --delimiter.", field="delimiter")
        if rule := next((it for it in self.leave_out if it.strip() and "=" not in it), None):
            cause = f"{rule[:80]!r} is not COLUMN=VALUE."
            raise NeedsOption(cause, "Correct --leave-out.", field="leave_out")
        if not _DATASET_NAME.fullmatch(self.name):
            raise Invalid(
                "A dataset's name is up to 100 letters, digits, '_', '.' and '-', "
                "and does not begin with '.' or '-'.",
                field="name",
            )
        if self.name.casefold() in (BUILTIN, *environment_named(import_target()).data.generators):
            raise Invalid(f"{self.name!r} names a shipped dataset. Choose another.", field="name")
        if self.split and (self.split_by or self.test_from):
            raise NeedsOption(
                "A file that goes whole into one split can't also be divided.",
                "--split can't go with --split-by or --test-from.",
                field="split",
            )
        if self.split_by == "hash" and self.test_from:
            raise NeedsOption(
                "A day to test from splits by date, not by hash.",
                "Drop --test-from or --split-by.",
                field="test_from",
            )
        if self.hold_out and not (self.split == "train" or self.test_from):
            raise NeedsOption(
                "Tickets are held out only of a file that is all for training, or is tested from "
                "a day on. Any other that is divided gets a validation split anyway.",
                "--hold-out needs --split train or --test-from.",
                field="hold_out",
            )
        if len(self.keep) > MAX_KEPT_COLUMNS:
            cause = f"Up to {MAX_KEPT_COLUMNS} columns can be kept."
            raise NeedsOption(cause, "Give --keep fewer.", field="keep")
