"""What every generated dataset is made with: numbering, templates and typing slips."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import cache

from triage_gym_sdk.data import GENERATED, SPLITS, Dataset, Item, LabelSet, Slot
from triage_gym_sdk.dice import Dice

SPLIT_SIZES = {"train": 200_000, "validation": 20_000, "test": 20_000}
FIRST_NUMBER = 1_000_000

_CHOICE = re.compile(r"\{([^{}]*)\}")
_LONG_WORD = re.compile(r"\b[a-z]{7,}\b")
_KEYWORD = re.compile(r"\*([^*]+)\*")
_FIRST_MONDAY = date(2025, 1, 6)


class NumberedGenerator(ABC):
    """Numbers the slots of all splits and tiers in one run, and names an item by its number."""

    def __init__(
        self,
        *,
        prefix: str,
        labels: dict[str, LabelSet],
        policy: str,
        tiers: Sequence[str] = ("",),
        answers: tuple[str, ...] = (),
    ) -> None:
        self._prefix = prefix
        self._id_form = re.compile(re.escape(prefix) + "([1-9][0-9]{6})")
        self._starts: dict[tuple[str, str], int] = {}
        number = FIRST_NUMBER
        for split in SPLITS:
            for tier in tiers:
                self._starts[split, tier] = number
                number += SPLIT_SIZES[split]
        self._dataset = Dataset(
            name=GENERATED,
            origin="generated",
            labels=labels,
            sizes={split: dict.fromkeys(tiers, SPLIT_SIZES[split]) for split in SPLITS},
            answers=answers,
            policy=policy.strip(),
        )

    @property
    def dataset(self) -> Dataset:
        return self._dataset

    @abstractmethod
    def item(self, slot: Slot) -> Item: ...

    def id_of(self, slot: Slot) -> str:
        return f"{self._prefix}{self._starts[slot.split, slot.tier] + slot.position}"

    def locate(self, item_id: str) -> Slot | None:
        if match := self._id_form.fullmatch(item_id):
            for (split, tier), start in self._starts.items():
                if 0 <= (position := int(match[1]) - start) < SPLIT_SIZES[split]:
                    return Slot(split, tier, position)
        return None


class Shuffle:
    """A fixed order of `size` positions that is computed, never stored (a Feistel network)."""

    _ROUNDS = 4

    def __init__(self, size: int, key: str) -> None:
        self._size, self._key = size, key
        self._side = int(size**0.5) + 1
        self._mix = cache(self._mixed)

    def forward(self, position: int) -> int:
        while True:
            left, right = divmod(position, self._side)
            for turn in range(self._ROUNDS):
                left, right = right, (left + self._mix(turn, right)) % self._side
            if (position := left * self._side + right) < self._size:
                return position

    def backward(self, position: int) -> int:
        while True:
            left, right = divmod(position, self._side)
            for turn in reversed(range(self._ROUNDS)):
                left, right = (right - self._mix(turn, left)) % self._side, left
            if (position := left * self._side + right) < self._size:
                return position

    def _mixed(self, turn: int, half: int) -> int:
        return Dice(self._key, turn, half).below(self._side)


def fill(template: str, dice: Dice, values: Mapping[str, object] | None = None) -> str:
    """`{a|b}` becomes one of its options, `{2..9}` a number, and `{name}` that value."""

    def choose(match: re.Match[str]) -> str:
        if "|" in match[1]:
            return dice.choice(match[1].split("|"))
        low, is_range, high = match[1].partition("..")
        if is_range:
            return str(int(low) + dice.below(int(high) - int(low) + 1))
        return str((values or {})[match[1]])

    return _CHOICE.sub(choose, template)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def with_typo(text: str, dice: Dice) -> str:
    """Drop or swap a letter inside one long word, which leaves it readable."""
    words = list(_LONG_WORD.finditer(text))
    if not words:
        return text
    word = dice.choice(words)
    at = word.start() + 2 + dice.below(len(word[0]) - 4)
    slip = text[at + 1] + text[at] if dice.chance(0.5) else text[at + 1]
    return text[:at] + slip + text[at + 2 :]


def split_keywords(marked: str) -> tuple[str, list[str]]:
    """A model answer without its `*marks*`, and the keywords that they marked."""
    return marked.replace("*", ""), _KEYWORD.findall(marked)


def working_day(dice: Dice) -> date:
    """A Monday to Thursday of 2025, so that the next day is a working day too."""
    return _FIRST_MONDAY + timedelta(weeks=dice.below(46), days=dice.below(4))


def office_time(day: date, dice: Dice) -> str:
    return f"{day.isoformat()}T{8 + dice.below(7):02}:{dice.below(60):02}:00"
