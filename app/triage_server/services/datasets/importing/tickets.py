"""Makes a ticket of each row, or says why it can't."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

import msgspec

from triage_gym_sdk import Item
from triage_gym_sdk.help_desk import CATEGORY, PRIORITY, TEAM
from triage_server.inputs.limits import MAX_NAME_LENGTH, MAX_TEXT_LENGTH
from triage_server.repositories.staged_ticket import KEPT, StagedTicket, text_key
from triage_server.services.datasets.importing.answers import hours_answer, resolution_answer
from triage_server.services.datasets.importing.dates import DateReader, read_hours
from triage_server.services.datasets.importing.fields import LABELS, TEXT, folded, names
from triage_server.services.datasets.importing.label_cells import (
    CHOOSE_AMONG_SEVERAL,
    NO_VALUE,
    WHOLE_NUMBER,
    LabelCells,
)
from triage_server.services.datasets.importing.light_markup import without_light_markup
from triage_server.services.datasets.importing.mapping import Mapping
from triage_server.services.datasets.importing.object_cells import name_in
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.plain_text import tidy, without_markup
from triage_server.services.datasets.importing.readers.table import Row, Table, place_of
from triage_server.services.datasets.importing.redaction import MASKS, redact, redacted
from triage_server.services.datasets.importing.vendors import GLPI, JIRA, TOPDESK
from triage_server.services.datasets.importing.vocabulary import is_translated

_SPLIT_BY_LAST_DIGIT = (*["train"] * 8, "validation", "test")
UNLABELLED = "It has no label and no resolution to grade against."
_JIRA_COMMENT_STAMP = re.compile(r"\A\d[^;\n]{5,30};[^;\n]{0,130};")
_TOPDESK_STAMP = re.compile(r"^\d\d-\d\d-\d{4} \d\d:\d\d [^:\n]{0,130}: *\n", re.MULTILINE)
_OF_A_PULL_REQUEST = names("pull_request.url, pull_request.html_url, pull_request")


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
        self.labels = LabelCells(mapping, options.several)
        self._filled: set[str] = set()
        self._exposed = Counter[str]()
        self._pull_requests = [
            at for at, name in enumerate(table.header) if folded(name) in _OF_A_PULL_REQUEST
        ]
        self.repeated_ids = 0

    @property
    def warnings(self) -> list[str]:
        unmasked = self.labels.columns_with_addresses() if self._options.redact else []
        exposed = ", ".join(f"{MASKS[mask]} in {n:,}" for mask, n in self._exposed.items() if n)
        empty = {self._table.header[self._columns[f][0]]: f for f in self._empty_fields()}
        return [
            *(f"{name!r} is mapped to {field}, but is empty." for name, field in empty.items()),
            *(
                f"{it} The first is taken. {CHOOSE_AMONG_SEVERAL}"
                for it in self.labels.with_several
            ),
            *([f"There are {exposed} of the tickets. --redact masks them."] if exposed else ()),
            *self._dates.warnings,
            *(
                f"{doubt}, in {count:,} of the rows. The first is {self._first_doubts[doubt]}."
                for doubt, count in self._doubts.items()
            ),
            *(f"{name!r} holds email addresses, and labels are not masked." for name in unmasked),
        ]

    def _empty_fields(self) -> list[str]:
        return [field for field in self._columns if self._filled and field not in self._filled]

    def _text(self, row: Row) -> tuple[str, str]:
        header = self._table.header
        if any(map(str.strip, row.cells[len(header) :])):
            raise Unusable("It has more cells than the header. A delimiter may lack its quotes.")
        if row.cells == header:
            raise Unusable("It repeats the header.")
        if any("/" in "".join(row.cells[at : at + 1]) for at in self._pull_requests):
            raise Unusable("It is a pull request.")
        title, body = self._prose(row, "title"), self._prose(row, "description")
        if not title and not body:
            raise Unusable("It has no title and no description.")
        for field in self._columns.keys() - self._filled:
            if any(self._cells(row, field)):
                self._filled.add(field)
        return title, body

    def unlabelled(self, row: Row) -> Item:
        """What an agent would be shown of it, had it been imported."""
        mask = redact if self._options.redact else str
        title, body = map(mask, self._text(row))
        key, submitted_at = text_key(f"{title}\n{body}"), self._date(row, "submitted_at")
        context = {
            field: mask(self._name(row, field)) for field in ("user_name", "user_department")
        }
        return Item(
            id=f"T-{key:016x}",
            title=title,
            body=body or title,
            context=context | {"submitted_at": submitted_at.isoformat() if submitted_at else ""},
        )

    def make(self, row: Row) -> StagedTicket:
        title, body = self._text(row)
        shown = f"{title}\n{body}"
        labels = {field: self._label(row, field) for field in LABELS}
        answer = resolution_answer(self._prose(row, "resolution"), shown)
        if not answer and not any(labels.values()):
            raise Unusable(UNLABELLED)
        submitted_at = self._date(row, "submitted_at")
        if submitted_at is None and self._options.splits_by_date:
            raise Unusable("It has no date to split by.")
        if (hours := self._hours(row, submitted_at)) is not None:
            answer |= hours_answer(hours)
        user_name, department = self._name(row, "user_name"), self._name(row, "user_department")
        if source_id := self._new_id(row):
            answer["source_id"] = source_id
        if self._kept and (kept := self._kept_values(row)):
            answer[KEPT] = kept
        if not self._options.redact:
            self._count_exposed(f"{shown}\n{user_name}\n{answer.get('resolution', '')}")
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
            raise Unusable(UNLABELLED)
        return made._replace(split=self._options.split or _SPLIT_BY_LAST_DIGIT[made.text_key % 10])

    def _count_exposed(self, text: str) -> None:
        if (masked := redact(text)) != text:
            self._exposed.update({it: int(masked.count(it) > text.count(it)) for it in MASKS})

    def _cells(self, row: Row, field: str) -> list[str]:
        cells = row.cells
        found = [tidy(cells[at]) for at in self._columns.get(field, ()) if at < len(cells)]
        return list(filter(None, found))

    def _cell(self, row: Row, field: str) -> str:
        """Of a repeated column, the first value. Of repeated comments, the last is the fix."""
        if not (found := self._cells(row, field)):
            return ""
        if len(text := found[-1 if field == "resolution" else 0]) > MAX_TEXT_LENGTH:
            raise Unusable(f"Its {field} is over {MAX_TEXT_LENGTH:,} characters.")
        return text

    def _name(self, row: Row, field: str) -> str:
        """Never the whole record of a person, with their address."""
        if (name := name_in(self._prose(row, field))) is None:
            column = self._table.header[self._columns[field][0]]
            self._note(row, column, "holds an object that has no name", "{...}")
        return name or ""

    def _prose(self, row: Row, field: str) -> str:
        text = self._cell(row, field)
        if len(text) < 10 and text.lower() in NO_VALUE:
            return ""
        if field == "resolution" and self._vendor is JIRA:
            text = _JIRA_COMMENT_STAMP.sub("", text)
        if field == "description" and self._vendor is TOPDESK:
            text = _TOPDESK_STAMP.sub("", text)
        text = without_markup(text)
        if field in (*TEXT, "resolution"):
            # Jira's summary is plain text, whatever is typed there.
            text = without_light_markup(text, is_wiki=self._vendor is JIRA and field != "title")
        return text

    def _label(self, row: Row, field: str) -> str:
        if (label := self.labels.read(self._cells(row, field), field)) is None:
            raise Unusable(f"It has several labels as its {field}.")
        if len(label) > MAX_NAME_LENGTH:
            raise Unusable(f"Its {field} is over {MAX_NAME_LENGTH} characters.")
        return label

    def _kept_values(self, row: Row) -> dict[str, str]:
        kept = {}
        for column, places in self._kept.items():
            cells = (name_in(tidy(row.cells[at])) for at in places if at < len(row.cells))
            value = WHOLE_NUMBER.sub(r"\1", " ".join(next(filter(None, cells), "").split()))
            if len(value) > MAX_NAME_LENGTH:
                self._note(row, column, f"is over {MAX_NAME_LENGTH} characters", value)
            elif value.lower() not in NO_VALUE:
                kept[column] = value
        return kept

    def source_id(self, row: Row) -> str:
        source_id = WHOLE_NUMBER.sub(r"\1", self._cell(row, "id"))
        if self._vendor is GLPI:
            # It writes 12345 as "12 345".
            source_id = "".join(source_id.split())
        if len(source_id) > MAX_NAME_LENGTH:
            raise Unusable(f"Its id is over {MAX_NAME_LENGTH} characters.")
        return source_id

    def _new_id(self, row: Row) -> str:
        source_id = self.source_id(row)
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
