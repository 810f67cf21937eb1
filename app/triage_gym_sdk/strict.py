"""What the strict profile shares in episodes of several items: each pays its part of the score."""

from collections.abc import Mapping

from msgspec import Struct

from triage_gym_sdk.data import Dataset, Item, Json
from triage_gym_sdk.episode import Grade, Progress, tidy
from triage_gym_sdk.labels import check_label, feedback_from


class Marks(Struct, frozen=True):
    """How one item was handled. The parts add up to at most 1."""

    earned: dict[str, float]
    remarks: tuple[str, ...]

    @property
    def score(self) -> float:
        return tidy(sum(self.earned.values()))

    def plus(self, part: str, amount: float, remark: str) -> "Marks":
        return Marks({**self.earned, part: amount}, (*self.remarks, remark))


def mark_labels(given: Json, item: Item, dataset: Dataset, weights: Mapping[str, float]) -> Marks:
    """Right or wrong. Credit for a near miss would pay for always guessing the middle."""
    checks = {field: check_label(field, given.get(field), item, dataset) for field in weights}
    earned = {field: weights[field] * check.right for field, check in checks.items()}
    return Marks(earned, tuple(check.remark for check in checks.values()))


def settle(state: Progress, item: Item, marks: Marks) -> tuple[Grade, float]:
    """The grade for an item's final marks, and the episode's score with it.

    The reward is the rise in the rounded score, so that three thirds add up to exactly 1.
    """
    count = len(state.items)
    score = tidy((sum([ticket.score or 0.0 for ticket in state.tickets]) + marks.score) / count)
    grade = Grade(
        reward=tidy(score - state.score),
        components={part: tidy(amount / count) for part, amount in marks.earned.items()},
        feedback=feedback_from(marks.remarks),
        ticket_id=item.id,
    )
    return grade, score
