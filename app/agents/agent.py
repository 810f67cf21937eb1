"""What every agent is given, and what it gives back. None of them can reach ground truth."""

from typing import Protocol

from msgspec import Struct

from triage_gym_sdk.data import Json


class Turn(Struct, frozen=True):
    observation: Json
    messages: list[Json]
    """The server's prompt. Empty unless the agent `reads_prompts`."""
    seed: int
    repeat: int
    number: int
    memory: Json
    """The agent's own, for the length of the episode."""


class Move(Struct, frozen=True, kw_only=True):
    action: Json = {}
    completion: str | None = None
    """A model's raw reply, for the server to parse in place of `action`."""
    usage: Json = {}


class Agent(Protocol):
    name: str
    reads_prompts: bool
    settings: Json
    """Whatever else decides its answers, kept with the run."""

    async def act(self, turn: Turn) -> Move: ...
