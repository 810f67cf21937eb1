"""An environment's own agents, which need no model."""

from collections.abc import Sequence
from typing import Any

from triage_gym_sdk import Environment, Generator, Json, State
from triage_gym_sdk.checking.samples import start_of
from triage_server.agents.agent import Move, Turn


class BaselineAgent:
    reads_prompts = calls_tools = False

    def __init__(self, environment: Environment, name: str) -> None:
        self.name = name
        self.settings: Json = {}
        self._environment = environment

    async def act(self, turn: Turn) -> Move:
        if not turn.memory:
            turn.memory["act"] = self._environment.agent(self.name)
        return Move(action=turn.memory["act"](turn.observation))


class ScriptedAgent(BaselineAgent):
    """A demonstration. It makes the episode again from its seed, and so knows the truth."""

    def __init__(self, environment: Environment, name: str, source: Generator) -> None:
        super().__init__(environment, name)
        self._source = source

    async def act(self, turn: Turn) -> Move:
        if not turn.memory:
            _, turn.memory["actions"] = scripted_play(
                self._environment, self._source, self.name, turn.reset
            )
        return Move(action=turn.memory["actions"][turn.number - 1])


def scripted_play(
    environment: Environment, source: Generator, script: str, reset: Json
) -> tuple[State[Any], Sequence[Json]]:
    """An episode's start, and a script's actions in it."""
    choices = {key: reset[key] for key in ("task", "seed", "split", "options")}
    start = start_of(environment, source, next(iter(environment.rules.profiles)), choices)
    return start, environment.baselines.scripts()[script](start)
