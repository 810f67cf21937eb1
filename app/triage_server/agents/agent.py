"""What every agent is given, and what it gives back. None is given ground truth."""

from typing import Protocol

from msgspec import Struct

from triage_gym_sdk import EndReason, Json


class Turn(Struct, frozen=True, kw_only=True):
    observation: Json
    messages: list[Json] = []
    """The server's prompt, or the conversation so far. Empty unless the agent `reads_prompts`."""
    tools: list[Json] = []
    """In OpenAI's format. Empty unless it `calls_tools`."""
    reset: Json = {}
    """The task, dataset, split and options that the episode was started with."""
    seed: int
    repeat: int
    number: int
    memory: Json = {}
    """The agent's own, for the length of the episode."""


class Move(Struct, frozen=True, kw_only=True):
    action: Json = {}
    completion: str | None = None
    """A model's raw reply, for the server to read in place of `action`."""
    message: Json | None = None
    """Or its whole message, with any tool calls."""
    finish_reason: str | None = None
    confidence: float | None = None
    """In the labels of a model's reply, from its log-probabilities."""
    usage: Json = {}
    sent: Json = {}
    """The sampling parameters that a model's API took."""


class Refused(Exception):
    """A model's API won't take this conversation, though it takes others."""

    def __init__(self, cause: str, end_reason: EndReason) -> None:
        super().__init__(cause)
        self.end_reason = end_reason


class Agent(Protocol):
    name: str
    reads_prompts: bool
    calls_tools: bool
    settings: Json
    """Whatever else decides its answers, kept with the run."""

    async def act(self, turn: Turn) -> Move: ...
