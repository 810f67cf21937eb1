"""Gives each new episode today's wording, and each stored one the wording that it began with."""

from collections.abc import Awaitable

from app.prompts import render_prompt
from app.repositories.wordings import Wording, WordingRepository
from app.services.once import Once
from triage_gym_sdk import Environment, Json, Setup

# Without this, small models tend to answer in prose.
CUE = "\n\nJSON:"


def chat_messages(wording: Wording, observation: Json) -> list[Json]:
    return [
        {"role": "system", "content": wording.system},
        {"role": "user", "content": render_prompt(wording.prompt, observation)},
    ]


def wording_of(environment: Environment, opening: Json) -> Wording:
    presentation = environment.presentation
    return Wording(
        version=presentation.version,
        system=presentation.system_prompt(environment.description),
        prompt=presentation.prompt + CUE,
        opening=opening,
    )


class Wordings:
    def __init__(self, stored: WordingRepository) -> None:
        self._stored = stored
        self._current: Once[tuple[int, str, str], tuple[int, Wording]] = Once()
        self._by_id: Once[int, Wording] = Once()

    def current(
        self, environment: Environment, dataset_id: int, setup: Setup, opening: Json
    ) -> Awaitable[tuple[int, Wording]]:
        async def add() -> tuple[int, Wording]:
            wording = wording_of(environment, opening)
            return await self._stored.add(dataset_id, wording), wording

        return self._current.get((dataset_id, setup.task, setup.profile), add)

    def stored(self, wording_id: int) -> Awaitable[Wording]:
        return self._by_id.get(wording_id, lambda: self._stored.get(wording_id))
