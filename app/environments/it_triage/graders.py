"""The published rewards of IT triage: one grader for each task."""

from typing import ClassVar

from app.environments.core.credit import clamp, keyword_share, ordinal_credit
from app.environments.core.data import Dataset, Item, Json
from app.environments.core.episode import Grade, tidy
from app.environments.core.values import quote, read_ids, read_integer, read_label, read_text

PRIORITY = "priority"
CATEGORY = "category"
TEAM = "assigned_team"
RESOLUTION = "resolution_suggestion"
SIMILAR = "similar_ticket_ids"
HOURS = "estimated_resolution_hours"

# The key of `Item.answer` that holds the truth of each field that is not a label.
ANSWER_KEYS = {RESOLUTION: "keywords", SIMILAR: "similar_ticket_ids", HOURS: "hours_range"}

CREDIT_BY_LEVELS_OFF = (1.0, 0.5, 0.2)
MISSING_PENALTY = 0.05
INVALID_PENALTY = {PRIORITY: 0.10, CATEGORY: 0.05, TEAM: 0.03}
EXPECTED_HOURS = {"CRITICAL": (1, 4), "HIGH": (2, 12), "MEDIUM": (8, 48), "LOW": (24, 168)}
MAX_HOURS = 720


def hours_credit(hours: int, low: float, high: float) -> float:
    if low <= hours <= high:
        return 1.0
    return 0.5 if low / 2 <= hours <= high * 2 else 0.0


class Grader:
    weights: ClassVar[dict[str, float]]

    def weights_for(self, item: Item) -> dict[str, float]:
        """The weights of the fields that this item has the truth of, rescaled to add up to 1."""
        known = {
            field: weight
            for field, weight in self.weights.items()
            if field in item.labels or ANSWER_KEYS.get(field) in item.answer
        }
        if len(known) == len(self.weights):
            return known
        total = sum(known.values())
        return {field: weight / total for field, weight in known.items()}

    def grade(self, action: Json, item: Item, dataset: Dataset) -> Grade:
        components, penalties, remarks = {}, {}, []
        for field, weight in self.weights_for(item).items():
            value = action.get(field)
            credit = None if value is None else self.credit(field, value, item, dataset)
            components[field] = tidy(weight * credit) if credit else 0.0
            if value is None:
                penalties[f"missing_{field}"] = MISSING_PENALTY
                remarks.append(f"{field} is missing.")
            elif credit is None:
                if field in INVALID_PENALTY:
                    penalties[f"invalid_{field}"] = INVALID_PENALTY[field]
                remarks.append(f"{field} {quote(value)} is not valid.")
            elif credit < 1:
                remarks.append(f"{field} is {'partly right' if credit else 'wrong'}.")
        reward = sum(components.values()) - sum(penalties.values())
        return Grade(
            # One digit coarser than the components, whose rounding would leave 0.999999.
            reward=round(clamp(reward), 5),
            components=components,
            penalties=penalties,
            feedback=" ".join(remarks) or "All correct.",
            ticket_id=item.id,
        )

    def credit(self, field: str, value: object, item: Item, dataset: Dataset) -> float | None:
        """A field's credit in [0, 1], or None for an invalid value."""
        labels = dataset.labels[field]
        label = read_label(value, labels)
        if label is None:
            return None
        return ordinal_credit(label, item.labels[field], labels, CREDIT_BY_LEVELS_OFF)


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

    def credit(self, field: str, value: object, item: Item, dataset: Dataset) -> float | None:
        if field not in ANSWER_KEYS:
            return super().credit(field, value, item, dataset)
        truth = item.answer[ANSWER_KEYS[field]]
        if field == RESOLUTION:
            text = read_text(value)
            return None if text is None else keyword_share(text, truth)
        if field == SIMILAR:
            named = read_ids(value)
            if named is None:
                return None
            found = sum([ticket_id.casefold() in named for ticket_id in truth])
            return found / len(truth) if truth else 1.0
        hours = read_integer(value)
        if hours is None or not 1 <= hours <= MAX_HOURS:
            return None
        return hours_credit(hours, *truth)


GRADERS: dict[str, Grader] = {"EASY": EasyGrader(), "MEDIUM": MediumGrader(), "HARD": HardGrader()}
