"""What an agent sees of a world: the tickets at the start, and then each result and its news."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Struct

from triage_gym_sdk.data import Dataset, Json
from triage_gym_sdk.episode import JUDGED, State
from triage_gym_sdk.presentation import Presentation, Tool, tools_from
from triage_gym_sdk.schemas import Omissible, about
from triage_gym_sdk.world.definition import World
from triage_gym_sdk.world.game import SAY
from triage_gym_sdk.world.records import Db
from triage_gym_sdk.world.rules import Situation
from triage_gym_sdk.world.tickets import Ticket, time_of

_AS_TEXT = """

Each turn, answer with one JSON object and nothing else: {"tool": NAME, "arguments": {...}}
The tools, with ? after an argument that may be left out:
"""

_HEADINGS = {
    "look": "Find and wait",
    "diagnostic": "Look into it",
    "test": "Look into it",
    "handbook": "Read the rules",
    "talk": "Talk",
    "change": "Change",
    "close": "Close",
}
_PROMPT = """\
{% if tickets is defined %}{{ company }}, {{ time }}. {{ task_description }}
{% for ticket in tickets %}
{{ ticket|json }}{% endfor %}{% else %}[{{ time }}] {{ result|json }}\
{% for update in updates %}
Update: {{ update|json }}{% endfor %}\
{% if 0 < steps_left <= 10 %}
Calls left: {{ steps_left }}.{% endif %}{% endif %}"""


class Observation(Struct, frozen=True, kw_only=True):
    company: Omissible[str] = UNSET
    task_description: Omissible[str] = UNSET
    tickets: Omissible[list[Json]] = UNSET
    """At the start only."""
    time: str
    result: Json | None
    """Of the last call."""
    updates: list[Json]
    """What happened meanwhile."""
    steps_left: int


def first_tickets(db: Db) -> list[Json]:
    tickets = db[Ticket].values()
    return [t.in_full if len(tickets) == 1 else t.outline for t in tickets if not t.arrives]


def _signature(tool: Tool) -> str:
    arguments = []
    for name, shape in tool.arguments["properties"].items():
        notes = ("|".join(map(str, shape.get("enum", ()))), shape.get("description"))
        mark = "" if name in tool.arguments["required"] else "?"
        said = " ".join(filter(None, notes))
        arguments.append(f"{name}{mark}: {said}" if said else name + mark)
    return f"- {tool.name}({'; '.join(arguments)}): {tool.description}"


class WorldPresentation(Presentation[Situation, Observation]):
    world: World
    observation = Observation
    prompt = _PROMPT
    conversational = True

    @classmethod
    def of(cls, world: World) -> "WorldPresentation":
        named = Meta(description="The tool to call.", extra_json_schema={"enum": list(world.tools)})
        action = msgspec.defstruct(
            "ToolCall",
            [
                ("tool", Annotated[str, named]),
                ("arguments", Annotated[Json, about("As metadata.tools describes them.")], {}),
            ],
        )
        example = {"tool": next(iter(world.tools)), "arguments": {}}
        own = {
            "world": world,
            "version": world.version,
            "action": action,
            "example_action": example,
        }
        presentation: WorldPresentation = type(cls.__name__, (cls,), own)()
        return presentation

    def observe(self, state: State[Situation]) -> Observation:
        now = state.world
        task = next(task for task in self.world.tasks if task.name == state.setup.task)
        time, left = time_of(now.clock), 0 if state.done else task.max_steps - state.step_count
        if state.grades:
            return Observation(time=time, result=state.result, updates=now.updates, steps_left=left)
        db, speech = Db(now.tables), self.world.how_to_speak * (state.setup.profile == JUDGED)
        return Observation(
            company=self.world.setting(db),
            task_description=f"{task.description} {speech}".strip(),
            tickets=first_tickets(db),
            time=time,
            result=None,
            updates=[],
            steps_left=left,
        )

    def system_prompt(self, description: str, dataset: Dataset, *, with_tools: bool) -> str:
        if with_tools:
            return self.world.briefing
        return self.world.briefing + _AS_TEXT + "\n".join(map(_signature, self._tools))

    @cached_property
    def _tools(self) -> tuple[Tool, ...]:
        return tools_from({name: tool.shape for name, tool in self.world.tools.items()})

    def tools(self, dataset: Dataset) -> tuple[Tool, ...]:
        return self._tools

    def tool_groups(self) -> Mapping[str, str]:
        return {name: _HEADINGS[tool.role] for name, tool in self.world.tools.items()}

    def action_for(self, tool: str, arguments: Json) -> Json:
        return {"tool": tool, "arguments": arguments}

    def action_for_speech(self, text: str) -> Json | None:
        return {SAY: text} if self.world.how_to_speak else None
