"""Plays the service desk with no server."""

from itertools import count

from triage_server.environments.service_desk.environment import ENVIRONMENT as DESK
from triage_server.services.audit.samples import start_of


def start(task, level, seed=0, split="test", faults=()):
    reset = {"task": task, "seed": seed, "split": split}
    options = {"difficulty": level, "faults": list(faults)}
    return start_of(DESK, "generated", "strict", 1, reset | {"options": options})


def only_ticket(state):
    (ticket,) = state.world.tickets.values()
    return ticket


def find(task, level, wanted, faults=()):
    """The first episode whose ticket and world are as wanted."""
    for seed in count():
        assert seed < 500
        state = start(task, level, seed, faults=faults)
        if wanted(only_ticket(state), state.world):
            return state


def by_oracle(state):
    while not state.done:
        state, _ = DESK.step(state, DESK.baselines.oracle(state))
    return state


def by_runbook(state):
    act = DESK.agent("runbook")
    while not state.done:
        state, _ = DESK.step(state, act(DESK.observe(state)))
    return state


def play(state, actions):
    """These calls, and then nothing until the day is over."""
    state = DESK.play(state.setup, state.items, actions)
    while not state.done:
        state, _ = DESK.step(state, {"tool": "wait", "arguments": {"minutes": 480}})
    return state


def failed_checks(state, actions):
    failed = []
    for action in actions:
        outcome = DESK.rules.decide(state, action, {})
        failed += [check.name for check in outcome.trace.checks if not check.passed]
        state = DESK.apply(state, action, outcome)
    return failed, state
