"""Plays environments on their shipped datasets, with no server."""

from triage_gym_sdk.episode import Setup
from triage_gym_sdk.prompts import render_prompt
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped


def start(name, task=None, *, seed=42, dataset="builtin", ticket_id=None, **options):
    """The environment and the first state of one of its episodes."""
    environment = ENVIRONMENTS[name]
    source = read_shipped(environment, dataset)
    rules, options = environment.rules, {"split": "train", "profile": "published"} | options
    options.setdefault("reward_version", rules.profiles[options["profile"]])
    setup = Setup(task=rules.task(task).name, seed=seed, dataset=source.dataset, **options)
    slots = [source.locate(ticket_id)] if ticket_id else environment.rules.pick(setup)
    return environment, environment.start(setup, [source.item(slot) for slot in slots])


def finish(environment, state, policy):
    """The last state, when `policy(state)` chooses every action."""
    while not state.done:
        state, _ = environment.step(state, policy(state))
    return state


def prompt(environment, state):
    return render_prompt(environment.presentation.prompt, environment.observe(state))


def told(environment, state):
    """All that an agent is shown of a state."""
    observation, extra = environment.observe(state), environment.compatibility
    return observation, extra.info(state), extra.state_fields(state, observation)
