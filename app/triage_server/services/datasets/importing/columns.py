"""A file's columns, and the ways to find the one that holds a field."""

from collections.abc import Sequence

from triage_server.services.datasets.importing import column_contents as contents
from triage_server.services.datasets.importing.fields import (
    ANSWERS,
    FIELDS,
    LABELS,
    SHOWN,
    TEXT,
    folded,
)
from triage_server.services.datasets.importing.plain_names import (
    KNOWN_AFTERWARDS,
    NEVER_LABELS,
    VAGUE,
    meanings,
)
from triage_server.services.datasets.importing.refusals import NeedsOption

SAMPLE_ROWS = 200
_COLUMNS_NAMED_IN_ERRORS = 40

Places = dict[str, list[int]]
"""Where each field is. A name that the file repeats has several places."""


class Columns:
    """`chosen` holds those that fields have taken so far."""

    def __init__(
        self, header: Sequence[str], sample: Sequence[Sequence[str]], requested: dict[str, str]
    ) -> None:
        self._header, self._requested = header, requested
        self._is_sample_whole = len(sample) < SAMPLE_ROWS
        self.places: Places = {}
        for place, column in enumerate(header):
            self.places.setdefault(folded(column), []).append(place)
        self._values = {
            name: [row[at] for row in sample for at in places if row[at]]
            for name, places in self.places.items()
        }
        self.chosen = {
            field: find(column, header, "map") for field, column in requested.items() if column
        }

    def _free(self, besides: Places) -> list[str]:
        taken = {place for each in (self.chosen | besides).values() for place in each}
        return [name for name, places in self.places.items() if taken.isdisjoint(places)]

    def is_open(self, field: str) -> bool:
        return field not in self._requested and field not in self.chosen

    def take(self, candidates: dict[str, tuple[str, ...]]) -> None:
        """Each field that is still open takes its best free column, one with values if any."""
        for field, wanted in candidates.items():
            free = set(self._free({}))
            if self.is_open(field) and (found := [name for name in wanted if name in free]):
                best = min(found, key=lambda name: not self._values[name])
                self.chosen[field] = self.places[best]

    def by_plain_names(self, fields: Sequence[str]) -> Places:
        found: Places = {}
        for field in filter(self.is_open, fields):
            ranked = [
                (not self._values[name], contents.are_ids(self._values[name]), rank, name)
                if field != "id"
                else (False, False, rank, name)
                for name in self._free(found)
                if (rank := meanings(name).get(field)) and self._suits(name, field)
            ]
            if ranked:
                found[field] = self.places[min(ranked)[-1]]
        return found

    def _suits(self, name: str, field: str) -> bool:
        values = self._values[name]
        if field in SHOWN and name in KNOWN_AFTERWARDS:
            return False
        if field == "id":
            return contents.could_be_ids(values)
        if field in TEXT:
            is_doubtful = name in VAGUE and (not values or contents.look_like_labels(values))
            return contents.could_be_text(values) and not is_doubtful
        if field in LABELS:
            suit = contents.look_like_labels if name in VAGUE else contents.could_be_labels
            return suit(values) and (bool(values) or not self._is_sample_whole)
        if field.endswith("_at"):
            return contents.could_be_dates(values)
        return field == "hours" or not contents.are_ids(values)

    def by_content(self) -> Places:
        """The longest column is likely the ticket, and the one that repeats most a label."""
        guesses: Places = {}
        free = {name: self._values[name] for name in self._free({}) if self._values[name]}
        if self.chosen.keys().isdisjoint(TEXT) and (
            texts := [
                name
                for name in free
                if name not in NEVER_LABELS
                and self._suits(name, "description")
                and contents.read_as_sentences(free[name])
            ]
        ):
            longest = max(texts, key=lambda name: sum(map(len, free[name])))
            guesses["description"] = self.places[longest]
            del free[longest]
        kinds = {
            name: len(set(values))
            for name, values in free.items()
            if name not in NEVER_LABELS and contents.look_like_labels(values) and self._varies(name)
        }
        if kinds and self.chosen.keys().isdisjoint(ANSWERS):
            fewest = min(kinds, key=lambda name: (kinds[name] == 1, kinds[name]))
            guesses["category"] = self.places[fewest]
        return {field: places for field, places in guesses.items() if self.is_open(field)}

    def _varies(self, name: str) -> bool:
        """Or may do: a file that is sorted by label starts with only one."""
        values = self._values[name]
        is_judged = self._is_sample_whole and len(values) >= contents.FEWEST_TO_JUDGE
        return len(set(values)) > 1 or not is_judged

    def named(self, places: Places) -> dict[str, str]:
        return {field: self._header[places[field][0]] for field in FIELDS if field in places}


def find(column: str, header: Sequence[str], option: str) -> list[int]:
    exact = [at for at, name in enumerate(header) if name == column != ""]
    loose = [at for at, name in enumerate(header) if folded(name) == folded(column) != ""]
    if not exact and not loose:
        cause = f"The file has no column {column[:80]!r}. {listed(header)}"
        raise NeedsOption(cause, f"Correct --{option.replace('_', '-')}.", field=option)
    return exact or loose


def listed(header: Sequence[str]) -> str:
    columns = [repr(name[:60]) for name in dict.fromkeys(header) if name]
    more = len(columns) - _COLUMNS_NAMED_IN_ERRORS
    shown = ", ".join(columns[:_COLUMNS_NAMED_IN_ERRORS])
    return f"The columns are {shown}{f' and {more:,} more' if more > 0 else ''}."
