"""A queue that also pays as a published original does: by the item, scaled to a score."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import zip_longest
from typing import ClassVar

from triage_gym_sdk import (
    PUBLISHED,
    STRICT,
    EndReason,
    Grade,
    Item,
    Json,
    Outcome,
    QueueRules,
    Setup,
    State,
    Verdicts,
    tidy,
)
from triage_gym_sdk.credit import clamp


class PublishedQueue(QueueRules):
    profiles: ClassVar = {PUBLISHED: 1, STRICT: 1}

    @abstractmethod
    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        """The published reward for any JSON object, as the answer to one item."""

    def score_bounds(self, item: Item, setup: Setup) -> tuple[float, float]:
        """The rewards that stand for a score of 0 and of 1 on this item."""
        return 0.0, 1.0

    def decide(self, state: State[None], action: Json, verdicts: Verdicts) -> Outcome[None]:
        setup, at = state.setup, state.step_count
        if setup.profile != PUBLISHED:
            return super().decide(state, action, verdicts)
        grade = self.grade(action, state.items[at], setup)
        item_score = self._score(setup, state.items[at : at + 1], (grade,))
        score = self._score(setup, state.items[: at + 1], (*state.grades, grade))
        return self.answered(state, action, grade, item_score=item_score, score=score)

    def end(self, state: State[None], reason: EndReason) -> Outcome[None]:
        """An item that is left earns nothing, and costs whatever an empty answer would."""
        setup, left = state.setup, state.items[state.step_count :]
        if setup.profile != PUBLISHED:
            return super().end(state, reason)
        cost = tidy(sum([max(0.0, -self.grade({}, item, setup).reward) for item in left]))
        grade = Grade(reward=tidy(-cost), penalties={"unanswered": cost} if cost else {})
        return Outcome(grade=grade, score=self._score(setup, state.items, state.grades), done=True)

    def _score(self, setup: Setup, items: Sequence[Item], grades: Sequence[Grade]) -> float:
        earned = possible = 0.0
        for item, grade in zip_longest(items, grades):
            least, most = self.score_bounds(item, setup)
            earned += clamp(grade.reward, least, most) - least if grade else 0.0
            possible += most - least
        return tidy(earned / possible)
