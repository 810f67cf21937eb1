"""Counts the tickets whose text names their own label."""

import re
from collections import Counter

from triage_server.services.datasets.importing.fields import LABELS
from triage_server.services.datasets.quality.report import Giveaways
from triage_server.services.datasets.quality.texts import Ticket

# People do write "network" in a ticket for Network, but seldom this often.
_TELLING_SHARE = 0.3
_FEWEST = 5
# Chinese and Japanese put no spaces between words, so each character counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+")


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


class GiveawayFinder:
    def __init__(self) -> None:
        self._checked, self._naming = Counter[str](), Counter[str]()

    def add(self, ticket: Ticket) -> None:
        text = _words(ticket.text)
        for field, label in zip(LABELS, ticket.labels, strict=True):
            if label:
                self._checked[field] += ticket.copies
                # A bare number turns up by chance.
                if not label.isdigit() and _words(label) in text:
                    self._naming[field] += ticket.copies

    def result(self) -> dict[str, Giveaways]:
        return {
            field: Giveaways(checked=self._checked[field], tickets=count)
            for field, count in self._naming.items()
            if count >= max(_FEWEST, _TELLING_SHARE * self._checked[field])
        }
