"""Plays the service desk with no server."""

from triage_gym_sdk.checking.samples import start_of
from triage_gym_sdk.world import Case, Draw, Step, Ticket
from triage_server.environments.service_desk.environment import ENVIRONMENT as DESK
from triage_server.installed.seed_files import read_shipped

SCENARIOS = read_shipped(DESK, "generated")


def start(task, level, seed=0, split="test", faults=(), profile="strict"):
    reset = {"task": task, "seed": seed, "split": split}
    options = {"difficulty": level, "faults": list(faults)}
    return start_of(DESK, SCENARIOS, profile, reset | {"options": options})


def runbook(*episode, **more):
    return DESK.baselines.reference(start(*episode, **more))


def fix_and_close():
    """The two calls that win seed 5 of `spooler_stopped` at level 1 of train."""
    actions = runbook("fix", 1, 5, "train", ["spooler_stopped"])
    return [each for each in actions if each["tool"] in ("repair_device", "resolve_ticket")]


def game(task, level, seed=0, *kinds, twisted=None, split="test"):
    return SCENARIOS.game(Draw(task, level, split, seed, kinds, twisted))


def games(task, level, *kinds, wanted=lambda game: True, count=1, twisted=None):
    """The first few that are as wanted."""
    every = (game(task, level, seed, *kinds, twisted=twisted) for seed in range(600))
    found = filter(wanted, every)
    return [next(found) for _ in range(count)]


def case_of(game):
    (case,) = game.db[Case].values()
    return case


def ticket_of(game):
    return game.db[Ticket][case_of(game).id]


def is_work(game):
    return case_of(game).endings[0].how == "resolved"


def steps(*calls):
    return [Step("change", call) for call in calls]


def playing(game, *parts):
    """A game of one ticket, after these steps."""
    return game.played({case_of(game).id: [step for part in parts for step in part]})


def score(game, profile="strict"):
    return game.marks.score(profile)


def failed(game):
    return [name for mark in game.marks.tickets for name in mark.failed]
