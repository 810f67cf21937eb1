"""A row of the CSV file that an import copies into Postgres."""

import re
from hashlib import blake2b
from typing import NamedTuple

KEPT = "kept"
"""The key of a ticket's answer that holds its kept columns. No agent is shown the answer."""
_WORD = re.compile(r"\w+")


def text_key(text: str) -> int:
    """The same for duplicates: texts that differ only in case, spacing and punctuation."""
    words = " ".join(_WORD.findall(text.casefold())) or text
    return int.from_bytes(blake2b(words.encode(), digest_size=8).digest()) >> 1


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
    raw_key: int
    """The `text_key` from before redaction, which an earlier version may know it by. Not stored."""
