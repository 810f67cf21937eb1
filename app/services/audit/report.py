"""Plays every policy on every task, dataset and profile, and checks what they earn."""

from collections.abc import Iterable

from msgspec import Struct

from app.repositories.seed_files import read_shipped, shipped_names
from app.services.audit import checks
from app.services.audit.adversaries import BLIND, best_constant, play_blind
from app.services.audit.arena import Arena, mean_score
from app.services.audit.forms import form_for
from triage_gym_sdk.data import Generator
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import STRICT, Setup, tidy

POLICIES = ("oracle", "keyword", "idle", "constant", *BLIND)


class Row(Struct, frozen=True, kw_only=True):
    environment: str
    dataset: str
    split: str
    profile: str
    task: str
    episodes: int
    scores: dict[str, float]
    """Each policy's mean score. Those that write text are left out where a task takes none."""
    gap: float
    """The best blind policy's lead over the best constant."""
    keyword_mistakes: float


class Check(Struct, frozen=True, kw_only=True):
    name: str
    environment: str
    dataset: str
    profile: str
    task: str | None
    passed: bool
    fault: str | None


class Report(Struct, frozen=True, kw_only=True):
    passed: bool
    """Whether `strict` passes every check. `published` is reported, but can't fail the audit."""
    seed: int
    rows: list[Row]
    checks: list[Check]


def audit(environments: Iterable[Environment], *, seed: int, tickets: int) -> Report:
    rows: list[Row] = []
    results: list[Check] = []
    for environment in environments:
        for name in shipped_names(environment):
            source = read_shipped(environment, name)
            for profile in environment.profiles:
                new_rows, new_results = _audit_tasks(environment, source, profile, seed, tickets)
                rows += new_rows
                results += new_results
    passed = all(check.passed for check in results if check.profile == STRICT)
    return Report(passed=passed, seed=seed, rows=rows, checks=results)


def _audit_tasks(
    environment: Environment, source: Generator, profile: str, seed: int, tickets: int
) -> tuple[list[Row], list[Check]]:
    dataset = source.dataset
    split = "test" if "test" in dataset.sizes else "train"
    rows = []
    faults: list[tuple[str, str | None, str | None]] = []
    for task in environment.tasks:
        first = Setup(task=task.name, seed=seed, dataset=dataset, split=split, profile=profile)
        row, found = _audit_task(Arena(environment, source, first, tickets))
        rows.append(row)
        faults += [(name, task.name, fault) for name, fault in found.items()]
    if dataset.origin == "generated":
        mistakes = [row.keyword_mistakes for row in rows]
        faults.append(("difficulty_separation", None, checks.difficulty_separation(mistakes)))
    return rows, [
        Check(
            name=name,
            environment=environment.name,
            dataset=dataset.name,
            profile=profile,
            task=task_name,
            passed=fault is None,
            fault=fault,
        )
        for name, task_name, fault in faults
    ]


def _audit_task(arena: Arena) -> tuple[Row, dict[str, str | None]]:
    environment, setup, form = arena.environment, arena.first, form_for(arena)
    labels = best_constant(arena)
    attempts = play_blind(arena, labels)
    blind = {name: attempt.ends for name, attempt in attempts.items()}
    played = {
        "oracle": arena.play_oracle(),
        "keyword": arena.play(lambda observation, _: environment.keyword_action(observation)),
        "idle": arena.play(form.idle()),
        "constant": arena.play(form.guess(labels)),
        **blind,
    }
    faults = {
        "oracle_max": checks.oracle_max(played["oracle"]),
        "floor_gap": checks.floor_gap(played["idle"]),
        "rewards_add_up": checks.rewards_add_up(played),
        "gameability_gap": checks.gameability_gap(attempts, played["constant"]),
        "no_solution_leakage": checks.no_solution_leakage(arena, labels),
        "verifier_determinism": checks.verifier_determinism(arena, played),
        "replayability": checks.replayability(arena, played["oracle"]),
        "seed_control": checks.seed_control(arena),
    }
    if limit := checks.MOST_FOR_BLIND.get((environment.name, setup.task, arena.dataset.name)):
        with_constant = {**blind, "constant": played["constant"]}
        faults["adversarial_floor"] = checks.adversarial_floor(with_constant, limit)
    if arena.dataset.origin == "generated":
        faults["headroom"] = checks.headroom(played["keyword"])
    scores = {name: tidy(mean_score(played[name])) for name in POLICIES if name in played}
    row = Row(
        environment=environment.name,
        dataset=arena.dataset.name,
        split=setup.split,
        profile=setup.profile,
        task=setup.task,
        episodes=len(arena.starts),
        scores=scores,
        gap=tidy(max(scores[name] for name in blind) - scores["constant"]),
        keyword_mistakes=tidy(checks.mistakes_per_episode(played["keyword"], played["oracle"])),
    )
    return row, faults
