"""Runs each proof on a seeded sample that has every kind of case, under both profiles."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from triage_gym_sdk.audit.arena import Proof
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.errors import Invalid
from triage_gym_sdk.world.audit.good_play import Finding, grounded, other_good_plays, solvable
from triage_gym_sdk.world.audit.harm import no_harm_is_free
from triage_gym_sdk.world.audit.learner import Lesson, learnt_and_blind
from triage_gym_sdk.world.audit.plays import PROFILES
from triage_gym_sdk.world.audit.twists import twist_and_twin
from triage_gym_sdk.world.definition import Draw
from triage_gym_sdk.world.scenarios import Scenarios

MOST_OVER_A_BLIND_GUESS = 0.10
OF_EACH_GAME = {
    "solvable": solvable,
    "grounded": grounded,
    "no_harm_is_free": no_harm_is_free,
    "other_good_plays_win": other_good_plays,
}
_LEVELS = (1, 5, 10)
_TICKETS_FOR_A_ROUND = 200
_FAULTS_SHOWN = 5


def prove(scenarios: Scenarios, seed: int, tickets: int) -> Iterator[Proof]:
    """Each kind is played once for every 200 `tickets`, and a learner trains on that many."""
    rounds = max(1, tickets // _TICKETS_FOR_A_ROUND)
    for task in scenarios.world.tasks:
        draws = list(sample(scenarios, task.name, seed, rounds))
        winnable = prove_each(scenarios, "solvable", draws)
        yield winnable
        if winnable.fault:
            # The others measure against the reference play, and would only repeat its loss.
            continue
        yield from (
            prove_each(scenarios, name, draws) for name in OF_EACH_GAME if name != winnable.name
        )
        if pairs := [draw for draw in draws if draw.twisted]:
            yield prove_twists(scenarios, pairs)
        for level in (1, 3)[:rounds]:
            if scenarios.world.size(task.name, level) == 1:
                yield from prove_unlearnable(
                    scenarios, Draw(task.name, level, "train", seed), tickets
                )


def first_unwinnable(scenarios: Scenarios) -> str | None:
    """A case that its reference play does not win, in words, if the sample has one."""
    for task in scenarios.world.tasks:
        draws = sample(scenarios, task.name, 0, len(_LEVELS))
        for draw in sorted(draws, key=lambda draw: not draw.kinds):
            try:
                fault = next(solvable(scenarios.game(draw), Dice()))
            except Invalid as error:
                fault = f"it can't be won: {error}"
            if fault:
                return f"{_where(draw)}: {fault}"
    return None


def sample(scenarios: Scenarios, task: str, seed: int, rounds: int) -> Iterator[Draw]:
    world, files = scenarios.world, scenarios.files
    named: list[tuple[str, bool | None]] = [(k, None) for k in world.kinds(task, "test", files)]
    named += [(name, on) for name in world.twists(task, "test", files) for on in (True, False)]
    for turn in range(rounds):
        # A long queue is slow to vary, and shows little that a short one does not.
        for level in _LEVELS:
            if world.size(task, level) <= 12 or (rounds > 1 and turn == 0):
                yield Draw(task, level, "test", seed + turn)
        for number, (kind, twisted) in enumerate(named):
            level = _LEVELS[(turn + number // 2) % len(_LEVELS)]
            if world.size(task, level) == 1:
                yield Draw(task, level, "test", seed + turn, (kind,), twisted)


def _proof(name: str, task: str, findings: Iterable[tuple[Draw, Finding]]) -> Proof:
    found = list(findings)
    faults = [f"{_where(draw)}: {fault}" for draw, fault in found if fault]
    if len(faults) > _FAULTS_SHOWN:
        faults[_FAULTS_SHOWN:] = [f"and {len(faults) - _FAULTS_SHOWN} more"]
    return Proof(name=name, task=task, tried=len(found), fault="\n".join(faults) or None)


def _where(draw: Draw) -> str:
    kinds = " ".join(draw.kinds) + ("'s twin" if draw.twisted is False else "")
    return f"{kinds or draw.task}, level {draw.level}, seed {draw.number}"


def prove_each(scenarios: Scenarios, name: str, draws: Sequence[Draw]) -> Proof:
    findings = (
        (draw, finding)
        for draw in draws
        for finding in OF_EACH_GAME[name](scenarios.game(draw), Dice(name, str(draw)))
    )
    return _proof(name, draws[0].task, findings)


def prove_twists(scenarios: Scenarios, draws: Sequence[Draw]) -> Proof:
    findings = (
        (draw, finding)
        for draw in draws
        for finding in twist_and_twin(
            scenarios.game(draw), scenarios.game(replace(draw, twisted=False))
        )
    )
    return _proof("twists_need_judgement", draws[0].task, findings)


def prove_unlearnable(scenarios: Scenarios, first: Draw, tickets: int) -> Iterator[Proof]:
    games = [scenarios.game(replace(first, number=first.number + n)) for n in range(2 * tickets)]
    for hidden in ("diagnostic", "handbook"):
        lessons = [lesson for game in games if (lesson := Lesson(game, hidden)).is_needed]
        for profile in PROFILES if len(lessons) > 1 else ():
            learnt, blind = learnt_and_blind(lessons[::2], lessons[1::2], profile)
            figures = f"without {hidden} tools, learner {learnt:.2f}, blind guess {blind:.2f}"
            yield Proof(
                name="no_short_cut",
                task=first.task,
                profile=profile,
                options={"difficulty": first.level},
                tried=len(lessons),
                figures=figures,
                fault=figures if learnt > blind + MOST_OVER_A_BLIND_GUESS else None,
            )
