"""Plays every policy on every task, dataset and profile, and checks what they earn."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from triage_gym_sdk import (
    GENERATED,
    PUBLISHED,
    STRICT,
    Environment,
    Generator,
    Item,
    Json,
    Setup,
    Slot,
    tidy,
)
from triage_gym_sdk.audit.arena import Arena, mean_score
from triage_gym_sdk.audit.informed import try_informed
from triage_server.installed.seed_files import read_shipped
from triage_server.services.audit import checks
from triage_server.services.audit.answers import answers_for, mean_credits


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


class TextRow(Struct, frozen=True, kw_only=True):
    environment: str
    answers: dict[str, float]
    """The mean credit of the model-labelled answers, if any ship."""
    cheats: dict[str, float]
    """That of each cheat that knows the labels."""


class Report(Struct, frozen=True, kw_only=True):
    passed: bool
    seed: int
    rows: list[Row]
    checks: list[Check]
    texts: list[TextRow]


def audit(environments: Iterable[Environment], *, seed: int, tickets: int) -> Report:
    environments = list(environments)
    found = [
        each
        for environment in environments
        for name in environment.data.names
        for profile in environment.rules.profiles_without_a_judge
        for each in _audit(environment, read_shipped(environment, name), profile, seed, tickets)
    ]
    texts = [row for each in environments if (row := _audit_text(each, tickets))]
    results = [*(each for each in found if isinstance(each, Check)), *map(_text_check, texts)]
    return Report(
        passed=all(check.passed for check in results if check.binding),
        seed=seed,
        rows=[each for each in found if isinstance(each, Row)],
        checks=results,
        texts=texts,
    )


def _audit_text(environment: Environment, tickets: int) -> TextRow | None:
    text = environment.baselines.free_text
    if text is None or GENERATED not in environment.data.names:
        return None
    source = read_shipped(environment, GENERATED)

    def first(split: str, count: int) -> list[Item]:
        tier, size = max(source.dataset.sizes[split].items())
        return [source.item(Slot(split, tier, at)) for at in range(min(size, count))]

    cheats = try_informed(text, first("train", 2 * tickets), first("test", tickets))
    answers = list(answers_for(environment))
    return TextRow(
        environment=environment.name,
        answers=mean_credits(answers, [text.credit(each.text, each.item) for each in answers]),
        cheats={name: tidy(credit) for name, credit in cheats.items()},
    )


def _text_check(row: TextRow) -> Check:
    fault = checks.informed_text(row.cheats)
    return Check(
        name="informed_text",
        environment=row.environment,
        dataset=GENERATED,
        profile=STRICT,
        task=None,
        options={},
        passed=fault is None,
        fault=fault,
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

    for options in environment.baselines.audited_options:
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
            if row.keyword_mistakes is not None:
                mistakes.append(row.keyword_mistakes)
        if mistakes and dataset.origin == "generated":
            fault = checks.difficulty_separation(mistakes)
            yield check("difficulty_separation", fault, None, options)


def _audit_task(arena: Arena) -> tuple[Row, dict[str, str | None]]:
    setup, trial = arena.first, arena.environment.baselines.trial(arena)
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
