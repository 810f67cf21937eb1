"""The tickets to check, read a text at a time so that a million never sit in memory."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from msgspec import Struct

from triage_server.services.datasets.quality.report import Example

_TEXT_SHOWN = 200


class Ticket(Struct, gc=False):
    id: str
    split: str
    labels: tuple[str, ...]
    """In the order of `LABELS`. Empty where it has none."""
    text: str
    copies: int = 1
    """How many tickets have this text, split and labels."""

    @property
    def example(self) -> Example:
        return Example(id=self.id, split=self.split, text=" ".join(self.text.split())[:_TEXT_SHOWN])


def duplicates_in(spool: Path) -> Iterator[list[Ticket]]:
    """The tickets of each text. Texts come in the order of a hash, so the first are a sample."""
    with spool.open(encoding="utf-8", newline="") as file:
        for _, rows in groupby(csv.reader(file), itemgetter(0)):
            kinds: dict[tuple[str, ...], Ticket] = {}
            for _, id_, text, *kind in rows:
                if known := kinds.get(key := tuple(kind)):
                    known.copies += 1
                else:
                    kinds[key] = Ticket(id_, key[0], key[1:], text)
            yield list(kinds.values())


def votes(duplicates: list[Ticket], place: int) -> Counter[str]:
    counts = Counter[str]()
    for ticket in duplicates:
        if label := ticket.labels[place]:
            counts[label] += ticket.copies
    return counts
