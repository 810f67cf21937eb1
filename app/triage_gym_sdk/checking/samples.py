"""Episodes and actions that try an environment out."""

from collections.abc import Iterator
from typing import Any

from triage_gym_sdk.data import Dataset, Generator, Json
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import Setup, State
from triage_gym_sdk.seeds import Seeds

_ODD_VALUES: tuple[object, ...] = (
    *(None, True, 0, -1, 2.5, 2**62, "", " ", "nan", "1e999", "\ufffd", "{{ 7 * 7 }}", "x" * 5_000),
    *([], {}, [None, [1]], {"a": {"b": []}}, ["T1", 2]),
)


def setup_of(environment: Environment, dataset: Dataset, profile: str, reset: Json) -> Setup:
    """`reset` holds the task and the seed, and perhaps the split and options."""
    given: Json = {"split": next(iter(dataset.sizes))} | reset
    version = environment.rules.profiles[profile]
    return Setup(dataset=dataset, profile=profile, reward_version=version, **given)


def start_of(environment: Environment, source: Generator, profile: str, reset: Json) -> State[Any]:
    setup = setup_of(environment, source.dataset, profile, reset)
    return environment.start(setup, [source.item(slot) for slot in environment.rules.pick(setup)])


def starts(seeds: Seeds) -> Iterator[State[Any]]:
    """One for each dataset, profile and task."""
    environment, rules = seeds.environment, seeds.environment.rules
    for source in map(seeds.read, environment.data.names):
        for profile in rules.profiles_without_a_judge:
            for task in dict.fromkeys((*rules.tasks, rules.task(None))):
                yield start_of(environment, source, profile, {"task": task.name, "seed": 1})


def odd_action(environment: Environment, state: State[Any], dice: Dice) -> Json:
    """A right action with some values spoilt, so that the rules' deeper paths are reached."""

    def spoilt(action: Json) -> Json:
        return {
            key: dice.choice(_ODD_VALUES)
            if dice.chance(0.3)
            else (spoilt(value) if isinstance(value, dict) else value)
            for key, value in (action | {"unknown": 1}).items()
            if not dice.chance(0.5 if key == "unknown" else 0.1)
        }

    return spoilt(environment.baselines.oracle(state))
