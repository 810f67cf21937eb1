"""Rules for an environment that shows a queue of labelled items, one a step."""

from collections.abc import Sequence

from triage_gym_sdk.briefing import Briefing, briefing
from triage_gym_sdk.data import Item, Json, Slot
from triage_gym_sdk.episode import Grade, Outcome, Progress, Setup, State, TicketState
from triage_gym_sdk.errors import Invalid
from triage_gym_sdk.judging import Verdicts
from triage_gym_sdk.pools import draw
from triage_gym_sdk.rules import Rules
from triage_gym_sdk.strict import Marks, mark_labels, settle
from triage_gym_sdk.values import read_label, read_text


def current(progress: Progress) -> Item | None:
    """The item that the next action answers."""
    return None if progress.done else progress.items[progress.step_count]


class QueueRules(Rules[None, None]):
    """The tickets are all the state that a queue has, so its world is None."""

    def mark(self, action: Json, item: Item, setup: Setup, verdicts: Verdicts) -> Marks:
        """The strict marks for any JSON object. By default the labels weigh the same."""
        fields = [field for field in self.fields_for(item, setup) if field in item.labels]
        return mark_labels(action, item, setup.dataset, dict.fromkeys(fields, 1 / len(fields)))

    def fields_for(self, item: Item, setup: Setup) -> tuple[str, ...]:
        """The action fields that this item is graded on."""
        return self.task(setup.task).fields_under(setup.profile)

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

    def begin(self, setup: Setup, items: Sequence[Item]) -> None:
        return None

    def decide(self, state: State[None], action: Json, verdicts: Verdicts) -> Outcome[None]:
        item = state.items[state.step_count]
        marks = self.mark(action, item, state.setup, verdicts)
        grade, score = settle(state, item, marks)
        return self.answered(state, action, grade, item_score=marks.score, score=score)

    def answered(
        self, state: Progress, action: Json, grade: Grade, *, item_score: float, score: float
    ) -> Outcome[None]:
        """Close the current item, and move on."""
        setup, at = state.setup, state.step_count
        fields = self.fields_for(state.items[at], setup)
        labels = {
            field: label
            for field, values in setup.dataset.labels.items()
            if field in fields and (label := read_label(action.get(field), values))
        }
        ticket = TicketState(
            status="closed",
            labels=labels,
            response=read_text(action.get("response")) or None,
            escalated=labels.get("action") == "escalate",
            score=item_score,
        )
        done = at + 1 == len(state.items)
        return Outcome(grade=grade, score=score, done=done, tickets={at: ticket})

    def briefing(self, progress: Progress) -> Briefing:
        setup, item = progress.setup, current(progress) or progress.items[-1]
        task = self.task(setup.task)
        description = (self.repeats(task, setup.profile) or task).description
        return briefing(description, self.fields_for(item, setup), setup.dataset)

    def true_labels(self, progress: Progress) -> Json:
        """What the current item is graded on, for an oracle."""
        item = progress.items[progress.step_count]
        fields = self.fields_for(item, progress.setup)
        return {field: label for field, label in item.labels.items() if field in fields}
