"""Environments that show a queue of labelled items, one a step."""

from abc import abstractmethod
from typing import ClassVar

from triage_gym_sdk.briefing import briefing
from triage_gym_sdk.credit import clamp
from triage_gym_sdk.data import Item, Json, Slot
from triage_gym_sdk.environment import Environment
from triage_gym_sdk.episode import STRICT, Grade, Setup, State, TicketState, tidy
from triage_gym_sdk.errors import Invalid
from triage_gym_sdk.pools import draw
from triage_gym_sdk.strict import Marks, mark_labels, settle
from triage_gym_sdk.values import read_label, read_text


class QueueEnvironment(Environment):
    action_fields: ClassVar[tuple[str, ...]]
    """Every field that an action may have. Others are left out of the state."""

    @abstractmethod
    def grade(self, action: Json, item: Item, setup: Setup) -> Grade:
        """Grade any JSON object as the answer to one item, without raising."""

    def mark(self, action: Json, item: Item, setup: Setup) -> Marks:
        """The strict profile's marks for one item. By default its labels weigh the same."""
        fields = [field for field in self.fields_for(item, setup) if field in item.labels]
        return mark_labels(action, item, setup.dataset, dict.fromkeys(fields, 1 / len(fields)))

    def score_bounds(self, item: Item, setup: Setup) -> tuple[float, float]:
        """The rewards that stand for a score of 0 and of 1 on this item."""
        return 0.0, 1.0

    def fields_for(self, item: Item, setup: Setup) -> tuple[str, ...]:
        """The action fields that this item is graded on."""
        return self.task(setup.task).fields

    def length(self, setup: Setup) -> int:
        """`episode_length` can shorten an episode, but not lengthen it."""
        longest = self.task(setup.task).max_steps
        if setup.episode_length is None:
            return longest
        if setup.episode_length < 1:
            raise Invalid("episode_length must be 1 or more.", field="episode_length")
        return min(setup.episode_length, longest)

    def pick(self, setup: Setup) -> list[Slot]:
        return draw(setup, self.length(setup))

    def step(self, state: State, action: Json) -> tuple[State, Grade]:
        setup, at = state.setup, state.step_count
        item = state.items[at]
        if setup.profile == STRICT:
            marks = self.mark(action, item, setup)
            (grade, score), item_score = settle(state, item, marks), marks.score
        else:
            grade = self.grade(action, item, setup)
            item_score = self._score(setup, (item,), (grade,))
            score = self._score(setup, state.items[: at + 1], (*state.grades, grade))
        fields = self.fields_for(item, setup)
        labels = {
            field: label
            for field, values in setup.dataset.labels.items()
            if field in fields and (label := read_label(action.get(field), values))
        }
        given = {field: action[field] for field in self.action_fields if field in action}
        ticket = TicketState(
            status="closed",
            labels=labels,
            response=read_text(given.get("response")) or None,
            escalated=labels.get("action") == "escalate",
            score=item_score,
        )
        done = at + 1 == len(state.items)
        return state.after(given, grade, score=score, done=done, changed={at: ticket}), grade

    def _score(self, setup: Setup, items: tuple[Item, ...], grades: tuple[Grade, ...]) -> float:
        earned = possible = 0.0
        for item, grade in zip(items, grades, strict=True):
            least, most = self.score_bounds(item, setup)
            earned += clamp(grade.reward, least, most) - least
            possible += most - least
        return tidy(earned / possible)

    def current(self, state: State) -> Item | None:
        """The item that the next action answers."""
        return None if state.done else state.items[state.step_count]

    def briefing(self, state: State) -> Json:
        setup, item = state.setup, self.current(state) or state.items[-1]
        description = self.task(setup.task).description
        return briefing(description, self.fields_for(item, setup), setup.dataset)

    def oracle_action(self, state: State) -> Json:
        item = state.items[state.step_count]
        fields = self.fields_for(item, state.setup)
        return {field: label for field, label in item.labels.items() if field in fields}
