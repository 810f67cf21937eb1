"""Finds the same text under different labels."""

from triage_server.services.datasets.quality.report import LISTED, Conflict, Conflicts
from triage_server.services.datasets.quality.texts import Ticket, votes

_LABELS_SHOWN = 10


class ConflictFinder:
    """Of the field at one place among a ticket's labels."""

    def __init__(self, place: int) -> None:
        self._place = place
        self._texts = self._tickets = self._outvoted = 0
        self._worst: list[tuple[int, Conflict]] = []

    def add(self, duplicates: list[Ticket]) -> None:
        counts = votes(duplicates, self._place)
        if len(counts) > 1:
            outvoted = counts.total() - max(counts.values())
            self._texts += 1
            self._tickets += counts.total()
            self._outvoted += outvoted
            labels = dict(counts.most_common(_LABELS_SHOWN))
            self._worst.append((outvoted, Conflict(ticket=duplicates[0].example, labels=labels)))
            if len(self._worst) > 2 * LISTED:
                self._trim()

    def result(self) -> Conflicts:
        self._trim()
        worst = [conflict for _, conflict in self._worst]
        return Conflicts(
            texts=self._texts, tickets=self._tickets, outvoted=self._outvoted, worst=worst
        )

    def _trim(self) -> None:
        self._worst = sorted(self._worst, key=lambda each: -each[0])[:LISTED]
