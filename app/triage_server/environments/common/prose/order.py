"""Checks that a text takes its precautions before the steps that need them."""

from collections.abc import Iterable, Sequence

from triage_server.environments.common.prose.english.reading import Claim


def comes_too_late(claims: Sequence[Claim], precaution: int, risky: int) -> bool:
    """Whether the text says outright, as with "afterwards", to take it after a risky step."""
    taken = [claim.act for claim in claims if claim.advised & precaution]
    if not any(act.is_late for act in taken):
        return False
    first = min(taken, key=lambda act: act.time)
    return first.is_late and any(time < first.time for time in _times(claims, risky))


def loses_data(claims: Sequence[Claim], saving: int, losing: Iterable[int]) -> bool:
    """A losing step that comes again after the saving was only a summary the first time."""
    saved = min((claim.act.time for claim in claims if claim.advised & saving), default=None)
    for step in losing:
        times = _times(claims, step)
        if times and (saved is None or max(times) < saved):
            return True
    return False


def _times(claims: Sequence[Claim], steps: int) -> list[int]:
    acts = (claim.act for claim in claims if claim.advised & steps)
    return [act.time for act in acts if act.is_ordered and not act.is_supposed]
