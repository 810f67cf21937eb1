"""Episodes in play, and the bounded cache that spares their steps a read. It is never the truth."""

import os
import re
import time
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct

from triage_gym_sdk import Grade, Json, Progress
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import State
from triage_server.repositories.wordings import Wording

Standing = TypeVar("Standing", bound=Progress, covariant=True)

# Rough bytes of Python objects, apart from the text that they hold.
EPISODE_WEIGHT = 4_000
STEP_WEIGHT = 2_000

_SERVER_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")


def new_episode_id() -> str:
    """A version 7 UUID: ordered by time, so that indexes grow at one end, and unguessable."""
    clock, noise = f"{time.time_ns() // 1_000_000:012x}", os.urandom(9).hex()
    return f"{clock[:8]}-{clock[8:]}-7{noise[:3]}-8{noise[3:6]}-{noise[6:]}"


def looks_like_episode_id(text: str) -> bool:
    return _SERVER_ID.fullmatch(text) is not None


class Answered(Struct, frozen=True):
    """One step that a model's reply made, and what came of it."""

    number: int
    action: Json
    grade: Grade
    observation: Json
    done: bool
    reading: str | None
    note: str


class Episode(Struct, Generic[Standing], frozen=True, kw_only=True, gc=False):
    id: str
    environment: Environment
    state: Standing
    observation: Json
    typed: Struct | None = None
    """The observation as its presentation made it, unless it was read from the database."""
    wording: Wording
    alias: str | None = None
    prompt: bool = False
    tools: bool = False
    answered: Sequence[Answered] = ()
    """The steps of the request that led here, if it was a model's reply."""
    left_out_of: str | None = None
    """The run that its reset named, if that run was closed to it."""
    requests: frozenset[str] = frozenset()
    """The idempotency keys of its steps."""
    weight: int = EPISODE_WEIGHT


class EpisodeCache:
    def __init__(self, capacity_bytes: int) -> None:
        self._capacity = capacity_bytes
        self._weight = 0
        self._episodes: OrderedDict[str, Episode[State[Any]]] = OrderedDict()
        self.get = self._episodes.get

    def put(self, episode: Episode[State[Any]]) -> None:
        self.discard(episode.id)
        if episode.state.done:
            return
        self._episodes[episode.id] = episode
        self._weight += episode.weight
        while self._weight > self._capacity:
            self._weight -= self._episodes.popitem(last=False)[1].weight

    def discard(self, episode_id: str) -> None:
        if old := self._episodes.pop(episode_id, None):
            self._weight -= old.weight
