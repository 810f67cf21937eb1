"""Leaves rows out by a column's value."""

from collections import Counter
from collections.abc import Sequence

from triage_server.services.datasets.importing.columns import find
from triage_server.services.datasets.importing.label_cells import WHOLE_NUMBER
from triage_server.services.datasets.importing.object_cells import name_in
from triage_server.services.datasets.importing.plain_text import tidy
from triage_server.services.datasets.importing.readers.table import Row


def _plain(value: str) -> str:
    return WHOLE_NUMBER.sub(r"\1", " ".join(value.split())).casefold()


class Weeder:
    def __init__(self, header: Sequence[str], rules: Sequence[str]) -> None:
        """Each rule is COLUMN=VALUE."""
        self._rules = {
            rule: (find(column.strip(), header, "leave_out"), _plain(tidy(value)))
            for rule in rules
            for column, _, value in [rule.partition("=")]
        }
        self.counts = Counter(dict.fromkeys(rules, 0))

    def drops(self, row: Row) -> bool:
        for rule, (places, unwanted) in self._rules.items():
            cells = (name_in(tidy(row.cells[at])) for at in places if at < len(row.cells))
            values = [_plain(line) for cell in cells if cell for line in cell.split("\n")]
            if unwanted in (values or [""]):
                self.counts[rule] += 1
                return True
        return False
