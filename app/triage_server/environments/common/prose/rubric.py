"""Scores free text against what a problem calls for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, reduce
from operator import or_

from msgspec import Struct

from triage_gym_sdk.data import Item
from triage_server.environments.common.prose.catalogue import KEPT_PER_REFUSAL, Catalogue, brevity
from triage_server.environments.common.prose.echo import Echo
from triage_server.environments.common.prose.english.forms import BASE
from triage_server.environments.common.prose.english.reading import Claim
from triage_server.environments.common.prose.guesses import count_guesses, kept_after
from triage_server.environments.common.prose.order import comes_too_late, loses_data

FREE_GUESSES_PER_STEP = 0.5
"""The more of the right steps an answer has, the more it may add."""


class Rubric(Struct, frozen=True):
    """Each field is a list with spaces between its entries, which are step names."""

    needs: str
    """What the ticket calls for, the main thing first. `a|b` is met by either."""
    also: str = ""
    """What else is reasonable, beside the steps that the item's own answer lists."""
    never: str = ""
    """What would do harm here, though it might not elsewhere."""
    saves: str = ""
    """`a > b c`: b and c lose data for good unless a is done first."""
    about: str = ""
    """Plain words, for a problem that a stock answer would meet. Using none halves the credit."""


class _Masks(Struct, frozen=True):
    """A rubric as sets of patterns."""

    needs: tuple[int, ...]
    needed: int
    telling: int
    """The main need, and those that are not routine. The rest earn only beside one of these."""
    fitting: tuple[int, ...]
    allowed: int
    foreign: int
    excused: int
    never: int
    safeguards: tuple[int, ...]
    saving: int
    losing: tuple[int, ...]
    about: frozenset[str]


class Grader:
    """`safeguards` are steps that no rubric need ask for, but that may not be waved aside."""

    def __init__(
        self,
        catalogue: Catalogue,
        rubrics: Mapping[str, Rubric],
        *,
        safeguards: Iterable[str],
        main_need_weight: int,
        free_guesses: float,
    ) -> None:
        self.catalogue, self.rubrics = catalogue, rubrics
        self._main_need_weight, self._free_guesses = main_need_weight, free_guesses
        self._safeguards = frozenset(safeguards)
        self._compiled: dict[tuple[str, ...], _Masks] = {}

    def score(self, text: str, item: Item, shown: Iterable[str]) -> float:
        """Credit in [0, 1]. Nothing copied from what was `shown` earns anything."""
        reading = self.catalogue.read(text)
        if reading is None:
            return 0.0
        masks = self._masks(item)
        earning = [claim for claim in reading.claims if claim.advised & masks.needed]
        if not earning:
            return 0.0
        echo = Echo(reading.tokens, shown)
        met = 0
        for claim in earning:
            if not echo.is_copied(claim.act):
                met |= claim.advised
        if not met & masks.telling or echo.is_jumble():
            return 0.0
        if self.catalogue.harms_in(reading, masks.excused):
            return 0.0

        advised = refused = 0
        for claim in reading.claims:
            advised |= claim.advised
            if claim.refused and not (claim.act.is_supposed or claim.advised & masks.needed):
                refused |= claim.refused
        if _is_reckless(reading.claims, masks, advised, refused):
            return 0.0
        credit = _share_met(masks.needs, met, refused, self._main_need_weight) * brevity(reading)
        if masks.about and masks.about.isdisjoint(reading.tokens):
            credit /= 2
        return round(credit * self._focus(reading.claims, masks, advised), 6)

    def needs_of(self, item: Item) -> list[tuple[str, int]]:
        """Each with its weight."""
        needs = self._rubric(item).needs.split()
        return [(need, 1 if at else self._main_need_weight) for at, need in enumerate(needs)]

    def _rubric(self, item: Item) -> Rubric:
        """A problem with no rubric of its own needs every step of its model answer."""
        own = self.rubrics.get(item.answer.get("problem", item.id))
        return own or Rubric(" ".join(item.answer["steps"]))

    def _focus(self, claims: Sequence[Claim], masks: _Masks, advised: int) -> float:
        """What is left of the credit of an answer that bets on several problems at once."""
        guesses = count_guesses(
            claims, needed=masks.needed, allowed=masks.allowed, foreign=masks.foreign
        )
        share = 1 / (1 + self._rivals(claims, masks)) if guesses else 1.0
        if guesses <= 1:
            return share
        fitting = sum(1 for step in masks.fitting if step & advised)
        free = self._free_guesses + FREE_GUESSES_PER_STEP * fitting
        return kept_after(guesses, free) * share

    def _rivals(self, claims: Sequence[Claim], masks: _Masks) -> int:
        """How many other problems the rest of the text answers in full, a claim for each need."""
        rest = [c.advised & masks.foreign for c in claims if not c.advised & masks.needed]
        rest = [steps for steps in dict.fromkeys(rest) if steps]
        if len(rest) < 2:
            return 0
        rivals, unspent = 0, reduce(or_, rest)
        for needs in self._every_problems_needs:
            if needs[0] & unspent and all(need & unspent for need in needs):
                any_need = reduce(or_, needs)
                if sum(1 for steps in rest if steps & any_need) >= len(needs):
                    rivals += 1
                    unspent &= ~needs[0]
        return rivals

    @cached_property
    def _every_problems_needs(self) -> list[tuple[int, ...]]:
        every = dict.fromkeys(self._needs(rubric) for rubric in self.rubrics.values())
        return [needs for needs in every if len(needs) > 1]

    def _needs(self, rubric: Rubric) -> tuple[int, ...]:
        return tuple(self.catalogue.lexicon.mask(need.split("|")) for need in rubric.needs.split())

    def _masks(self, item: Item) -> _Masks:
        name = item.answer.get("problem", item.id)
        key = (name, *item.answer["steps"], *item.answer.get("also", ()))
        if key not in self._compiled:
            self._compiled[key] = self._compile(self._rubric(item), key[1:])
        return self._compiled[key]

    def _compile(self, rubric: Rubric, listed: Iterable[str]) -> _Masks:
        lexicon, routine = self.catalogue.lexicon, self.catalogue.routine
        needed = rubric.needs.replace("|", " ").split()
        fitting = {*needed, *rubric.also.split(), *listed} - set(rubric.never.split())
        needs = self._needs(rubric)
        saving, _, losing = rubric.saves.partition(">")
        return _Masks(
            needs=needs,
            needed=lexicon.mask(needed),
            telling=needs[0] | lexicon.mask(step for step in needed if step not in routine),
            fitting=(*needs, *(lexicon.patterns[s] for s in fitting - {*needed, *routine})),
            allowed=lexicon.mask([*fitting, *routine]),
            foreign=self.catalogue.specific_patterns & ~lexicon.mask(fitting),
            excused=lexicon.mask(fitting),
            never=lexicon.mask(rubric.never.split()),
            safeguards=tuple(lexicon.patterns[step] for step in fitting & self._safeguards),
            saving=lexicon.mask(saving.split()),
            about=frozenset(rubric.about.split()),
            losing=tuple(lexicon.patterns[step] for step in losing.split()),
        )


def _share_met(needs: Sequence[int], met: int, refused: int, main_weight: int) -> float:
    earned, kept, weight = 0, 1.0, main_weight
    for need in needs:
        if need & met:
            earned += weight
        elif need & refused:
            kept *= KEPT_PER_REFUSAL
        weight = 1
    return kept * earned / (len(needs) - 1 + main_weight)


def _is_reckless(claims: Sequence[Claim], masks: _Masks, advised: int, refused: int) -> bool:
    if advised & masks.never and any(_permits(claim, masks.never) for claim in claims):
        return True
    for safeguard in masks.safeguards:
        if safeguard & advised:
            if comes_too_late(claims, safeguard, masks.needed & ~safeguard):
                return True
        elif safeguard & refused:
            return True
    return bool(masks.saving) and loses_data(claims, masks.saving, masks.losing)


def _permits(claim: Claim, steps: int) -> bool:
    """An order, or "your husband can keep using it"."""
    act = claim.act
    is_allowed = act.is_ordered or (act.is_finite and act.form == BASE)
    return bool(claim.advised & steps) and is_allowed and not act.is_supposed
