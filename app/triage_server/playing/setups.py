"""Turns a reset's choices into a setup."""

import random

from triage_gym_sdk import PUBLISHED, SPLITS, STRICT, Dataset, Environment, Setup
from triage_server.inputs.errors import Invalid
from triage_server.playing.commands import Reset


def splits_of(dataset: Dataset) -> list[str]:
    return [split for split in SPLITS if split in dataset.sizes]


def profile_named(environment: Environment, name: str) -> str:
    profile = name.strip().casefold()
    if profile not in environment.rules.profiles:
        known = ", ".join(environment.rules.profiles)
        raise Invalid(f"There is no profile {name!r}. Choose from: {known}.", field="profile")
    return profile


def setup_for(environment: Environment, dataset: Dataset, reset: Reset) -> Setup:
    split = reset.split.strip().casefold() if reset.split else splits_of(dataset)[0]
    if split not in dataset.sizes:
        known = ", ".join(splits_of(dataset))
        raise Invalid(
            f"Dataset {dataset.name!r} has no split {reset.split!r}. It has: {known}.",
            field="split",
        )
    profiles = environment.rules.profiles
    if reset.profile:
        profile = profile_named(environment, reset.profile)
    else:
        usual = PUBLISHED if dataset.origin == "builtin" else STRICT
        profile = next((each for each in (usual, STRICT) if each in profiles), next(iter(profiles)))
    seed = environment.rules.default_seed if reset.seed is None else reset.seed
    return Setup(
        task=environment.rules.task(reset.task_name).name,
        seed=random.getrandbits(31) if seed is None else seed,
        dataset=dataset,
        split=split,
        profile=profile,
        reward_version=profiles[profile],
        episode_length=reset.episode_length,
        options=reset.options(environment),
    )
