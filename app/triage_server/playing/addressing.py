"""Which episode a call means."""

import os
import re
import time
from functools import lru_cache
from itertools import islice

from msgspec import Struct

from triage_gym_sdk import Environment, Json
from triage_server.inputs.errors import Invalid
from triage_server.playing.spelling import (
    LONGEST_NAME,
    MOST_NAMES_LOOKED_AT,
    folded,
    near_miss,
    refuse_near_misses,
)

DEFAULT_SESSION = "default"
ADDRESSING = ("session_id", "episode_id", "request_id")

_SERVER_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_SPELLINGS = {
    **dict.fromkeys(("episodeid", "episodeuuid", "xepisodeid"), "episode_id"),
    **dict.fromkeys(("sessionid", "xsessionid"), "session_id"),
    **dict.fromkeys(("requestid", "idempotencykey"), "request_id"),
}
_KNOWN = (*ADDRESSING, "episode_uuid")


def new_episode_id() -> str:
    """A version 7 UUID: ordered by time, so that indexes grow at one end, and unguessable."""
    clock, noise = f"{time.time_ns() // 1_000_000:012x}", os.urandom(9).hex()
    return f"{clock[:8]}-{clock[8:]}-7{noise[:3]}-8{noise[3:6]}-{noise[6:]}"


def looks_like_episode_id(text: object) -> bool:
    return isinstance(text, str) and _SERVER_ID.fullmatch(text) is not None


class Address(Struct, frozen=True, gc=False):
    """Which episode a call means, as far as its URL, headers or socket say."""

    environment: Environment
    session: str | None = None
    """None for a caller whose session nobody else can reach."""
    episode_id: str | None = None
    request_key: str | None = None

    def overridden(
        self, session: str | None, episode_id: str | None, request_key: str | int | None
    ) -> "Address":
        """The address, with whatever a body says in its place."""
        return Address(
            self.environment,
            session or self.session,
            episode_id or (None if session else self.episode_id),
            self.request_key if request_key is None else str(request_key),
        )


@lru_cache(maxsize=4_096)
def _may_address(name: str) -> bool:
    spelt = folded(name)
    is_like = spelt in _SPELLINGS or spelt == "episode" or near_miss(name, _KNOWN) is not None
    return is_like and name not in ADDRESSING


def respelt(given: Json) -> Json:
    """With the names of `ADDRESSING` for their other spellings, such as a reply's `episode_uuid`.

    A call that names an episode in vain would go to another, so a near miss is refused.
    """
    names = islice(given, MOST_NAMES_LOOKED_AT)
    odd = [name for name in names if len(name) <= LONGEST_NAME and _may_address(name)]
    if not odd:
        return given
    given = given.copy()
    for name in odd:
        if folded(name) == "episode":
            # Unless it holds an id, it may be an action's own field, or a trainer's counter.
            meant = "episode_id" if looks_like_episode_id(given[name]) else None
        elif (meant := _SPELLINGS.get(folded(name))) is None:
            refuse_near_misses([name], _KNOWN)
        if meant and (value := given.pop(name)) is not None:
            given[meant] = _the_one_meant(meant, given.get(meant), value)
    return given


def _the_one_meant(name: str, one: object, other: object) -> object:
    if one is None or one == other:
        return other
    # A reply's `metadata` holds both an episode's alias and its id.
    ids = list(filter(looks_like_episode_id, (one, other)))
    if name != "episode_id" or len(ids) != 1:
        raise Invalid(f"{name} is given twice. Give it once.", field=name)
    return ids[0]
