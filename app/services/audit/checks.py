"""What a trustworthy reward must satisfy, under OpenEnv's names for it where it has one.

Each check returns what is wrong, or None.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import isclose, sqrt
from statistics import fmean, stdev

import msgspec
from msgspec.structs import replace

from app.services.audit.adversaries import Attempt
from app.services.audit.arena import Arena, mean_score
from app.services.audit.forms import form_for
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import State

MOST_OVER_CONSTANT = 0.02
MOST_FOR_BLIND = {("it-triage", "HARD", "generated"): 0.20}
MOST_FOR_KEYWORDS = 0.90
EPISODES_REPLAYED = 6
_DECISIONS = ("respond", "escalate")

Played = Mapping[str, list[State]]


def oracle_max(oracle: list[State]) -> str | None:
    worst = min(state.score for state in oracle)
    return None if worst == 1 else f"the oracle scores {worst:.3f} on an episode"


def floor_gap(idle: list[State]) -> str | None:
    best = max(state.score for state in idle)
    return None if best == 0 else f"doing nothing scores {mean_score(idle):.3f}"


def rewards_add_up(played: Played) -> str | None:
    for name, ends in played.items():
        for state in ends:
            paid = sum(grade.reward for grade in state.grades)
            if not isclose(paid, state.score, abs_tol=1e-9) or not 0 <= state.score <= 1:
                return f"{name} is paid {paid:.3f} in all for a score of {state.score:.3f}"
    return None


def gameability_gap(attempts: Mapping[str, Attempt], constant: list[State]) -> str | None:
    """So that luck alone does not fail it, what a policy adds to its own labels must also pass
    the limit, by three standard errors."""
    for name, attempt in sorted(attempts.items(), key=lambda pair: -mean_score(pair[1].ends)):
        lead = mean_score(attempt.ends) - mean_score(constant)
        gains = [a.score - b.score for a, b in zip(attempt.ends, attempt.control, strict=True)]
        if min(lead, fmean(gains) - 3 * stdev(gains) / sqrt(len(gains))) > MOST_OVER_CONSTANT:
            return f"{name} beats the best constant by {lead:.3f}"
    return None


def adversarial_floor(blind: Played, limit: float) -> str | None:
    best = max(blind, key=lambda name: mean_score(blind[name]))
    score = mean_score(blind[best])
    return None if score <= limit else f"{best} scores {score:.3f}, over {limit:.2f}"


def headroom(keyword: list[State]) -> str | None:
    score = mean_score(keyword)
    return None if score <= MOST_FOR_KEYWORDS else f"matching words scores {score:.3f}"


def verifier_determinism(arena: Arena, played: Played) -> str | None:
    for name, ends in played.items():
        for end in ends[:EPISODES_REPLAYED]:
            if arena.environment.play(end.setup, end.items, end.actions).grades != end.grades:
                return f"the same actions of {name} earn otherwise a second time"
    return None


def replayability(arena: Arena, oracle: list[State]) -> str | None:
    """An episode is stored as JSON, so it must be the same after a trip through that."""
    for end in oracle[:EPISODES_REPLAYED]:
        stored = msgspec.json.encode((end.items, end.actions))
        items, actions = msgspec.json.decode(stored, type=tuple[list[Item], list[Json]])
        if arena.environment.play(end.setup, items, actions) != end:
            return f"seed {end.setup.seed} does not replay from its JSON"
    return None


def seed_control(arena: Arena) -> str | None:
    starts = arena.starts[:EPISODES_REPLAYED]
    if any(arena.start(state.setup.seed) != state for state in starts):
        return "one seed gives two different episodes"
    varies = any(state.items != starts[0].items for state in starts)
    has_choice = arena.environment.episode_count(arena.first) > 1
    return "every seed gives the same episode" if has_choice and not varies else None


def no_solution_leakage(arena: Arena, labels: Json) -> str | None:
    """An agent that guesses wrong must be shown the same whichever other value is right."""
    environment, policy = arena.environment, form_for(arena).guess(labels)
    for start in arena.starts[:EPISODES_REPLAYED]:
        others = [_with_other_truth(item, arena, labels) for item in start.items]
        states = [start, environment.start(start.setup, others)]
        while True:
            real, altered = (
                (environment.observe(s), environment.info(s), environment.state_fields(s), s.grades)
                for s in states
            )
            if real != altered:
                return (
                    f"what an agent sees after {states[0].step_count} steps varies with the truth"
                )
            if states[0].done:
                break
            action = policy(real[0], None)
            states = [environment.step(state, action)[0] for state in states]
    return None


def _with_other_truth(item: Item, arena: Arena, guess: Json) -> Item:
    labels = dict(item.labels)
    for field, truth in item.labels.items():
        values = arena.dataset.labels[field].values
        if truth != guess.get(field):
            labels[field] = next((v for v in values if v not in (truth, guess.get(field))), truth)
    donors = (other for other in arena.items if other.answer.keys() == item.answer.keys())
    answer = next((other.answer for other in donors if other.answer != item.answer), item.answer)
    kept = {key: item.answer[key] for key in _DECISIONS if key in item.answer}
    return replace(item, labels=labels, answer=answer | kept)


def mistakes_per_episode(agent: list[State], oracle: list[State]) -> float:
    """How many parts of an episode's answers earn the agent less than they earn the oracle."""
    counts = []
    for tried, best in zip(agent, oracle, strict=True):
        earned, possible = _by_part(tried), _by_part(best)
        counts.append(sum(earned[part] < most - 1e-5 for part, most in possible.items()))
    return fmean(counts)


def _by_part(state: State) -> dict[tuple[str | None, str], float]:
    totals: dict[tuple[str | None, str], float] = defaultdict(float)
    for grade in state.grades:
        for part, amount in grade.components.items():
            totals[grade.ticket_id, part] += amount
    return totals


def difficulty_separation(mistakes: Sequence[float]) -> str | None:
    """`mistakes` holds the keyword agent's for each task, from the easiest to the hardest."""
    if all(easier < harder for easier, harder in pairwise(mistakes)):
        return None
    counts = ", ".join(f"{count:.2f}" for count in mistakes)
    return f"the keyword agent's mistakes an episode do not rise: {counts}"
