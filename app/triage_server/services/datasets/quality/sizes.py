"""Finds labels too rare to learn, and splits too small or too repetitive to judge by."""

import math
from collections import Counter

from triage_server.services.datasets.importing.fields import LABELS
from triage_server.services.datasets.quality.report import Repeats, SmallSplit
from triage_server.services.datasets.quality.texts import Ticket

FEWEST_TO_LEARN = 10
# With this many, an accuracy is known to within 5 points.
FEWEST_TO_JUDGE = 385
_MOSTLY_DISTINCT = 0.95


class Sizes:
    def __init__(self) -> None:
        self.splits = Counter[str]()
        self._labelled = Counter[tuple[str, str, str]]()
        self._texts = Counter[tuple[str, str | None]]()
        self._commonest: dict[str, tuple[int, Ticket]] = {}

    def add(self, duplicates: list[Ticket]) -> None:
        copies = Counter[str]()
        held: set[tuple[str, str | None]] = set()
        for ticket in duplicates:
            copies[ticket.split] += ticket.copies
            held.add((ticket.split, None))
            if copies[ticket.split] > self._commonest.get(ticket.split, (0,))[0]:
                self._commonest[ticket.split] = copies[ticket.split], ticket
            for field, label in zip(LABELS, ticket.labels, strict=True):
                if label:
                    self._labelled[ticket.split, field, label] += ticket.copies
                    held.add((ticket.split, field))
        self.splits += copies
        self._texts.update(held)

    def repeats(self) -> dict[str, Repeats]:
        return {
            split: Repeats(
                tickets=self.splits[split],
                texts=self._texts[split, None],
                most_copies=most,
                commonest=ticket.example,
            )
            for split, (most, ticket) in sorted(self._commonest.items())
            if split != "train" and self._texts[split, None] < _MOSTLY_DISTINCT * self.splits[split]
        }

    def rare_labels(self) -> dict[str, dict[str, int]]:
        """Rarest first. With no training split, nothing is meant to be learnt."""
        counts = {(self._labelled["train", f, label], f, label) for _, f, label in self._labelled}
        rare: dict[str, dict[str, int]] = {}
        for count, field, label in sorted(counts):
            if self.splits["train"] and count < FEWEST_TO_LEARN:
                rare.setdefault(field, {})[label] = count
        return rare

    def small_splits(self) -> list[SmallSplit]:
        held = self._texts
        fields = [field for field in LABELS if any(field == each for _, each in held)]
        small: list[tuple[str, str | None, int]] = []
        for split in ("validation", "test") if self.splits["validation"] else ("test",):
            if held[split, None] < FEWEST_TO_JUDGE:
                small.append((split, None, held[split, None]))
            else:
                small += [(split, field, held[split, field]) for field in fields]
        return [
            SmallSplit(split=split, field=field, tickets=count, margin=_margin(count))
            for split, field, count in small
            if count < FEWEST_TO_JUDGE
        ]


def _margin(count: int) -> float:
    """Wilson's interval, at an accuracy of a half."""
    return round(0.98 / math.sqrt(count + 1.96**2), 3)
