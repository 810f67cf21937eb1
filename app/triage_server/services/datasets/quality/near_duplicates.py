"""Finds held-out tickets that nearly repeat a ticket of an earlier split.

Two texts are near when they share most of their runs of five characters (Jaccard's index). MinHash
proposes pairs without comparing all with all, and the best proposal for each is then measured.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from triage_gym_sdk.data import SPLITS
from triage_server.services.datasets.quality.report import LISTED, NearDuplicate, NearDuplicates
from triage_server.services.datasets.quality.texts import Ticket

NEAR = 0.75

_RUN = 5
# A pair at NEAR agrees on some whole band 99 times in 100, and one at 0.2 once in 200.
_BANDS, _ROWS = 16, 5
_BATCH = 4_000
# Few enough that their runs stay in the processor's cache.
_HASHED_AT_ONCE = 200
_NOT_A_WORD = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"\d+")

Signatures = NDArray[np.uint32]

_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=_BANDS * _ROWS, dtype=np.uint32) | 1


def _plain(text: str) -> str:
    """Alerts that differ only in their numbers are the same ticket."""
    words = _NUMBER.sub("0", _NOT_A_WORD.sub(" ", text.casefold())).strip()
    return f" {words or text} ".ljust(_RUN)


def similarity(one: str, other: str) -> float:
    first, second = (
        {text[at : at + _RUN] for at in range(len(text) - _RUN + 1)}
        for text in map(_plain, (one, other))
    )
    return len(first & second) / len(first | second)


def _signatures(tickets: Sequence[Ticket]) -> Signatures:
    parts = range(0, len(tickets), _HASHED_AT_ONCE)
    return np.vstack([_min_hashes(tickets[at : at + _HASHED_AT_ONCE]) for at in parts])


def _min_hashes(tickets: Sequence[Ticket]) -> Signatures:
    texts = [_plain(ticket.text) for ticket in tickets]
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    runs = np.zeros(len(characters), np.uint32)
    for step in range(_RUN):
        runs = (runs ^ np.roll(characters, -step)) * np.uint32(0x9E3779B1)
        runs ^= runs >> 15
    lengths = np.array([len(text) for text in texts])
    ends = np.cumsum(lengths)
    starts = ends - lengths
    # The last runs of a text reach into the next, so they become copies of its first.
    for back in range(1, _RUN):
        runs[ends - back] = runs[starts]
    return np.column_stack([np.minimum.reduceat(runs * each, starts) for each in _MULTIPLIERS])


def _band_keys(signatures: Signatures) -> NDArray[np.uint64]:
    """A row for each band."""
    keys = np.zeros((_BANDS, len(signatures)), np.uint64)
    for row in range(_ROWS):
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + signatures[:, row::_ROWS].T
    return keys


class _HeldOut:
    """Some tickets of one split, each with the likest earlier ticket so far."""

    def __init__(self, tickets: Sequence[Ticket]) -> None:
        self._tickets, self._signatures = tickets, _signatures(tickets)
        keys = _band_keys(self._signatures)
        # In order, they are looked up several times faster.
        self._order = np.argsort(keys)
        self._keys = np.take_along_axis(keys, self._order, axis=1)
        self._agreement = np.zeros(len(tickets), int)
        self._twins: dict[int, Ticket] = {}

    def compare(self, earlier: Sequence[Ticket], signatures: Signatures) -> None:
        for own_order, own, keys in zip(
            self._order, self._keys, _band_keys(signatures), strict=True
        ):
            order = np.argsort(keys, kind="stable")
            found = order[np.searchsorted(keys[order], own).clip(max=len(keys) - 1)]
            hit = keys[found] == own
            ours, theirs = own_order[hit], found[hit]
            agreement = (self._signatures[ours] == signatures[theirs]).sum(axis=1)
            better = agreement > self._agreement[ours]
            self._agreement[ours[better]] = agreement[better]
            for at, twin in zip(ours[better].tolist(), theirs[better].tolist(), strict=True):
                self._twins[at] = earlier[twin]

    def result(self) -> NearDuplicates:
        pairs = [(self._tickets[at], twin) for at, twin in sorted(self._twins.items())]
        measured = [(similarity(ticket.text, twin.text), ticket, twin) for ticket, twin in pairs]
        near = sorted((each for each in measured if each[0] >= NEAR), key=lambda each: -each[0])
        return NearDuplicates(
            checked=sum(ticket.copies for ticket in self._tickets),
            tickets=sum(ticket.copies for _, ticket, _ in near),
            closest=[
                NearDuplicate(ticket=ticket.example, twin=twin.example, similarity=round(share, 3))
                for share, ticket, twin in near[:LISTED]
            ],
        )


def find_near_duplicates(
    samples: dict[str, list[Ticket]], everything: Iterable[Ticket]
) -> dict[str, NearDuplicates]:
    held_out = {split: _HeldOut(tickets) for split, tickets in samples.items() if tickets}
    later = {
        split: [held_out[each] for each in SPLITS[place + 1 :] if each in held_out]
        for place, split in enumerate(SPLITS)
    }
    batches: dict[str, list[Ticket]] = {split: [] for split in SPLITS if later[split]}

    def compare(split: str) -> None:
        if batch := batches[split]:
            signatures = _signatures(batch)
            for each in later[split]:
                each.compare(batch, signatures)
            batch.clear()

    for ticket in everything if batches else ():
        if ticket.split in batches:
            batches[ticket.split].append(ticket)
            if len(batches[ticket.split]) == _BATCH:
                compare(ticket.split)
    for split in batches:
        compare(split)
    return {split: each.result() for split, each in held_out.items()}
