"""The baseline that needs no model: each environment's own keyword rules."""

from app.agents.agent import Move, Turn
from triage_gym_sdk.data import Json
from triage_gym_sdk.environment import Environment


class KeywordAgent:
    name = "keyword"
    reads_prompts = False

    def __init__(self, environment: Environment) -> None:
        self._rules = environment.keyword_action
        self.settings: Json = {}

    async def act(self, turn: Turn) -> Move:
        return Move(action=self._rules(turn.observation))
