"""What a trustworthy reward must satisfy, under OpenEnv's names for it where it has one.

Each check returns what is wrong, or None.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import isclose

import msgspec

from triage_gym_sdk.audit.arena import Arena, Ends, mean_score
from triage_gym_sdk.data import Item, Json
from triage_gym_sdk.episode import Outcome

EPISODES_REPLAYED = 6

Played = Mapping[str, Ends]


def oracle_max(oracle: Ends) -> str | None:
    worst = min(state.score for state in oracle)
    return None if worst == 1 else f"the oracle scores {worst:.3f} on an episode"


def floor_gap(idle: Ends) -> str | None:
    best = max(state.score for state in idle)
    return None if best == 0 else f"doing nothing scores {mean_score(idle):.3f}"


def rewards_add_up(played: Played) -> str | None:
    for name, ends in played.items():
        for state in ends:
            paid = sum(grade.reward for grade in state.grades)
            is_in_range = state.setup.lowest_score <= state.score <= 1
            if not (isclose(paid, state.score, abs_tol=1e-9) and is_in_range):
                return f"{name} is paid {paid:.3f} in all for a score of {state.score:.3f}"
    return None


def verifier_determinism(arena: Arena, played: Played) -> str | None:
    for name, ends in played.items():
        for end in ends[:EPISODES_REPLAYED]:
            again = arena.environment.play(end.setup, end.items, end.actions)
            if again.grades != end.grades[: end.step_count]:
                return f"the same actions of {name} earn otherwise a second time"
    return None


def replayability(arena: Arena, oracle: Ends) -> str | None:
    """An episode is stored as JSON, and recovered by applying its outcomes to its start."""
    environment, encode, decode = arena.environment, msgspec.json.encode, msgspec.json.decode
    shape = tuple[Json, Outcome[environment.rules.change]]  # type: ignore[name-defined]
    for end in oracle[:EPISODES_REPLAYED]:
        state = environment.start(end.setup, decode(encode(end.items), type=list[Item]))
        for action in end.actions:
            stored = encode((action, environment.decide(state, action, {})))
            state = environment.apply(state, *decode(stored, type=shape))
        if state != end:
            return f"seed {end.setup.seed} does not replay from its JSON"
    return None


def seed_control(arena: Arena) -> str | None:
    starts = arena.starts[:EPISODES_REPLAYED]
    if any(arena.start(state.setup.seed) != state for state in starts):
        return "one seed gives two different episodes"
    varies = any(state.items != starts[0].items for state in starts)
    has_choice = arena.environment.rules.episode_count(arena.first) > 1
    return "every seed gives the same episode" if has_choice and not varies else None


def difficulty_separation(mistakes: Sequence[float]) -> str | None:
    """`mistakes` holds the keyword agent's for each task, from the easiest to the hardest."""
    if all(easier < harder for easier, harder in pairwise(mistakes)):
        return None
    counts = ", ".join(f"{count:.2f}" for count in mistakes)
    return f"the keyword agent's mistakes an episode do not rise: {counts}"
