"""What an import found and did."""

from typing import Literal

from msgspec import Struct

from triage_server.services.datasets.quality.report import Quality


class SkippedRow(Struct, frozen=True, gc=False, omit_defaults=True):
    row: int
    """As a spreadsheet numbers it. In JSON Lines, the line; in JSON and in pages, the record."""
    reason: str
    file: str = ""
    """Only where several were given."""


class Layout(Struct, frozen=True, kw_only=True):
    columns: list[str]
    mapping: dict[str, str]
    """The column that each field was read from."""
    suggested_mapping: dict[str, str]


class Reading(Layout, frozen=True, kw_only=True):
    """What the files alone say."""

    format: str
    vendor: str | None
    needs_mapping: bool
    """Only on a dry run: `mapping` holds guesses, which a real import must be given as --map."""
    kept: list[str]
    """The further columns that are stored with each ticket."""
    imported: int
    left_out: dict[str, int]
    """How many rows each --leave-out took."""
    skipped: int
    warnings: list[str]
    skipped_rows: list[SkippedRow]


class ImportReport(Reading, frozen=True, kw_only=True):
    name: str
    version: int
    status: Literal["created", "unchanged"]
    """On a dry run, what it would be."""
    dry_run: bool
    remembered: list[str] = []
    """The flags that earlier imports under this name gave, and this one went by."""
    split_by: str | None = None
    """`date` or `hash`, unless the file went whole into one split."""
    replaced: int | None = None
    """With --append: how many of the tickets came again."""
    splits: dict[str, int]
    """Of the whole version, as is all that follows: splits that were carried over count too."""
    label_counts: dict[str, dict[str, int]]
    """Priorities run from lowest to highest."""
    unnamed: list[str]
    """The fields whose labels are ids, which --names would replace."""
    quality: Quality | None
    """None if there are no tickets, or the checks failed, which a warning then says."""
