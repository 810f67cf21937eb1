"""The published rewards of IT triage: one grader for each task."""

from collections.abc import Callable
from typing import Any, ClassVar

from triage_gym_sdk.credit import clamp, keyword_share, ordinal_credit
from triage_gym_sdk.data import Dataset, Item, Json
from triage_gym_sdk.episode import Grade, tidy
from triage_gym_sdk.help_desk import CATEGORY, HOURS, MAX_HOURS, PRIORITY, RESOLUTION, SIMILAR, TEAM
from triage_gym_sdk.values import quote, read_ids, read_integer

Weights = dict[str, float]
"""The fields that are graded, and what each is worth."""

# The key of `Item.answer` that holds the truth of each field that is not a label.
ANSWER_KEYS = {RESOLUTION: "keywords", SIMILAR: "similar_ticket_ids", HOURS: "hours_range"}

CREDIT_BY_LEVELS_OFF = (1.0, 0.5, 0.2)
MISSING_PENALTY = 0.05
INVALID_PENALTY = {PRIORITY: 0.10, CATEGORY: 0.05, TEAM: 0.03}
EXPECTED_HOURS = {"CRITICAL": (1, 4), "HIGH": (2, 12), "MEDIUM": (8, 48), "LOW": (24, 168)}


def hours_credit(hours: int, low: float, high: float) -> float:
    if low <= hours <= high:
        return 1.0
    return 0.5 if low / 2 <= hours <= high * 2 else 0.0


def _resolution_credit(value: object, keywords: list[str]) -> float | None:
    return keyword_share(value, keywords) if isinstance(value, str) else None


def _similar_credit(value: object, references: list[str]) -> float | None:
    named = read_ids(value)
    if named is None:
        return None
    found = len(named.intersection(map(str.casefold, references)))
    return found / len(references) if references else 1.0


def _estimate_credit(value: object, expected: list[float]) -> float | None:
    hours = read_integer(value)
    return hours_credit(hours, *expected) if hours and 1 <= hours <= MAX_HOURS else None


# Each gives a credit in [0, 1], or None for an invalid value.
_ANSWER_CREDIT: dict[str, Callable[[object, Any], float | None]] = {
    RESOLUTION: _resolution_credit,
    SIMILAR: _similar_credit,
    HOURS: _estimate_credit,
}


def rescaled(weights: Weights) -> Weights:
    total = sum(weights.values())
    return {field: weight / total for field, weight in weights.items()}


class Grader:
    weights: ClassVar[Weights]

    def __init__(self) -> None:
        self._labels = self.weights.keys() - ANSWER_KEYS
        self._answers = {key for field, key in ANSWER_KEYS.items() if field in self.weights}

    def weights_for(self, item: Item) -> Weights:
        """The weights of the fields that this item has the truth of, rescaled to add up to 1."""
        if item.labels.keys() >= self._labels and item.answer.keys() >= self._answers:
            return self.weights
        return rescaled(
            {
                field: weight
                for field, weight in self.weights.items()
                if field in item.labels or ANSWER_KEYS.get(field) in item.answer
            }
        )

    def grade(
        self, action: Json, given: dict[str, str], item: Item, dataset: Dataset, weights: Weights
    ) -> Grade:
        """`given` holds those of the action's labels that are valid."""
        components, penalties, remarks = {}, {}, []
        for field in weights:
            components[field] = 0.0
            credit: float | None
            if field in given:
                truth, labels = item.labels[field], dataset.labels[field]
                credit = ordinal_credit(given[field], truth, labels, CREDIT_BY_LEVELS_OFF)
            elif (value := action.get(field)) is None:
                penalties[f"missing_{field}"] = MISSING_PENALTY
                remarks.append(f"{field} is missing.")
                continue
            elif field in ANSWER_KEYS:
                credit = _ANSWER_CREDIT[field](value, item.answer[ANSWER_KEYS[field]])
            else:
                credit, penalties[f"invalid_{field}"] = None, INVALID_PENALTY[field]
            if credit:
                components[field] = tidy(weights[field] * credit)
                if credit < 1:
                    remarks.append(f"{field} is partly right.")
            elif credit is None:
                remarks.append(f"{field} {quote(action[field])} is not valid.")
            else:
                remarks.append(f"{field} is wrong.")
        reward = sum(components.values()) - sum(penalties.values())
        return Grade(
            # One digit coarser than the components, whose rounding would leave 0.999999.
            reward=round(clamp(reward), 5),
            components=components,
            penalties=penalties,
            feedback=" ".join(remarks) or "All correct.",
            ticket_id=item.id,
        )


class EasyGrader(Grader):
    weights: ClassVar = {PRIORITY: 1.00}


class MediumGrader(Grader):
    weights: ClassVar = {PRIORITY: 0.40, CATEGORY: 0.35, TEAM: 0.25}


class HardGrader(Grader):
    weights: ClassVar = {
        PRIORITY: 0.25,
        CATEGORY: 0.20,
        TEAM: 0.15,
        RESOLUTION: 0.25,
        SIMILAR: 0.10,
        HOURS: 0.05,
    }


GRADERS: dict[str, Grader] = {"EASY": EasyGrader(), "MEDIUM": MediumGrader(), "HARD": HardGrader()}
