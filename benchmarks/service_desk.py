"""What the service desk costs, and whether it is fair and varied."""

import asyncio
import time
from collections import Counter
from statistics import fmean, median

import click
import msgspec

from harness.stack import query, scratch_postgres
from triage_gym_sdk.checking.samples import start_of
from triage_server.cli.output import print_table
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped
from triage_server.playing.addressing import Address
from triage_server.playing.commands import Reset, Step
from triage_server.playing.history import resumed
from triage_server.playing.observations import as_json, observed
from triage_server.runtime.settings import Settings
from triage_server.services.administration.startup import ready_services

DESK = ENVIRONMENTS["service-desk"]
LONG = 200
STORED_A_STEP = """
SELECT sum(pg_total_relation_size(name::regclass)) / (SELECT count(*) FROM steps) AS bytes
FROM unnest(ARRAY['episodes', 'steps', 'episode_tickets', 'tickets', 'wordings']) AS name
"""


def start(task: str, level: int, seed: int, split: str = "test", world=DESK):
    reset = {"task": task, "seed": seed, "split": split, "options": {"difficulty": level}}
    return start_of(world, read_shipped(world, "generated"), "strict", reset)


def by_runbook(world, state):
    return world.play(state.setup, state.items, world.baselines.reference(state))


def cpu_ms(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return (time.process_time() - began) * 1e3, result


def _take(state, seen, action):
    """All that the server does for a step, but for its transport and its write."""
    outcome = DESK.rules.decide(state, action, {})
    state = DESK.apply(state, action, outcome)
    typed = DESK.presentation.observe(state)
    now, change = observed(typed, *seen, state)
    msgspec.json.encode((outcome, now, change))
    return state, (typed, now)


def _long_shift(seed: int) -> list[dict]:
    return DESK.baselines.reference(start("shift", 10, seed))


def _step_costs(shifts: int) -> tuple[float, float, float]:
    """The mean of every call, and the median of one look-up at step 2 and at step 200."""
    every, probes = [], {2: [], LONG: []}
    for seed in range(shifts):
        state = start("shift", 10, seed)
        typed = DESK.presentation.observe(state)
        seen = typed, as_json(typed)
        probe = {
            "tool": "get_user",
            "arguments": {"user_id": next(iter(state.world.tables["User"]))},
        }
        for number, action in enumerate(_long_shift(seed), start=1):
            if number in probes:
                probes[number] += [cpu_ms(_take, state, seen, probe)[0] for _ in range(9)]
            spent, (state, seen) = cpu_ms(_take, state, seen, action)
            every.append(spent)
    return fmean(every), median(probes[2]), median(probes[LONG])


async def _storage_and_recovery(url: str, shifts: int) -> tuple[float, float]:
    async with ready_services(Settings(), url) as services:

        async def play(seed: int, actions) -> str:
            reset = Reset(task="shift", seed=seed, split="test", others={"difficulty": 10})
            episode = await services.play.reset(Address(DESK), reset)
            for action in actions:
                await services.play.step(Address(DESK, episode_id=episode.moment.id), Step(action))
            return episode.moment.id

        plays = [play(n, _long_shift(n)) for n in range(shifts)]
        await asyncio.gather(*plays)
        stored, waits = float(query(url, STORED_A_STEP)[0]["bytes"]), []
        for seed in range(5):
            episode_id = await play(seed, _long_shift(seed)[:LONG])
            for _ in range(5):
                began = time.perf_counter()
                resumed(
                    DESK, await services.loader.history(await services.loader.stored(episode_id))
                )
                waits.append((time.perf_counter() - began) * 1e3)
    return stored, median(waits)


def print_costs(database_url: str, shifts: int = 16) -> None:
    start("fix", 1, 0)
    rows = [
        (
            f"reset of {task} at level {level}, ms of CPU",
            median(cpu_ms(start, task, level, n)[0] for n in range(1, 60)),
        )
        for task, level in (("fix", 5), ("shift", 5), ("shift", 10))
    ]
    mean, early, late = _step_costs(shifts // 2)
    stored, recovery = asyncio.run(_storage_and_recovery(database_url, shifts))
    rows += [
        ("step of a shift at level 10, ms of CPU", mean),
        ("get_user at step 2", early),
        (f"get_user at step {LONG}", late),
        ("bytes stored a step", stored),
        (f"recovery of {LONG} steps, ms", recovery),
    ]
    print_table(("service desk", "measured"), rows)


@click.group(context_settings={"show_default": True})
def main() -> None:
    pass


@main.command()
def costs() -> None:
    """CPU, storage and recovery. `make bench` prints these too."""
    with scratch_postgres() as postgres:
        print_costs(postgres.url)


@main.command()
@click.option("--seeds", default=1_000)
@click.option("--env", default=DESK.name, help="Any world.")
def fairness(seeds: int, env: str) -> None:
    """How often the runbook succeeds on the test split."""
    rows, world = [], ENVIRONMENTS[env]
    for task in (task.name for task in world.rules.tasks):
        for level in (1, 5, 10):
            starts = (start(task, level, seed, world=world) for seed in range(seeds))
            ends = [(e.success, e.step_count) for e in (by_runbook(world, s) for s in starts)]
            rows.append((task, level, sum(ok for ok, _ in ends), seeds, fmean(n for _, n in ends)))
    print_table(("task", "level", "successes", "of", "calls"), rows)


@main.command()
@click.option("--seeds", default=10_000)
def variety(seeds: int) -> None:
    """Different companies and faults in `fix`, and how well a ticket's text predicts a cause."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    rows = []
    for level in (1, 5):
        companies, texts, faults = set(), [], []
        for seed in range(seeds):
            state = start("fix", level, seed, "train")
            companies.add(
                hash(tuple(person.name for person in state.world.tables["User"].values()))
            )
            texts.append(f"{state.items[0].title} {state.items[0].body}")
            faults.append(state.items[0].answer["faults"])
        cut = seeds * 4 // 5
        pairs = [
            (text, kind) for text, kinds in zip(texts[:cut], faults, strict=False) for kind in kinds
        ]
        model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC(C=0.1))
        guesses = model.fit(*zip(*pairs, strict=True)).predict(texts[cut:])
        hits = fmean(guess in kinds for guess, kinds in zip(guesses, faults[cut:], strict=True))
        rows.append((level, seeds, len(companies), len(Counter(map(frozenset, faults))), hits))
    print_table(("level", "episodes", "companies", "sets of faults", "text names a fault"), rows)


if __name__ == "__main__":
    main()
