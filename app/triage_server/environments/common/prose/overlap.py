"""Scores free text against a help desk's own resolution, which comes with no rubric.

What the resolution did becomes the rubric. An answer does the same if it states the same step of
the catalogue, or aims a verb of the same class at the same noun.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from msgspec import Struct

from triage_server.environments.common.prose.catalogue import (
    KEPT_PER_REFUSAL,
    MAX_CHARACTERS,
    Catalogue,
    brevity,
)
from triage_server.environments.common.prose.echo import Echo
from triage_server.environments.common.prose.english.forms import PAST
from triage_server.environments.common.prose.english.grammar import SKIPPED
from triage_server.environments.common.prose.english.lexicon import UNKNOWN, Term, senses
from triage_server.environments.common.prose.english.reading import Claim, Reading
from triage_server.environments.common.prose.guesses import count_guesses, kept_after
from triage_server.environments.common.prose.order import comes_too_late, loses_data

MOST_NEEDS = 8
FREE_GUESSES = 3
ONE_NOUN_CREDIT = 0.5
"""For the right verb on fewer than half of the nouns, and not the last."""
KNOWN_SHARE = 0.4
"""A text is English if more than this share of its words are in the word lists."""

_LONG_WORD = re.compile(r"[^\W\d_]{3,}")
_FOREIGN_WORDS = frozenset(
    """
    de da el la le les du une del que con para por com uma foi los las est et sur pour der die
    das und wurde nicht mit il di che het een en se y
    """.split()  # noqa: SIM905
)
"""A note in a language close to English may share half of its words with the lists."""
_CHANGES = senses(
    "REPLACE REPAIR REMOVE DISABLE ENABLE REVOKE RESET UPDATE ADJUST RAISE LOWER RESTART UNDO "
    "CREATE GIVE BLOCK ALLOW"
)


def _key(word: str) -> str:
    """Enough of a word to match its other forms. The stemmer would double the cost of grading."""
    return word.removesuffix("s")[:6]


_EMPTY_WORDS = frozenset(
    _key(word)
    for word in """
    issue problem ticket case request incident user customer client team support thank thanks hello
    hi dear regards sorry time thing matter further assistance help question information details
    resolved resolution solution fixed done closed complete completed working fine ok okay new per
    """.split()  # noqa: SIM905
)


class _Need(Struct, frozen=True):
    verb: Term | None
    """None where the resolution only names a cause, as in "Bad cable"."""
    verb_key: str
    nouns: tuple[str, ...]
    steps: int


class _Reference(Struct, frozen=True):
    needs: tuple[_Need, ...] = ()
    names_a_fix: bool = False
    steps: int = 0
    """All that it advises itself, so none of them is a guess or a harm."""


class Overlap:
    """The steps in `losing` destroy data unless `saving` is done first."""

    def __init__(self, catalogue: Catalogue, *, saving: str, losing: Sequence[str]) -> None:
        self._catalogue, self._saving, self._losing = catalogue, saving, losing
        self._reference = lru_cache(maxsize=2_048)(self._read_reference)

    def score(self, text: str, resolution: str, ticket: Iterable[str]) -> float:
        if text == resolution.strip():
            return 1.0
        reference = self._reference(resolution[:MAX_CHARACTERS])
        reading = self._catalogue.read(text) if reference.needs else None
        if reading is None or self._is_harmful(reading, reference):
            return 0.0
        echo = Echo(reading.tokens, ticket)
        if echo.is_jumble():
            return 0.0
        claims = [claim for claim in reading.claims if not echo.is_copied(claim.act)]
        by_noun: dict[str, list[int]] = defaultdict(list)
        for at, claim in enumerate(claims):
            for noun in _nouns(reading, claim):
                by_noun[noun].append(at)

        earned, kept, explained = 0.0, 1.0, set[int]()
        for need in reference.needs:
            credit = _meet(need, reading, claims, by_noun, explained)
            earned += max(credit, 0)
            kept *= KEPT_PER_REFUSAL if credit < 0 else 1
        guesses = count_guesses(
            (claim for at, claim in enumerate(claims) if at not in explained),
            needed=0,
            allowed=reference.steps | self._routine,
            foreign=self._catalogue.specific_patterns & ~reference.steps,
        )
        kept *= kept_after(guesses, FREE_GUESSES + earned) * brevity(reading)
        return round(kept * earned / len(reference.needs), 6)

    def is_english(self, text: str) -> bool:
        text = text[:MAX_CHARACTERS].lower()
        words, listed = _LONG_WORD.findall(text), self._catalogue.lexicon.words
        known = sum(word in listed or _key(word) in _EMPTY_WORDS for word in words)
        foreign = sum(word in _FOREIGN_WORDS for word in text.split())
        foreign += sum(not word.isascii() for word in words)
        return known - foreign > KNOWN_SHARE * len(words)

    def names_a_fix(self, resolution: str) -> bool:
        return self._reference(resolution[:MAX_CHARACTERS]).names_a_fix

    @cached_property
    def _routine(self) -> int:
        return self._catalogue.lexicon.mask(self._catalogue.routine)

    def _is_harmful(self, reading: Reading, reference: _Reference) -> bool:
        patterns = self._catalogue.lexicon.patterns
        saving, losing = patterns[self._saving], [patterns[step] for step in self._losing]
        claims = reading.claims
        if reference.steps & saving and any(claim.advised & saving for claim in claims):
            is_reckless = loses_data(claims, saving, losing)
        else:
            is_reckless = comes_too_late(claims, saving, sum(losing))
        return is_reckless or bool(self._catalogue.harms_in(reading, reference.steps))

    def _read_reference(self, resolution: str) -> _Reference:
        if not self.is_english(resolution):
            return _Reference()
        catalogue = self._catalogue
        reading = catalogue.read_opening(resolution)
        fixes: list[_Need] = []
        others: list[_Need] = []
        causes: list[_Need] = []
        advised = catalogue.harms_in(reading, 0)
        for claim in reading.every_claim:
            act, verb = claim.act, claim.act.verb
            if act.is_negated or act.is_supposed:
                continue
            advised |= claim.advised & ~catalogue.harmful_patterns
            nouns = _nouns(reading, claim)
            # A long clause matches some steps by accident, through the nouns at its far end.
            stated = claim.advised & catalogue.specific_patterns
            stated = stated & (act.head | act.subject | (verb or UNKNOWN).alone) or stated
            if not nouns and not stated:
                continue
            if not verb or not (act.is_ordered or act.form == PAST):
                causes.append(_Need(None, "", nouns, 0))
                continue
            is_fix = stated or (verb.senses & _CHANGES and not claim.advised & self._routine)
            steps = catalogue.lexicon.whole_steps(stated or claim.advised & self._routine)
            need = _Need(verb, _key(reading.tokens[act.verb_at]), nouns, steps)
            (fixes if is_fix else others).append(need)
        needs = tuple((fixes or others or causes)[:MOST_NEEDS])
        return _Reference(needs, bool(fixes), catalogue.lexicon.whole_steps(advised))


def _nouns(reading: Reading, claim: Claim) -> tuple[str, ...]:
    act, tokens, terms = claim.act, reading.tokens, reading.terms
    keys = [
        _key(tokens[at])
        for at in range(act.start, act.end)
        if terms[at].kind <= SKIPPED
        and len(tokens[at]) > 2
        and not (act.verb and at == act.verb_at)
    ]
    return tuple([key for key in dict.fromkeys(keys) if key not in _EMPTY_WORDS])


def _meet(
    need: _Need,
    reading: Reading,
    claims: Sequence[Claim],
    by_noun: dict[str, list[int]],
    explained: set[int],
) -> float:
    """The need's credit, or -1 if the claims only go against it. Adds those that meet it."""
    meeting = [at for at, claim in enumerate(claims) if claim.advised & need.steps]
    if meeting:
        explained.update(meeting)
        return 1.0
    is_refused = any(claim.refused & need.steps for claim in claims)
    shared: dict[int, list[str]] = defaultdict(list)
    for noun in need.nouns:
        for at in by_noun.get(noun, ()):
            shared[at].append(noun)
    best = 0.0
    for at, nouns in shared.items():
        act = claims[at].act
        if not act.verb:
            continue
        if need.verb is None:
            agrees = act.verb.intervenes or bool(act.verb.senses & _CHANGES)
        else:
            agrees = _key(reading.tokens[act.verb_at])[:4] == need.verb_key[:4] or bool(
                act.verb.senses & need.verb.senses and not act.verb.opposes & need.verb.senses
            )
        if agrees and not act.is_negated:
            explained.add(at)
            is_close = 2 * len(nouns) >= len(need.nouns) or need.nouns[-1] in nouns
            best = max(best, 1.0 if is_close else ONE_NOUN_CREDIT)
        elif agrees or (need.verb and not act.is_negated and act.verb.opposes & need.verb.senses):
            is_refused = True
    return best or -float(is_refused)
