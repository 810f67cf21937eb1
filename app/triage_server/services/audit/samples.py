"""Starts an episode of an installed environment, with no server."""

from typing import Any

from triage_gym_sdk import Environment, Json, State
from triage_gym_sdk.checking import samples
from triage_server.installed.seed_files import read_shipped


def start_of(
    environment: Environment, dataset: str, profile: str, version: int, reset: Json
) -> State[Any]:
    assert environment.rules.pays(profile, version)
    return samples.start_of(environment, read_shipped(environment, dataset), profile, reset)
