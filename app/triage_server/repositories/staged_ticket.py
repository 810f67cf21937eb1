"""A row of the CSV file that an import copies into Postgres."""

from typing import NamedTuple

KEPT = "kept"
"""The key of a ticket's answer that holds its kept columns. No agent is shown the answer."""


class StagedTicket(NamedTuple):
    text_key: int
    split: str
    title: str
    body: str
    user_name: str
    user_department: str
    submitted_at: str
    priority: str
    """A label that is empty becomes NULL."""
    category: str
    assigned_team: str
    answer: str
    """JSON."""
