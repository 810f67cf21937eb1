"""Gives each new episode today's wording, and each stored one the wording that it began with."""

from collections.abc import Awaitable

from msgspec import Struct

from triage_gym_sdk import Dataset, Environment, Json, Setup
from triage_gym_sdk.prompts import render_prompt
from triage_server.repositories.wordings import Wording, WordingRepository
from triage_server.services.once import Once
from triage_server.services.play.observations import as_json

Current = tuple[int, Wording, Struct]
"""A wording's id, the wording, and its opening as the presentation made it."""

# Without this, small models tend to answer in prose.
CUE = "\n\nJSON:"
_TOOL_CUE = "\n\nGive that answer by calling a tool."


def prompt_text(wording: Wording, observation: Json, *, with_tools: bool = False) -> str:
    cue = wording.tool_cue if with_tools else wording.cue
    return render_prompt(wording.prompt, observation) + cue


def chat_messages(wording: Wording, observation: Json, *, with_tools: bool = False) -> list[Json]:
    return [
        {"role": "system", "content": wording.tool_system if with_tools else wording.system},
        {"role": "user", "content": prompt_text(wording, observation, with_tools=with_tools)},
    ]


def wording_of(environment: Environment, dataset: Dataset, opening: Json) -> Wording:
    presentation, description = environment.presentation, environment.description
    # A conversation's system prompt says how to answer once, for all its turns.
    cue, tool_cue = ("", "") if presentation.conversational else (CUE, _TOOL_CUE)
    return Wording(
        version=presentation.version,
        system=presentation.system_prompt(description, dataset, with_tools=False),
        prompt=presentation.prompt,
        cue=cue,
        tools=[tool.as_function for tool in presentation.tools(dataset)],
        tool_system=presentation.system_prompt(description, dataset, with_tools=True),
        tool_cue=tool_cue,
        conversational=presentation.conversational,
        opening=opening,
    )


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
