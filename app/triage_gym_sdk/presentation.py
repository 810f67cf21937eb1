"""The part of an environment that an agent sees: observations, prompts and tools."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Generic, TypeVar

from msgspec import Struct

from triage_gym_sdk.data import Dataset, Json
from triage_gym_sdk.episode import State, World
from triage_gym_sdk.schemas import schema_of

Observation = TypeVar("Observation", bound=Struct)


class Tool(Struct, frozen=True, kw_only=True):
    name: str
    description: str
    arguments: Json
    """A JSON Schema."""

    @property
    def as_function(self) -> Json:
        """In OpenAI's format."""
        function = {"name": self.name, "description": self.description}
        return {"type": "function", "function": function | {"parameters": self.arguments}}


class Presentation(ABC, Generic[World, Observation]):
    version: ClassVar[int] = 1
    """Raise it whenever the same state would be shown otherwise."""
    observation: type[Observation]
    action: ClassVar[type[Struct]]
    """The shape of a well-formed action. `Rules.decide` is given any JSON object all the same."""
    example_action: ClassVar[Json]
    prompt: ClassVar[str]
    """A Jinja template of the observation's fields, as a model reads them.

    It is text and not code so that it can be stored: an episode keeps the one it began with.
    """
    conversational: ClassVar[bool] = False
    """Whether a prompt shows only what is new, so that a model needs all the earlier ones."""

    @abstractmethod
    def observe(self, state: State[World]) -> Observation: ...

    def system_prompt(self, description: str, dataset: Dataset, *, with_tools: bool) -> str:
        """`with_tools` is for a model that is given the tools as functions to call."""
        return f"{description} {'Answer by calling a tool.' if with_tools else 'Answer in JSON.'}"

    def action_schema(self, dataset: Dataset) -> Json:
        return schema_of(self.action, dataset)

    def tools(self, dataset: Dataset) -> tuple[Tool, ...]:
        description = "Submit your answer for the ticket in front of you."
        arguments = self.action_schema(dataset)
        return (Tool(name="triage", description=description, arguments=arguments),)

    def tool_groups(self) -> Mapping[str, str]:
        """A heading for each tool, for somebody who plays by hand."""
        return {}

    def action_for(self, tool: str, arguments: Json) -> Json:
        """The action that a call of one of the tools means."""
        return arguments

    def action_for_speech(self, text: str) -> Json | None:
        """Under `judged`, the action that a message with no call means, if it means one."""
        return None


def tools_from(
    shapes: Mapping[str, type[Struct]], dataset: Dataset | None = None
) -> tuple[Tool, ...]:
    """A tool for each Struct: its docstring describes it, and its fields are the arguments."""
    tools = []
    for name, shape in shapes.items():
        arguments = schema_of(shape, dataset)
        description = " ".join(arguments.pop("description").split())
        del arguments["title"]
        tools.append(Tool(name=name, description=description, arguments=arguments))
    return tuple(tools)
