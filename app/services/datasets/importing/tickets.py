"""Makes a ticket of each row, or says why it can't."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from hashlib import blake2b

import msgspec

from app.errors import TooLarge
from app.limits import MAX_LABELS_PER_FIELD, MAX_NAME_LENGTH, MAX_TEXT_LENGTH
from app.repositories.staged_ticket import StagedTicket
from app.services.datasets.importing.answers import hours_answer, resolution_answer
from app.services.datasets.importing.dates import DateReader, read_hours
from app.services.datasets.importing.fields import LABELS
from app.services.datasets.importing.mapping import Mapping
from app.services.datasets.importing.options import ImportOptions
from app.services.datasets.importing.plain_text import tidy, without_markup
from app.services.datasets.importing.readers.table import Row, Table
from app.services.datasets.importing.redaction import redact
from app.services.datasets.importing.vendors import GLPI, JIRA
from triage_gym_sdk.help_desk import CATEGORY, PRIORITY, TEAM

_SPLIT_BY_LAST_DIGIT = (*["train"] * 8, "validation", "test")
_NO_VALUE = frozenset(("", "-", "--", "null", "nan", "n/a", "#n/a", "(empty)", "no group"))
_NO_PRIORITY = frozenset(("none", "-- none --", "undefined", "not set"))
_WORD = re.compile(r"\w+")
# pandas writes a column of whole numbers as 3.0 when one of its cells is empty.
_WHOLE_NUMBER = re.compile(r"\A(\d+)\.0\Z")
_JIRA_COMMENT_STAMP = re.compile(r"\A\d[^;\n]{5,30};[^;\n]{0,130};")


class Unusable(Exception):
    """The row is skipped. The text says why."""


def text_key(text: str) -> int:
    """The same for duplicates: texts that differ only in case, spacing and punctuation."""
    words = " ".join(_WORD.findall(text.casefold())) or text
    return int.from_bytes(blake2b(words.encode(), digest_size=8).digest()) >> 1


class TicketMaker:
    def __init__(self, table: Table, mapping: Mapping, options: ImportOptions) -> None:
        self._table, self._options = table, options
        self._vendor, self._columns = mapping.vendor, mapping.columns
        self._dates = DateReader(options.date_order, self._every_date)
        self._row_of_id: dict[str, int] = {}
        self._labels: dict[str, dict[str, str]] = {field: {} for field in LABELS}
        self._doubts: Counter[str] = Counter()
        self._first_doubts: dict[str, str] = {}

    @property
    def warnings(self) -> list[str]:
        return [
            f"{doubt}, in {count:,} of the rows. The first is {self._first_doubts[doubt]}."
            for doubt, count in self._doubts.items()
        ]

    def make(self, row: Row) -> StagedTicket:
        header = self._table.header
        if any(map(str.strip, row.cells[len(header) :])):
            raise Unusable("It has more cells than the header. A delimiter may lack its quotes.")
        if row.cells == header:
            raise Unusable("It repeats the header.")
        title, body = self._prose(row, "title"), self._prose(row, "description")
        if not title and not body:
            raise Unusable("It has no title and no description.")
        shown = f"{title}\n{body}"
        labels = {field: self._label(row, field) for field in LABELS}
        answer = resolution_answer(self._prose(row, "resolution"), shown)
        if not answer and not any(labels.values()):
            raise Unusable("It has no label and no resolution to grade against.")
        submitted_at = self._date(row, "submitted_at")
        if submitted_at is None and self._options.splits_by_date:
            raise Unusable("It has no date to split by.")
        if (hours := self._hours(row, submitted_at)) is not None:
            answer |= hours_answer(hours)
        user_name, department = self._prose(row, "user_name"), self._prose(row, "user_department")
        if source_id := self._new_id(row):
            answer["source_id"] = source_id
        key = text_key(shown)
        by_hash = "train" if self._options.splits_by_date else _SPLIT_BY_LAST_DIGIT[key % 10]
        return StagedTicket(
            text_key=key,
            split=self._options.split or by_hash,
            title=title,
            # Agents are told that the description is the ticket.
            body=body or title,
            user_name=user_name,
            user_department=department,
            submitted_at=submitted_at.isoformat() if submitted_at else "",
            priority=labels[PRIORITY],
            category=labels[CATEGORY],
            assigned_team=labels[TEAM],
            answer=msgspec.json.encode(answer).decode(),
        )

    def _cell(self, row: Row, field: str) -> str:
        """Of a repeated column, the first value. Of repeated comments, the last is the fix."""
        places, cells = self._columns.get(field, ()), row.cells
        for place in reversed(places) if field == "resolution" else places:
            if place < len(cells) and (text := tidy(cells[place])):
                if len(text) > MAX_TEXT_LENGTH:
                    raise Unusable(f"Its {field} is over {MAX_TEXT_LENGTH:,} characters.")
                return text
        return ""

    def _prose(self, row: Row, field: str) -> str:
        text = self._cell(row, field)
        if len(text) < 10 and text.lower() in _NO_VALUE:
            return ""
        if field == "resolution" and self._vendor is JIRA:
            text = _JIRA_COMMENT_STAMP.sub("", text)
        text = without_markup(text)
        return redact(text) if self._options.redact else text

    def _label(self, row: Row, field: str) -> str:
        cell, seen = self._cell(row, field), self._labels[field]
        if cell in seen:
            return seen[cell]
        # GLPI puts a ticket's several groups on lines of one cell, and escapes them as HTML.
        label = cell.partition("\n")[0]
        label = " ".join((tidy(html.unescape(label)) if self._vendor is GLPI else label).split())
        if label.lower() in _NO_VALUE or (field == PRIORITY and label.lower() in _NO_PRIORITY):
            return ""
        if field != CATEGORY:
            label = _WHOLE_NUMBER.sub(r"\1", label)
        if len(label) > MAX_NAME_LENGTH:
            raise Unusable(f"Its {field} is over {MAX_NAME_LENGTH} characters.")
        seen[label] = label
        if len(seen) > MAX_LABELS_PER_FIELD:
            raise TooLarge(
                f"{self._column_name(field)!r} has more than the limit of "
                f"{MAX_LABELS_PER_FIELD:,} different values, so it can't be {field}. Choose "
                f"another column, or none with --map {field}=",
                field="map",
            )
        return label

    def _new_id(self, row: Row) -> str:
        source_id = _WHOLE_NUMBER.sub(r"\1", self._cell(row, "id"))
        if self._vendor is GLPI:
            # It writes 12345 as "12 345".
            source_id = "".join(source_id.split())
        if len(source_id) > MAX_NAME_LENGTH:
            raise Unusable(f"Its id is over {MAX_NAME_LENGTH} characters.")
        if source_id:
            first = self._row_of_id.setdefault(source_id, row.number)
            if first != row.number:
                raise Unusable(f"It repeats the id of row {first}.")
        return source_id

    def _date(self, row: Row, field: str) -> datetime | None:
        text = self._cell(row, field)
        if text.lower() in _NO_VALUE:
            return None
        moment = self._dates.read(text, row.number)
        if moment is None:
            self._doubt(row, field, "is not a date")
        return moment

    def _hours(self, row: Row, submitted_at: datetime | None) -> float | None:
        if submitted_at and (resolved_at := self._date(row, "resolved_at")):
            if resolved_at >= submitted_at:
                return (resolved_at - submitted_at) / timedelta(hours=1)
            self._doubt(row, "resolved_at", "is before the ticket was opened")
        text = self._cell(row, "hours")
        if text.lower() in _NO_VALUE:
            return None
        hours = read_hours(text)
        if hours is None:
            self._doubt(row, "hours", "is not plainly a number of hours")
        # Freshdesk writes 00:00:00 for a ticket that is still open.
        return hours or None

    def _every_date(self) -> Iterator[str]:
        places = [*self._columns.get("submitted_at", ()), *self._columns.get("resolved_at", ())]
        for row in self._table.rows():
            yield from (tidy(row.cells[at]) for at in places if at < len(row.cells))

    def _doubt(self, row: Row, field: str, trouble: str) -> None:
        doubt = f"{self._column_name(field)!r} {trouble} and was left out"
        self._doubts[doubt] += 1
        self._first_doubts.setdefault(doubt, f"row {row.number}: {self._cell(row, field)[:60]!r}")

    def _column_name(self, field: str) -> str:
        return self._table.header[self._columns[field][0]]
