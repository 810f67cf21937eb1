"""Reads the labels in a file's cells, and refuses a column that can't hold labels."""

import html
import re
from collections import Counter

from triage_gym_sdk.help_desk import CATEGORY, PRIORITY
from triage_server.inputs.limits import MAX_LABELS_PER_FIELD, MAX_NAME_LENGTH
from triage_server.services.datasets.importing.column_contents import all_differ, are_addresses
from triage_server.services.datasets.importing.fields import LABELS
from triage_server.services.datasets.importing.mapping import Mapping
from triage_server.services.datasets.importing.plain_names import names_a_label
from triage_server.services.datasets.importing.plain_text import tidy
from triage_server.services.datasets.importing.refusals import NeedsOption, TooManyLabels
from triage_server.services.datasets.importing.vendors import GLPI
from triage_server.services.datasets.importing.vocabulary import LANGUAGES, phrases

NO_VALUE = frozenset(("", "-", "--", "null", "nan", "n/a", "#n/a", "(empty)", "no group"))
# pandas writes a column of whole numbers as 3.0 when one of its cells is empty.
WHOLE_NUMBER = re.compile(r"\A(\d+)\.0\Z")

_NO_LABEL = NO_VALUE | phrases(language.nothing for language in LANGUAGES.values())
_NO_PRIORITY = phrases(
    ["none, -- none --, undefined, not set", *(each.no_priority for each in LANGUAGES.values())]
)
_LINE_BREAK = re.compile(r"\n|<br\s*/?>", re.IGNORECASE)


class LabelCells:
    def __init__(self, mapping: Mapping) -> None:
        self._is_glpi, self._columns = mapping.vendor is GLPI, mapping.layout.mapping
        self._seen: dict[str, Counter[str]] = {field: Counter() for field in LABELS}

    def read(self, cell: str, field: str) -> str:
        """Empty for no label. One that is too long is given back for the caller to refuse."""
        seen = self._seen[field]
        label = cell if cell in seen else self._cleaned(cell, field)
        if 0 < len(label) <= MAX_NAME_LENGTH:
            seen[label] += 1
            if len(seen) > MAX_LABELS_PER_FIELD:
                trouble = f"has more than the limit of {MAX_LABELS_PER_FIELD:,} different values"
                raise self._no_label(TooManyLabels, field, trouble)
        return label

    def _cleaned(self, cell: str, field: str) -> str:
        # GLPI puts a ticket's several groups on lines of one cell, and escapes them as HTML.
        label = cell.partition("\n")[0]
        if self._is_glpi:
            label = _LINE_BREAK.split(tidy(html.unescape(label)))[0]
        label = " ".join(label.split())
        if label.lower() in _NO_LABEL or (field == PRIORITY and label.lower() in _NO_PRIORITY):
            return ""
        return label if field == CATEGORY else WHOLE_NUMBER.sub(r"\1", label)

    def check_they_repeat(self) -> None:
        """A column that is named as a label may hold one example of each."""
        for field, seen in self._seen.items():
            if all_differ(len(seen), seen.total()) and (
                are_addresses(seen) or not names_a_label(self._columns[field])
            ):
                trouble = f"has {len(seen):,} different values in {seen.total():,} rows"
                raise self._no_label(NeedsOption, field, trouble)

    def columns_with_addresses(self) -> list[str]:
        return [
            self._columns[field]
            for field, seen in self._seen.items()
            if any("@" in label and are_addresses([label]) for label in seen)
        ]

    def _no_label(self, kind: type[NeedsOption], field: str, trouble: str) -> NeedsOption:
        return kind(
            f"{self._columns[field]!r} {trouble}, so it is no label, and can't be {field}.",
            f"Choose another column, or none with --map {field}=",
            field="map",
        )
