"""The prompts and tools that an episode is shown. It keeps those that it began with."""

from msgspec import Struct

from triage_gym_sdk import Dataset, Environment, Json
from triage_gym_sdk.prompts import render_prompt

# Without this, small models tend to answer in prose.
_CUE = "\n\nJSON:"
_TOOL_CUE = "\n\nGive that answer by calling a tool."


class Wording(Struct, frozen=True, kw_only=True):
    version: int
    system: str
    prompt: str
    """A template."""
    cue: str = ""
    """What follows the prompt."""
    tools: list[Json] = []
    """In OpenAI's format. A model that is given them has the next two in place of the above."""
    tool_system: str = ""
    tool_cue: str = ""
    conversational: bool = False
    opening: Json = {}
    """Some episode's first observation. Each other one is stored as its difference from this."""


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
    cue, tool_cue = ("", "") if presentation.conversational else (_CUE, _TOOL_CUE)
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
