"""Scores free text against a reference answer that comes with no rubric."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from triage_server.environments.common.prose.v1.negation import Polarity
from triage_server.environments.common.prose.v1.rubric import MAX_CHARACTERS
from triage_server.environments.common.prose.v1.synonyms import ACTIONS
from triage_server.environments.common.prose.v1.words import read_stems, read_words

CHANCE_OVERLAP = 0.15
"""Any two help desk answers share a few words, so this much earns nothing."""

_EMPTY_WORDS = frozenset(
    read_stems(
        """
        about after again all also am and any are as at be been before being both but by can could
        dear do each for from get had has have he hello her here hi him hope how i if in into is
        issue it just know let may me more need no not now of on once or other problem regards she
        should so some sorry such team than thank that them then there these they this those ticket
        to us user very was we were what when where which while who will with would you
        """
    )
)

Term = tuple[str, bool]
"""A stem, and whether it is negated."""


def overlap(text: str, reference: str, *, ticket: Sequence[str]) -> float:
    """F1 over the words that the ticket does not already hold. Words that share a sense match."""
    if text == reference.strip():
        return 1.0
    if len(text) > max(MAX_CHARACTERS, 2 * len(reference)):
        return 0.0
    in_ticket = {stem for part in ticket for stem in read_stems(part)}
    given, wanted = _terms(text, in_ticket), _terms(reference, in_ticket)
    matched = len(given & wanted)
    senses = _senses()
    spare = sorted(given - wanted)
    for stem, negated in sorted(wanted - given):
        meanings = senses.get(stem, set())
        for other in spare:
            if other[1] == negated and not meanings.isdisjoint(senses.get(other[0], ())):
                spare.remove(other)
                matched += 1
                break
    f1 = 2 * matched / (len(given) + len(wanted)) if matched else 0.0
    return max(0.0, (f1 - CHANCE_OVERLAP) / (1 - CHANCE_OVERLAP))


def _terms(text: str, in_ticket: set[str]) -> set[Term]:
    return {
        (word.stem, word.polarity is not Polarity.PLAIN)
        for word in read_words(text)
        if word.stem not in _EMPTY_WORDS and word.stem not in in_ticket
    }


@cache
def _senses() -> dict[str, set[str]]:
    """The sets of synonyms that each one-word action belongs to."""
    senses = defaultdict(set)
    for name, wordings in ACTIONS.items():
        for wording in wordings.split(","):
            if len(stems := read_stems(wording)) == 1:
                senses[stems[0]].add(name)
    return dict(senses)
