"""An environment's own agents, which need no model."""

from triage_gym_sdk import Environment, Json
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
