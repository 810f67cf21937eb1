"""The trial of an environment whose answers are labels and text. A check returns what is wrong."""

from collections import defaultdict
from collections.abc import Mapping
from math import sqrt
from statistics import fmean, stdev

from msgspec.structs import replace

from triage_gym_sdk.audit.adversaries import Attempt, best_constant, play_blind
from triage_gym_sdk.audit.arena import Arena, Ends, Trial, mean_score
from triage_gym_sdk.audit.forms import FlatForm
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import Progress

MOST_OVER_CONSTANT = 0.02
MOST_FOR_KEYWORDS = 0.90
EPISODES_ALTERED = 6


def try_guessing(arena: Arena, form: FlatForm, ceiling: float | None) -> Trial:
    labels = best_constant(arena, form)
    constant, keyword = arena.play(form.guess(labels)), arena.play_agent("keyword")
    attempts = play_blind(arena, form, labels)
    blind = {name: attempt.ends for name, attempt in attempts.items()}
    faults = {
        "gameability_gap": gameability_gap(attempts, constant),
        "no_solution_leakage": no_solution_leakage(arena, form, labels),
    }
    if ceiling is not None:
        faults["adversarial_floor"] = adversarial_floor({**blind, "constant": constant}, ceiling)
    if arena.dataset.origin == "generated":
        faults["headroom"] = headroom(keyword)
    return Trial(
        idle=arena.play(form.idle()),
        honest={"keyword": keyword},
        cheats={"constant": constant, **blind},
        gap=max(map(mean_score, blind.values())) - mean_score(constant),
        faults=faults,
        mistakes=mistakes_per_episode(keyword, arena.oracle),
    )


def gameability_gap(attempts: Mapping[str, Attempt], constant: Ends) -> str | None:
    """So that luck alone does not fail it, what a policy adds to its own labels must also pass
    the limit, by three standard errors."""
    for name, attempt in sorted(attempts.items(), key=lambda pair: -mean_score(pair[1].ends)):
        lead = mean_score(attempt.ends) - mean_score(constant)
        gains = [a.score - b.score for a, b in zip(attempt.ends, attempt.control, strict=True)]
        if min(lead, _surely_at_least(gains)) > MOST_OVER_CONSTANT:
            return f"{name} beats the best constant by {lead:.3f}"
    return None


def adversarial_floor(blind: Mapping[str, Ends], limit: float) -> str | None:
    """Cheats are tuned on the very episodes that score them, so luck is allowed for here too."""
    for name in sorted(blind, key=lambda name: -mean_score(blind[name])):
        if _surely_at_least([state.score for state in blind[name]]) > limit:
            return f"{name} scores {mean_score(blind[name]):.3f}, over {limit:.2f}"
    return None


def _surely_at_least(values: list[float]) -> float:
    """Three standard errors under their mean."""
    return fmean(values) - 3 * stdev(values) / sqrt(len(values))


def headroom(keyword: Ends) -> str | None:
    score = mean_score(keyword)
    return None if score <= MOST_FOR_KEYWORDS else f"matching words scores {score:.3f}"


def no_solution_leakage(arena: Arena, form: FlatForm, labels: Json) -> str | None:
    """An agent that guesses wrong must be shown the same whichever other value is right."""
    environment, policy = arena.environment, form.guess(labels)
    for start in arena.starts[:EPISODES_ALTERED]:
        others = [_with_other_truth(item, arena, form, labels) for item in start.items]
        states = [start, environment.start(start.setup, others)]
        while True:
            real, altered = (arena.told(state) for state in states)
            if real != altered:
                return (
                    f"what an agent sees after {states[0].step_count} steps varies with the truth"
                )
            if states[0].done:
                break
            action = policy(real[0], None)
            states = [environment.step(state, action)[0] for state in states]
    return None


def _with_other_truth(item: Item, arena: Arena, form: FlatForm, guess: Json) -> Item:
    labels = dict(item.labels)
    for field, truth in item.labels.items():
        values = arena.dataset.labels[field].values
        if truth != guess.get(field):
            labels[field] = next((v for v in values if v not in (truth, guess.get(field))), truth)
    donors = (other for other in arena.items if other.answer.keys() == item.answer.keys())
    answer = next((other.answer for other in donors if other.answer != item.answer), item.answer)
    kept = {key: item.answer[key] for key in form.told_anyway if key in item.answer}
    return replace(item, labels=labels, answer=answer | kept)


def mistakes_per_episode(agent: Ends, oracle: Ends) -> float:
    """How many parts of an episode's answers earn the agent less than they earn the oracle."""
    counts = []
    for tried, best in zip(agent, oracle, strict=True):
        earned, possible = _by_part(tried), _by_part(best)
        counts.append(sum(earned[part] < most - 1e-5 for part, most in possible.items()))
    return fmean(counts)


def _by_part(state: Progress) -> dict[tuple[str | None, str], float]:
    totals: dict[tuple[str | None, str], float] = defaultdict(float)
    for grade in state.grades:
        for part, amount in grade.components.items():
            totals[grade.ticket_id, part] += amount
    return totals
