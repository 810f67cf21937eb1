"""The files of one import."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_IMPORT_BYTES, MAX_IMPORT_FILES, MAX_NAME_LENGTH
from triage_server.inputs.safe_json import storable
from triage_server.services.datasets.importing.fields import ALIASES, LABELS


class Source(Struct, frozen=True):
    location: bytes
    """The path, which need not be UTF-8."""
    name: str

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> Self:
        return cls(bytes(path), storable(path.name if name is None else name)[-MAX_NAME_LENGTH:])

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.location))


class Sources(Struct, frozen=True):
    tickets: list[Source]
    names: list[tuple[str | None, Source]] = []
    """Files of ids and their names, each with the field that it is for, if that was said."""

    def check(self) -> None:
        if not self.tickets:
            raise Invalid("There is no file of tickets.", field="file")
        files = [*self.tickets, *(source for _, source in self.names)]
        check_count(files)
        check_size(sum(source.path.stat().st_size for source in files))

    @property
    def title(self) -> str:
        more = len(self.tickets) - 1
        return self.tickets[0].name + (f" and {more:,} more" if more else "")


def label_field(name: str) -> str | None:
    field = ALIASES.get(name.strip().lower(), name.strip().lower())
    return field if field in LABELS else None


def check_size(size: int) -> None:
    if size > MAX_IMPORT_BYTES:
        raise TooLarge(f"The file is over the limit of {MAX_IMPORT_BYTES:,} bytes.")


def check_count(files: Sequence[object]) -> None:
    if len(files) > MAX_IMPORT_FILES:
        raise TooLarge(
            f"There are more than the limit of {MAX_IMPORT_FILES:,} files. Pages of JSON can be "
            "joined into one, as `cat` does."
        )
