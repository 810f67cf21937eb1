"""Episodes and actions that try an environment out."""

from collections.abc import Iterator
from typing import Any

from triage_gym_sdk import Dice, Environment, Json, Setup, State
from triage_server.installed.seed_files import read_shipped

_ODD_VALUES: tuple[object, ...] = (
    *(None, True, 0, -1, 2.5, 2**62, "", " ", "nan", "1e999", "\ufffd", "{{ 7 * 7 }}", "x" * 5_000),
    *([], {}, [None, [1]], {"a": {"b": []}}, ["T1", 2]),
)


def start_of(
    environment: Environment, dataset: str, profile: str, version: int, reset: Json
) -> State[Any]:
    """`reset` holds the task and the seed, and perhaps the split and options."""
    source = read_shipped(environment, dataset)
    given: Json = {"split": next(iter(source.dataset.sizes))} | reset
    setup = Setup(dataset=source.dataset, profile=profile, reward_version=version, **given)
    return environment.start(setup, [source.item(slot) for slot in environment.rules.pick(setup)])


def starts(environment: Environment) -> Iterator[State[Any]]:
    """One for each dataset, profile and task."""
    rules = environment.rules
    for dataset in environment.data.names:
        for profile, version in rules.profiles_without_a_judge.items():
            for task in dict.fromkeys((*rules.tasks, rules.task(None))):
                yield start_of(
                    environment, dataset, profile, version, {"task": task.name, "seed": 1}
                )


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
