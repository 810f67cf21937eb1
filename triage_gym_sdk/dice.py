"""Seeded choices that are the same on every machine, Python version and release.

The standard library promises that only of `random.random()`, not of `shuffle` or `sample`.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")


class Dice:
    def __init__(self, *key: str | int) -> None:
        self._key = "\x1f".join(map(str, key))
        self._rolls = 0

    def below(self, limit: int) -> int:
        self._rolls += 1
        digest = blake2b(f"{self._key}\x1e{self._rolls}".encode(), digest_size=16).digest()
        return int.from_bytes(digest) % limit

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
