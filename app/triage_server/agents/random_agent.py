"""Answers by chance: the floor that any real agent must clear."""

from triage_gym_sdk.data import Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Environment
from triage_server.agents.agent import Move, Turn


class RandomAgent:
    name = "random"
    reads_prompts = calls_tools = False

    def __init__(self, environment: Environment, action_schema: Json) -> None:
        self._environment = environment
        self._schema = action_schema
        self.settings: Json = {}

    async def act(self, turn: Turn) -> Move:
        dice = Dice("random agent", turn.seed, turn.repeat, turn.number)
        return Move(action=self._environment.random_action(turn.observation, self._schema, dice))
