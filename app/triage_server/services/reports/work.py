"""What a buyer asks of a run of a world: of 100 tickets, how many came to what."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from triage_gym_sdk import Json

OUTCOMES = ("right", "needless_escalation", "harm", "wrong", "open")


def work_of(outcomes: Sequence[Json], twists: list[Json]) -> Json:
    levels = defaultdict(list)
    for row in outcomes:
        levels[row["difficulty"]].append(row)
    return _per_hundred(outcomes) | {
        "levels": [{"difficulty": level} | _per_hundred(rows) for level, rows in levels.items()],
        "twists_planted": sum(twist["planted"] for twist in twists),
        "twists_caught": sum(twist["caught"] for twist in twists),
        "twists": twists,
    }


def _per_hundred(outcomes: Sequence[Json]) -> Json:
    """Harm that touched no ticket counts too, so the five may come to more than 100."""
    tickets, counts = sum(row["tickets"] for row in outcomes), Counter[str]()
    for row in outcomes:
        counts[row["outcome"]] += row["times"]
    return {
        "tickets": tickets,
        "per_100": {outcome: 100 * counts[outcome] / tickets for outcome in OUTCOMES},
    }
