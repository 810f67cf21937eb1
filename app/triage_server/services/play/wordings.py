"""Gives each new episode today's wording, and each stored one the wording that it began with."""

from collections.abc import Awaitable

from msgspec import Struct

from triage_gym_sdk import Environment, Setup
from triage_server.playing.observations import as_json
from triage_server.playing.wording import Wording, wording_of
from triage_server.repositories.wordings import WordingRepository
from triage_server.services.once import Once

Current = tuple[int, Wording, Struct]
"""A wording's id, the wording, and its opening as the presentation made it."""


class Wordings:
    def __init__(self, stored: WordingRepository) -> None:
        self._stored = stored
        self._current: Once[tuple[int, str, str], Current] = Once()
        self._by_id: Once[int, Wording] = Once()

    def current(
        self, environment: Environment, dataset_id: int, setup: Setup, opening: Struct
    ) -> Awaitable[Current]:
        async def add() -> Current:
            wording = wording_of(environment, setup.dataset, as_json(opening))
            return await self._stored.add(dataset_id, wording), wording, opening

        return self._current.get((dataset_id, setup.task, setup.profile), add)

    def stored(self, wording_id: int) -> Awaitable[Wording]:
        return self._by_id.get(wording_id, lambda: self._stored.get(wording_id))
