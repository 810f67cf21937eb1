"""Seeded choices that are the same on every machine, Python version and release.

The standard library promises that only of `random.random()`, not of `shuffle` or `sample`.
"""

from collections.abc import Sequence
from hashlib import blake2b, shake_128
from itertools import chain, count
from struct import unpack
from typing import TypeVar

T = TypeVar("T")

_number = int.from_bytes


class Dice:
    def __init__(self, *key: str | int) -> None:
        self._key = "\x1f".join(map(str, key))
        self._after_key = blake2b(f"{self._key}\x1e".encode(), digest_size=16).copy
        self._rolls = 0

    def below(self, limit: int) -> int:
        self._rolls = rolls = self._rolls + 1
        hashed = self._after_key()
        hashed.update(b"%d" % rolls)
        return _number(hashed.digest()) % limit

    def chance(self, probability: float) -> bool:
        return self.below(1_000_000) < probability * 1_000_000

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def positions(self, size: int, count: int) -> list[int]:
        """Up to `count` different numbers below `size`: a Fisher-Yates shuffle cut short."""
        moved: dict[int, int] = {}
        drawn = []
        for at in range(min(count, size)):
            other = at + self.below(size - at)
            drawn.append(moved.get(other, other))
            moved[other] = moved.get(at, at)
        return drawn

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        return [options[at] for at in self.positions(len(options), count)]

    def shuffled(self, options: Sequence[T]) -> list[T]:
        return self.sample(options, len(options))


class ManyDice(Dice):
    """Far cheaper for hundreds of rolls on one key, each with under a million faces."""

    def __init__(self, *key: str | int) -> None:
        super().__init__(*key)
        blocks = (shake_128(f"{self._key}\x1e{n}".encode()).digest(1024) for n in count())
        self._next = chain.from_iterable(unpack("<256I", block) for block in blocks).__next__

    def below(self, limit: int) -> int:
        roll: int = self._next()
        return roll % limit

    def chance(self, probability: float) -> bool:
        return bool(self._next() < probability * 2**32)

    def choice(self, options: Sequence[T]) -> T:
        chosen: T = options[self._next() % len(options)]
        return chosen

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        left, roll = list(options), self._next
        return [left.pop(roll() % size) for size in range(len(left), max(0, len(left) - count), -1)]
