"""Counts the steps of a text that have nothing to do with its ticket."""

from collections.abc import Iterable

from triage_server.environments.common.prose.english.reading import Claim

KEPT_PER_GUESS = 0.5
LOOSE_GUESS = 0.4
ACCIDENTAL_PATTERNS = 6
PATTERNS_PER_GUESS = 2


def count_guesses(claims: Iterable[Claim], *, needed: int, allowed: int, foreign: int) -> float:
    """Each `foreign` step is one, and so is a change that is no step at all.

    Wide word lists match ordinary talk by accident, so a loose match weighs little. It weighs in
    full if no need is met firmly, or vagueness would be a way to hedge.
    """
    firm = loose = advised = 0
    loose_weight = 1.0
    for claim in claims:
        act = claim.act
        advised |= claim.advised
        if claim.advised & allowed:
            if loose_weight == 1 and is_firm(claim, needed):
                loose_weight = LOOSE_GUESS
        elif steps := claim.advised & foreign:
            if is_firm(claim, steps):
                firm += 1
            else:
                loose += 1
        elif act.verb and act.verb.intervenes and act.is_ordered and not act.is_negated:
            loose += 1
    # One verb may be followed by any number of things.
    spread = ((advised & foreign).bit_count() - ACCIDENTAL_PATTERNS) / PATTERNS_PER_GUESS
    return max(firm + loose * loose_weight, spread)


def kept_after(guesses: float, free: float) -> float:
    kept: float = KEPT_PER_GUESS ** max(0.0, guesses - free)
    return kept


def is_firm(claim: Claim, steps: int) -> bool:
    """An order, with the step's own verb or noun at its heart."""
    act = claim.act
    if not act.verb or not act.is_ordered or act.shares_verb:
        return False
    return bool(claim.advised & steps & (act.head | act.verb.alone))
