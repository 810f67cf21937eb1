"""Reads tickets that have no labels yet, as the agent's dataset was read.

It loads the parsers, so the server imports it only when it is asked for a prediction.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Item, Json
from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.inputs.limits import MAX_IMPORT_ROWS
from triage_server.services.datasets.importing.columns import listed
from triage_server.services.datasets.importing.extraction import open_export, outline_of
from triage_server.services.datasets.importing.fields import SHOWN, TEXT, folded
from triage_server.services.datasets.importing.mapping import (
    Mapping,
    columns_of_new_tickets,
    fields_named,
)
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.readers.json_cells import flattened
from triage_server.services.datasets.importing.readers.table import Row, Table, check_width
from triage_server.services.datasets.importing.refusals import NeedsOption
from triage_server.services.datasets.importing.report import Layout
from triage_server.services.datasets.importing.sources import Source
from triage_server.services.datasets.importing.tickets import TicketMaker, Unusable
from triage_server.services.datasets.importing.vendors import VENDORS
from triage_server.services.predicting.promises import Kept


class NewTicket(Struct, frozen=True, gc=False):
    id: str
    row: int
    item: Item | None
    trouble: str | None = None
    """Why it can't be read."""


class NewTickets:
    def __init__(self, table: Table, kept: Kept, given: ImportOptions, *, is_file: bool) -> None:
        header, sample = outline_of(table)
        measured, told = kept.shown.mapping, fields_named(given.map)
        # A classifier reads only the text, so no doubt about a date need stop it.
        read = SHOWN if kept.agent.reads_prompts or kept.agent.code else TEXT
        wanted = ["id", *(field for field in read if field in measured or field in told)]
        held = set(map(folded, header)) - set(map(folded, told.values()))
        own = [f"{f}={it}" for f, it in measured.items() if f not in told and folded(it) in held]
        found = columns_of_new_tickets(header, sample, [*own, *given.map])
        # A lone text is the ticket, whichever of the two the dataset called it.
        if sum(field in measured for field in TEXT) == 1 and not found.keys() & TEXT & set(wanted):
            found[next(it for it in TEXT if it in measured)] = found[min(found.keys() & TEXT)]
        columns = {field: found[field] for field in wanted if field in found}
        self.mapping = {field: header[places[0]] for field, places in columns.items()}
        lacking = [it for it in wanted[1:] if it not in columns and it not in told]
        self.warnings = [
            f"The agent was measured with {measured[field]!r} as {field}, which is missing."
            for field in sorted(lacking, key=lambda field: field not in TEXT)
        ]
        if is_file and (field := next((it for it in lacking if it in TEXT), None)):
            advice = f"Name it with --map {field}=COLUMN, or do without with --map {field}="
            raise NeedsOption(f"{self.warnings[0]} {listed(header)}", advice, field="map")
        mapping = Mapping(
            vendor=VENDORS.get(kept.shown.vendor or ""),
            columns=columns,
            kept={},
            layout=Layout(columns=header, mapping=self.mapping, suggested_mapping={}),
            is_guessed=False,
        )
        self._table, self._own_ids, self._is_file = table, kept.shown.own_ids, is_file
        self._maker = TicketMaker(table, mapping, kept.recipe.amended(given, 0).applied_to(given))

    @classmethod
    def of_files(cls, sources: Sequence[Source], kept: Kept, given: ImportOptions) -> "NewTickets":
        told = fields_named(given.map)
        # The dataset's own columns help to find the header.
        known = tuple(f"{f}={column}" for f, column in kept.shown.mapping.items() if f not in told)
        options = replace(kept.recipe.amended(given, 0).applied_to(given), map=known + given.map)
        return cls(open_export(sources, options, given), kept, given, is_file=True)

    @classmethod
    def of_records(cls, records: Sequence[Json], kept: Kept, given: ImportOptions) -> "NewTickets":
        flat = list(map(flattened, records))
        header = list(dict.fromkeys(column for cells in flat for column in cells))
        check_width(len(header))
        rows = [Row(n, [it.get(name, "") for name in header], 1) for n, it in enumerate(flat, 1)]
        return cls(Table("json", header, partial(iter, rows)), kept, given, is_file=False)

    def count(self) -> int:
        """It reads the whole file, so that a broken one is refused before any is paid for."""
        count = sum(1 for _ in self._rows())
        if count > MAX_IMPORT_ROWS:
            raise TooLarge(f"The file has more than the limit of {MAX_IMPORT_ROWS:,} rows.")
        if not count:
            raise Invalid("The file has a header and no tickets.")
        return count

    @property
    def doubts(self) -> list[str]:
        """Known once the tickets have been read."""
        return [*self.warnings, *self._maker.warnings]

    def __iter__(self) -> Iterator[NewTicket]:
        for row in self._rows():
            own_id = ""
            try:
                own_id = self._maker.source_id(row)
                item = self._maker.unlabelled(row)
            except Unusable as reason:
                yield NewTicket(own_id, row.number, None, str(reason))
                continue
            shown = replace(item, id=own_id) if own_id and self._own_ids else item
            yield NewTicket(own_id or item.id, row.number, shown)

    def _rows(self) -> Iterator[Row]:
        for row in self._table.rows():
            is_blank = row.cells == self._table.header or not any(map(str.strip, row.cells))
            if not (is_blank and self._is_file):
                yield row
