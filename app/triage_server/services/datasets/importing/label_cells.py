"""Reads the labels in a file's cells, and refuses a column that can't hold labels."""

import html
import re
from collections import Counter

from triage_gym_sdk.help_desk import CATEGORY, PRIORITY
from triage_server.inputs.limits import MAX_LABELS_PER_FIELD, MAX_NAME_LENGTH
from triage_server.services.datasets.importing.column_contents import all_differ, are_addresses
from triage_server.services.datasets.importing.fields import LABELS, folded, names
from triage_server.services.datasets.importing.mapping import Mapping
from triage_server.services.datasets.importing.object_cells import name_in
from triage_server.services.datasets.importing.options import ImportOptions, Several
from triage_server.services.datasets.importing.plain_names import names_a_label
from triage_server.services.datasets.importing.plain_text import tidy
from triage_server.services.datasets.importing.refusals import NeedsOption, TooManyLabels
from triage_server.services.datasets.importing.vendors import GLPI, JIRA
from triage_server.services.datasets.importing.vocabulary import LANGUAGES, phrases

NO_VALUE = frozenset(("", "-", "--", "null", "nan", "n/a", "#n/a", "(empty)", "no group"))
# pandas writes a column of whole numbers as 3.0 when one of its cells is empty.
WHOLE_NUMBER = re.compile(r"\A(\d+)\.0\Z")

_NO_LABEL = NO_VALUE | phrases(language.nothing for language in LANGUAGES.values())
_NO_PRIORITY = phrases(
    ["none, -- none --, undefined, not set", *(each.no_priority for each in LANGUAGES.values())]
)
_LINE_BREAK = re.compile(r"\n|<br\s*/?>", re.IGNORECASE)
_IN_A_LIST = re.compile(r"[\n,;|]")
_PLURALS = names("labels, tags, categories, topics, intents, teams, groups")

CHOOSE_AMONG_SEVERAL = "Choose with --several first, last, all (joined as one label) or skip."


class LabelCells:
    def __init__(self, mapping: Mapping, several: Several | None) -> None:
        self._vendor, self._columns, self._several = mapping.vendor, mapping.layout.mapping, several
        self._with_several = Counter[str]()
        self._are_lists = {it for it, name in self._columns.items() if folded(name) in _PLURALS}
        self._seen: dict[str, Counter[str]] = {field: Counter() for field in LABELS}

    def read(self, cells: list[str], field: str) -> str | None:
        """Empty for no label, and None if the row is to be skipped for having several."""
        seen = self._seen[field]
        labels = list(dict.fromkeys(it for cell in cells for it in self._labels_in(cell, field)))
        if labels[1:]:
            self._with_several[field] += 1
            if self._several == "skip":
                return None
        label = labels[-1 if self._several == "last" else 0] if labels else ""
        if self._several == "all":
            label = " + ".join(sorted(labels, key=str.casefold))
        if 0 < len(label) <= MAX_NAME_LENGTH:
            seen[label] += 1
            if len(seen) > MAX_LABELS_PER_FIELD:
                trouble = f"has more than the limit of {MAX_LABELS_PER_FIELD:,} different values"
                raise self._no_label(TooManyLabels, field, trouble)
        return label

    def _labels_in(self, cell: str, field: str) -> list[str]:
        if cell in self._seen[field]:
            return [cell]
        if (named := name_in(cell)) is None:
            raise self._no_label(NeedsOption, field, "holds an object that has no name")
        # GLPI puts a ticket's several groups on lines of one cell, and escapes them as HTML.
        if self._vendor is GLPI:
            named = tidy(html.unescape(named))
        between = _IN_A_LIST if field in self._are_lists and named == cell else _LINE_BREAK
        return [
            label if field == CATEGORY else WHOLE_NUMBER.sub(r"\1", label)
            for label in (" ".join(part.split()) for part in between.split(named))
            if label.lower() not in _NO_LABEL
            and not (field == PRIORITY and label.lower() in _NO_PRIORITY)
        ]

    @property
    def with_several(self) -> list[str]:
        """Unless the user has said what becomes of them."""
        return [
            f"{count:,} of the tickets have several labels in {self._columns[field]!r}."
            for field, count in self._with_several.items()
            if not self._several
        ]

    def check_each_has_one(self, options: ImportOptions) -> None:
        """In Jira and GLPI the first is the one that the ticket went to. Elsewhere it is chance."""
        if self.with_several and self._vendor not in (JIRA, GLPI) and not options.dry_run:
            raise NeedsOption(" ".join(self.with_several), CHOOSE_AMONG_SEVERAL, field="several")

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
