"""An environment's own agents, which need no model."""

from collections.abc import Sequence
from typing import Any

from triage_gym_sdk import Environment, Json, State
from triage_gym_sdk.checking.samples import start_of
from triage_server.agents.agent import Move, Turn
from triage_server.installed.seed_files import read_shipped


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

    async def act(self, turn: Turn) -> Move:
        if not turn.memory:
            _, turn.memory["actions"] = scripted_play(self._environment, self.name, turn.reset)
        return Move(action=turn.memory["actions"][turn.number - 1])


def scripted_play(
    environment: Environment, script: str, reset: Json
) -> tuple[State[Any], Sequence[Json]]:
    """An episode's start, and a script's actions in it."""
    source = read_shipped(environment, reset["dataset"])
    choices = {key: reset[key] for key in ("task", "seed", "split", "options")}
    start = start_of(environment, source, next(iter(environment.rules.profiles)), choices)
    return start, environment.baselines.scripts()[script](start)
