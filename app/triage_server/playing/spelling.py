"""Tells a misspelt name from one that is merely unknown, which a trainer's rows are full of."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from triage_server.inputs.errors import Invalid

MOST_NAMES_LOOKED_AT = 500
LONGEST_NAME = 40
_SHORT, _LONG = 4, 10


def folded(name: str) -> str:
    """The same for `episodeId`, `Episode-ID` and `episode_id`."""
    return "".join(filter(str.isalnum, name.casefold()))


def _is_within(slips: int, one: str, other: str) -> bool:
    """A slip is a letter that is added, dropped, changed, or swapped with the next."""
    if one == other or not slips or abs(len(one) - len(other)) > slips:
        return one == other
    while one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return any(_is_within(slips - 1, *rest) for rest in rests)


def _is_near(given: str, known: str) -> bool:
    if len(known) <= _SHORT and sorted(given) != sorted(known):
        # One letter makes another word of a short one, such as `mask` or `speed`.
        is_longer = len(given) > len(known) and not given.startswith(known)
        if given[:1] != known[0] or (is_longer and set(given) != set(known)):
            return False
    return _is_within(1 if len(known) < _LONG else 2, given, known)


@lru_cache(maxsize=4_096)
def near_miss(name: str, known: tuple[str, ...]) -> str | None:
    given = folded(name)
    return next((each for each in known if _is_near(given, folded(each))), None)


def refuse_near_misses(names: Iterable[str], known: tuple[str, ...]) -> None:
    for name in islice(names, MOST_NAMES_LOOKED_AT):
        if name not in known and len(name) <= LONGEST_NAME and (meant := near_miss(name, known)):
            raise Invalid(f"{name!r} is unknown. Did you mean {meant!r}?", field=name)
