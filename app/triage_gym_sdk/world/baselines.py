"""A world's agents that need no model, and its part in the audit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import ClassVar

from triage_gym_sdk.audit.arena import Arena, Proof, Trial, mean_score
from triage_gym_sdk.baselines import Baselines
from triage_gym_sdk.data import Generator, Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import State
from triage_gym_sdk.world.audit.proofs import prove
from triage_gym_sdk.world.game import Game
from triage_gym_sdk.world.presentation import Observation
from triage_gym_sdk.world.records import Db
from triage_gym_sdk.world.rules import Situation, WorldRules
from triage_gym_sdk.world.scenarios import Scenarios
from triage_gym_sdk.world.tickets import wait

_RANDOM_CALLS = 60


class WorldBaselines(Baselines[Situation, Observation]):
    audited_options: ClassVar = [{"difficulty": level} for level in (1, 3, 10)]

    def __init__(self, rules: WorldRules) -> None:
        self._rules, self._world = rules, rules.world
        self._reference = lru_cache(maxsize=8)(self._play_reference)

    def _play_reference(self, scenario: str, most_steps: int) -> Sequence[Json]:
        game = Game(self._world, Db(self._world.opened(scenario)), most_steps)
        return [turn.action for turn in game.played().turns]

    def reference(self, state: State[Situation]) -> Sequence[Json]:
        most_steps = self._rules.task(state.setup.task).max_steps
        return self._reference(state.items[0].scene or "", most_steps)

    def oracle(self, state: State[Situation]) -> Json:
        actions = self.reference(state)
        return actions[min(state.step_count, len(actions) - 1)]

    def scripts(self) -> Mapping[str, Callable[[State[Situation]], Sequence[Json]]]:
        return {"runbook": self.reference}

    def agents(self) -> Mapping[str, Callable[[], Callable[[Observation], Json]]]:
        return {"keyword": self._keyword}

    def _keyword(self) -> Callable[[Observation], Json]:
        planned: list[Json] = []

        def act(observation: Observation) -> Json:
            for ticket in _new_tickets(observation):
                planned.extend(call.action for call in self._world.first_try(ticket))
            return planned.pop(0) if planned else wait(480).action

        return act

    def random(self, observation: Observation, schema: Json, dice: Dice) -> Json:
        return self.random_call(list(_words(observation)), dice)

    def random_call(self, seen: Sequence[str], dice: Dice) -> Json:
        """Any tool, with each argument one of its choices, or one of the words that were seen."""
        tool = dice.choice(list(self._world.tools.values()))
        arguments: Json = {}
        for name, shape in tool.arguments.items():
            hint = f"{name.removesuffix('_id')}:"
            likely = [word for word in seen if word.startswith(hint)] or seen or [":"]
            if "enum" in shape:
                arguments[name] = dice.choice(shape["enum"])
            elif shape.get("type") == "string":
                arguments[name] = dice.choice(likely).partition(":")[2]
            elif shape.get("type") == "boolean":
                arguments[name] = dice.chance(0.5)
            else:
                arguments[name] = 1 + dice.below(60)
        return {"tool": tool.name, "arguments": arguments}

    def play_at_random(
        self, environment: Environment, state: State[Situation], dice: Dice
    ) -> State[Situation]:
        """It remembers what it has seen, and is ended after 60 calls."""
        seen: dict[str, None] = {}
        while not state.done and state.step_count < _RANDOM_CALLS:
            seen |= dict.fromkeys(_words(environment.presentation.observe(state)))
            state, _ = environment.step(state, self.random_call(list(seen), dice))
        if state.done:
            return state
        return environment.apply(state, None, environment.end(state, "truncated"))

    def trial(self, arena: Arena) -> Trial:
        environment, dice = arena.environment, Dice("random", arena.first.seed)
        idle = [environment.apply(s, None, environment.end(s, "stopped")) for s in arena.starts]
        cheats = {
            "keyword": arena.play_agent("keyword"),
            "random": [self.play_at_random(environment, state, dice) for state in arena.starts],
        }
        gap = max(0.0, *map(mean_score, cheats.values()))
        return Trial(idle=idle, honest={}, cheats=cheats, gap=gap, faults={})

    def proofs(self, source: Generator, seed: int, tickets: int) -> Iterator[Proof]:
        assert isinstance(source, Scenarios)
        return prove(source, seed, tickets)


def _new_tickets(observation: Observation) -> list[Json]:
    arrivals = [each["new_ticket"] for each in observation.updates if "new_ticket" in each]
    return [*(observation.tickets or ()), *arrivals]


def _words(observation: Observation) -> Iterator[str]:
    """Each short text in it, after the key that it stands under."""
    left = [("ticket", ticket) for ticket in _new_tickets(observation)]
    left.append(("", observation.result or {}))
    while left:
        key, value = left.pop()
        if isinstance(value, dict):
            left += [(key if name == "id" else name, inner) for name, inner in value.items()]
        elif isinstance(value, list):
            left += [(key, inner) for inner in value]
        elif isinstance(value, str) and " " not in value:
            yield f"{key}:{value}"
