"""Named sets of episodes, so that another lab can repeat a number."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import variance

from msgspec import Struct

from triage_gym_sdk import STRICT, Json
from triage_server.agents.prices import Prices
from triage_server.inputs.errors import Invalid
from triage_server.installed.registry import environment_named
from triage_server.services.reports.statistics import around, t_critical, wilson


class Part(Struct, frozen=True):
    task: str
    levels: tuple[int, ...]
    episodes: int
    """At each level."""


class Suite(Struct, frozen=True, kw_only=True):
    environment: str
    size: str
    parts: tuple[Part, ...]
    repeats: int
    edition: int = 1
    """Raise it whenever anything here changes."""
    seed: int = 1_000

    @property
    def name(self) -> str:
        return f"{self.environment}-{self.size}"

    @property
    def versioned(self) -> str:
        """A world's version changes with its scenarios, prompts and rewards."""
        world = environment_named(self.environment).rules.profiles[STRICT]
        return f"{self.name}@{self.edition}.{world}"


SUITES = (
    Suite(
        environment="service-desk",
        size="quick",
        parts=(
            Part("fix", (1, 7), 5),
            Part("request", (1, 7), 5),
            Part("shift", (2,), 2),
            Part("project", (3,), 3),
        ),
        repeats=2,
    ),
    Suite(
        environment="service-desk",
        size="full",
        parts=(
            Part("fix", (1, 5, 10), 40),
            Part("request", (1, 5, 10), 40),
            Part("shift", (1, 5, 10), 10),
            Part("project", (1, 5, 10), 20),
        ),
        repeats=4,
    ),
    Suite(
        environment="customer-care",
        size="quick",
        parts=(Part("conversation", (1, 5, 10), 6),),
        repeats=2,
    ),
    Suite(
        environment="customer-care",
        size="full",
        parts=(Part("conversation", (1, 3, 5, 7, 10), 50),),
        repeats=4,
    ),
)


def suite_named(given: str) -> Suite:
    name, _, version = given.strip().casefold().partition("@")
    suite = next((each for each in SUITES if each.name == name), None)
    if suite is None:
        known = ", ".join(each.name for each in SUITES)
        raise Invalid(f"There is no suite {given[:80]!r}. Choose from: {known}.", field="suite")
    if version and suite.versioned != f"{name}@{version}":
        raise Invalid(
            f"This release plays {suite.versioned}. {given[:80]} needs the release that had it.",
            field="suite",
        )
    return suite


class Played(Struct, frozen=True):
    """One task at one level. Each list has a figure for each seed, over its repeats."""

    task: str
    difficulty: int | None
    episodes: int
    scores: list[float]
    successes: list[float]
    passes: list[float]
    """1 where every repeat was a success."""
    usage: dict[str, int]


def suite_rows(played: Sequence[Played], prices: Prices | None) -> list[Json]:
    """A row for each part and level, and last one for them all."""
    rows = [{"task": it.task, "difficulty": it.difficulty} | _row([it], prices) for it in played]
    return [*rows, {"task": "overall", "difficulty": None} | _row(played, prices)]


def _row(played: Sequence[Played], prices: Prices | None) -> Json:
    """Each task weighs the same, and so does each of its levels."""
    levels = Counter(it.task for it in played)
    weighed = [(1 / len(levels) / levels[it.task], it) for it in played]

    def mean(figure: str) -> float:
        return sum(weight * sum(getattr(it, figure)) / len(it.scores) for weight, it in weighed)

    spread = sum(weight**2 * variance(it.scores) / len(it.scores) for weight, it in weighed)
    margin = t_critical(sum(len(it.scores) - 1 for it in played)) * math.sqrt(spread)
    seeds = 1 / sum(weight**2 / len(it.scores) for weight, it in weighed)
    usage = {name: sum(it.usage[name] for it in played) for name in played[0].usage}
    return {
        "episodes": sum(it.episodes for it in played),
        "score": around(mean("scores"), margin).as_json,
        "success": wilson(mean("successes"), seeds).as_json,
        "pass_k": wilson(mean("passes"), seeds).as_json,
        "tokens": usage["prompt_tokens"] + usage["completion_tokens"] or None,
        "cost": prices.of(**usage) if prices and usage["prompt_tokens"] else None,
    }


def with_harm(rows: list[Json], decision: Sequence[Json]) -> list[Json]:
    """Harm is ground truth, so it comes from the admin's report, and may be unknown."""
    works = [(task["task"], task["work"]) for task in decision if task["work"]]
    levels = {(task, it["difficulty"]): it for task, work in works for it in work["levels"]}
    harm = {key: level["per_100"]["harm"] for key, level in levels.items()}
    if tickets := sum(level["tickets"] for level in levels.values()):
        harm["overall", None] = sum(harm[key] * levels[key]["tickets"] for key in levels) / tickets
    return [row | {"harm_per_100": harm.get((row["task"], row["difficulty"]))} for row in rows]
