"""Makes a ticket of each row, or says why it can't."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

import msgspec

from triage_gym_sdk.help_desk import CATEGORY, PRIORITY, TEAM
from triage_server.inputs.limits import MAX_NAME_LENGTH, MAX_TEXT_LENGTH
from triage_server.repositories.staged_ticket import KEPT, StagedTicket, text_key
from triage_server.services.datasets.importing.answers import hours_answer, resolution_answer
from triage_server.services.datasets.importing.dates import DateReader, read_hours
from triage_server.services.datasets.importing.fields import LABELS, TEXT
from triage_server.services.datasets.importing.label_cells import NO_VALUE, WHOLE_NUMBER, LabelCells
from triage_server.services.datasets.importing.light_markup import without_light_markup
from triage_server.services.datasets.importing.mapping import Mapping
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.plain_text import tidy, without_markup
from triage_server.services.datasets.importing.readers.table import Row, Table, place_of
from triage_server.services.datasets.importing.redaction import redact, redacted
from triage_server.services.datasets.importing.vendors import GLPI, JIRA
from triage_server.services.datasets.importing.vocabulary import is_translated

_SPLIT_BY_LAST_DIGIT = (*["train"] * 8, "validation", "test")
_NOTHING_TO_GRADE = "It has no label and no resolution to grade against."
_JIRA_COMMENT_STAMP = re.compile(r"\A\d[^;\n]{5,30};[^;\n]{0,130};")


class Unusable(Exception):
    """The row is skipped. The text says why."""


class TicketMaker:
    def __init__(self, table: Table, mapping: Mapping, options: ImportOptions) -> None:
        self._table, self._options = table, options
        self._vendor, self._columns = mapping.vendor, mapping.columns
        self._kept = mapping.kept
        self._dates = DateReader(
            options.date_order, self._every_date, is_day_first_usual=is_translated(table.header)
        )
        self._row_of_id: dict[str, int] = {}
        self._file_of_id: dict[str, str] = {}
        self._doubts: Counter[str] = Counter()
        self._first_doubts: dict[str, str] = {}
        self.labels = LabelCells(mapping)
        self.repeated_ids = 0

    @property
    def warnings(self) -> list[str]:
        unmasked = self.labels.columns_with_addresses() if self._options.redact else []
        return [
            *self._dates.warnings,
            *(
                f"{doubt}, in {count:,} of the rows. The first is {self._first_doubts[doubt]}."
                for doubt, count in self._doubts.items()
            ),
            *(f"{name!r} holds email addresses, and labels are not masked." for name in unmasked),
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
            raise Unusable(_NOTHING_TO_GRADE)
        submitted_at = self._date(row, "submitted_at")
        if submitted_at is None and self._options.splits_by_date:
            raise Unusable("It has no date to split by.")
        if (hours := self._hours(row, submitted_at)) is not None:
            answer |= hours_answer(hours)
        user_name, department = self._prose(row, "user_name"), self._prose(row, "user_department")
        if source_id := self._new_id(row):
            answer["source_id"] = source_id
        if self._kept and (kept := self._kept_values(row)):
            answer[KEPT] = kept
        key = text_key(shown)
        ticket = StagedTicket(
            text_key=key,
            raw_key=key,
            split="",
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
        if not (made := redacted(ticket) if self._options.redact else ticket):
            raise Unusable(_NOTHING_TO_GRADE)
        return made._replace(split=self._options.split or _SPLIT_BY_LAST_DIGIT[made.text_key % 10])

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
        if len(text) < 10 and text.lower() in NO_VALUE:
            return ""
        if field == "resolution" and self._vendor is JIRA:
            text = _JIRA_COMMENT_STAMP.sub("", text)
        text = without_markup(text)
        if field in (*TEXT, "resolution"):
            # Jira's summary is plain text, whatever is typed there.
            text = without_light_markup(text, is_wiki=self._vendor is JIRA and field != "title")
        return text

    def _label(self, row: Row, field: str) -> str:
        label = self.labels.read(self._cell(row, field), field)
        if len(label) > MAX_NAME_LENGTH:
            raise Unusable(f"Its {field} is over {MAX_NAME_LENGTH} characters.")
        return label

    def _kept_values(self, row: Row) -> dict[str, str]:
        kept = {}
        for column, places in self._kept.items():
            cells = (tidy(row.cells[at]) for at in places if at < len(row.cells))
            value = WHOLE_NUMBER.sub(r"\1", " ".join(next(filter(None, cells), "").split()))
            if len(value) > MAX_NAME_LENGTH:
                self._note(row, column, f"is over {MAX_NAME_LENGTH} characters", value)
            elif value.lower() not in NO_VALUE:
                kept[column] = value
        return kept

    def _new_id(self, row: Row) -> str:
        source_id = WHOLE_NUMBER.sub(r"\1", self._cell(row, "id"))
        if self._vendor is GLPI:
            # It writes 12345 as "12 345".
            source_id = "".join(source_id.split())
        if len(source_id) > MAX_NAME_LENGTH:
            raise Unusable(f"Its id is over {MAX_NAME_LENGTH} characters.")
        if first := self._row_of_id.get(source_id):
            self.repeated_ids += 1
            place = place_of(first, self._file_of_id.get(source_id, ""))
            raise Unusable(f"It repeats the id of {place}.")
        if source_id:
            self._row_of_id[source_id] = row.number
            if row.file:
                self._file_of_id[source_id] = row.file
        return source_id

    def _date(self, row: Row, field: str) -> datetime | None:
        text = self._cell(row, field)
        if text.lower() in NO_VALUE:
            return None
        moment = self._dates.read(text, row)
        if moment is None:
            self._doubt(row, field, "is not a date")
        return moment

    def _hours(self, row: Row, submitted_at: datetime | None) -> float | None:
        if submitted_at and (resolved_at := self._date(row, "resolved_at")):
            if resolved_at >= submitted_at:
                return (resolved_at - submitted_at) / timedelta(hours=1)
            self._doubt(row, "resolved_at", "is before the ticket was opened")
        text = self._cell(row, "hours")
        if text.lower() in NO_VALUE:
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
        column = self._table.header[self._columns[field][0]]
        self._note(row, column, trouble, self._cell(row, field))

    def _note(self, row: Row, column: str, trouble: str, value: str) -> None:
        doubt = f"{column!r} {trouble} and was left out"
        self._doubts[doubt] += 1
        shown = redact(value) if self._options.redact else value
        self._first_doubts.setdefault(doubt, f"{row.place}: {shown[:60]!r}")
