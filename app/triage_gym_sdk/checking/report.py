"""Plays every policy on every task, dataset and profile, and checks what they earn."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import asdict, replace

from triage_gym_sdk.audit.arena import Arena, mean_score
from triage_gym_sdk.baselines import baselines_of
from triage_gym_sdk.checking import checks
from triage_gym_sdk.data import Generator, Json
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import PUBLISHED, Setup, tidy
from triage_gym_sdk.seeds import Seeds


class Row(Struct, frozen=True, kw_only=True):
    environment: str
    dataset: str
    split: str
    profile: str
    task: str
    options: Json
    episodes: int
    scores: dict[str, float]
    """Each policy's mean score. Those that write text are left out where a task takes none."""
    gap: float
    """The best cheat's lead over what luck alone earns."""
    keyword_mistakes: float | None


class Check(Struct, frozen=True, kw_only=True):
    name: str
    environment: str
    dataset: str
    profile: str
    task: str | None
    options: Json
    passed: bool
    fault: str | None
    binding: bool
    """Whether it can fail the audit."""
    tried: int | None = None
    figures: str = ""


class Report(Struct, frozen=True, kw_only=True):
    passed: bool
    seed: int
    rows: list[Row]
    checks: list[Check]


def audit(environments: Iterable[Seeds], *, seed: int, tickets: int) -> Report:
    found: list[Row | Check] = []
    for seeds in environments:
        environment = seeds.environment
        for source in map(seeds.read, environment.data.names):
            for profile in environment.rules.profiles_without_a_judge:
                found += _audit(environment, source, profile, seed, tickets)
            found += _proofs(environment, source, seed, tickets)
    results = [each for each in found if isinstance(each, Check)]
    return Report(
        passed=all(check.passed for check in results if check.binding),
        seed=seed,
        rows=[each for each in found if isinstance(each, Row)],
        checks=results,
    )


def _proofs(
    environment: Environment, source: Generator, seed: int, tickets: int
) -> Iterator[Check]:
    every = list(environment.rules.profiles_without_a_judge)
    for proof in baselines_of(environment).proofs(source, seed, tickets):
        for profile in [proof.profile] if proof.profile else every:
            yield Check(
                **asdict(replace(proof, profile=profile)),
                environment=environment.name,
                dataset=source.dataset.name,
                passed=proof.fault is None,
                binding=True,
            )


def _audit(
    environment: Environment, source: Generator, profile: str, seed: int, tickets: int
) -> Iterator[Row | Check]:
    dataset, rules = source.dataset, environment.rules

    def check(name: str, fault: str | None, task: str | None, options: Json) -> Check:
        return Check(
            name=name,
            environment=environment.name,
            dataset=dataset.name,
            profile=profile,
            task=task,
            options=options,
            passed=fault is None,
            fault=fault,
            # `published` copies somebody else's reward, so it is excused where ours is on offer.
            binding=profile != PUBLISHED or len(rules.profiles_without_a_judge) == 1,
        )

    for options in baselines_of(environment).audited_options:
        mistakes = []
        for task in rules.tasks:
            first = Setup(
                task=task.name,
                seed=seed,
                dataset=dataset,
                split="test" if "test" in dataset.sizes else "train",
                profile=profile,
                reward_version=rules.profiles[profile],
                options=options,
            )
            row, faults = _audit_task(Arena(environment, source, first, tickets))
            yield row
            yield from (check(name, fault, task.name, options) for name, fault in faults.items())
            if row.keyword_mistakes is not None and not rules.repeats(task, profile):
                mistakes.append(row.keyword_mistakes)
        if mistakes and dataset.origin == "generated":
            fault = checks.difficulty_separation(mistakes)
            yield check("difficulty_separation", fault, None, options)


def _audit_task(arena: Arena) -> tuple[Row, dict[str, str | None]]:
    setup, trial = arena.first, baselines_of(arena.environment).trial(arena)
    played = {"oracle": arena.oracle, **trial.honest, "idle": trial.idle, **trial.cheats}
    faults = {
        "oracle_max": checks.oracle_max(arena.oracle),
        "floor_gap": checks.floor_gap(trial.idle),
        "rewards_add_up": checks.rewards_add_up(played),
        "verifier_determinism": checks.verifier_determinism(arena, played),
        "replayability": checks.replayability(arena, arena.oracle),
        "seed_control": checks.seed_control(arena),
        **trial.faults,
    }
    row = Row(
        environment=arena.environment.name,
        dataset=arena.dataset.name,
        split=setup.split,
        profile=setup.profile,
        task=setup.task,
        options=setup.options,
        episodes=len(arena.starts),
        scores={name: tidy(mean_score(ends)) for name, ends in played.items()},
        gap=tidy(trial.gap),
        keyword_mistakes=None if trial.mistakes is None else tidy(trial.mistakes),
    )
    return row, faults
