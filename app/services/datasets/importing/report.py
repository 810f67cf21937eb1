"""What an import found and did."""

from typing import Literal

from msgspec import Struct


class SkippedRow(Struct, frozen=True, gc=False):
    row: int
    """As a spreadsheet numbers it. In JSON Lines, the line; in JSON, the record."""
    reason: str


class Reading(Struct, frozen=True, kw_only=True):
    """What the file alone says."""

    format: str
    vendor: str | None
    columns: list[str]
    mapping: dict[str, str]
    """The column that each field was read from."""
    suggested_mapping: dict[str, str]
    needs_mapping: bool
    """Only on a dry run: `mapping` holds guesses, which a real import must be given as --map."""
    imported: int
    skipped: int
    warnings: list[str]
    skipped_rows: list[SkippedRow]


class ImportReport(Reading, frozen=True, kw_only=True):
    name: str
    version: int
    status: Literal["created", "unchanged"]
    """On a dry run, what it would be."""
    dry_run: bool
    splits: dict[str, int]
    """Of the whole version, as are the label counts: splits that were carried over count too."""
    label_counts: dict[str, dict[str, int]]
    """Priorities run from lowest to highest."""
