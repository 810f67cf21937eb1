"""Refusals that an option would settle.

The advice names a flag. A page has fields in place of flags, so it shows only the cause.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from triage_server.inputs.errors import Invalid, TooLarge
from triage_server.services.datasets.importing.report import Layout


class NeedsOption(Invalid):
    def __init__(self, cause: str, advice: str, *, field: str) -> None:
        super().__init__(f"{cause} {advice}", field=field)
        self.cause, self.advice = cause, advice
        self.layout: Layout | None = None
        """The file's columns, if reading got that far."""


class TooManyLabels(NeedsOption, TooLarge):
    status = TooLarge.status


@contextmanager
def refusals_showing(layout: Layout) -> Iterator[None]:
    try:
        yield
    except NeedsOption as refusal:
        refusal.layout = Layout(
            columns=layout.columns,
            mapping=layout.mapping,
            suggested_mapping=layout.suggested_mapping,
        )
        raise
