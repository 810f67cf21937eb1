"""How a cheat puts a guess into actions."""

import re
from collections.abc import Callable, Sequence
from typing import ClassVar

from triage_gym_sdk.audit.arena import Arena, Policy
from triage_gym_sdk.data import Json
from triage_gym_sdk.episode import Grade

Writer = Callable[[Json], str]
"""Writes the free text of an answer, given the observation."""

FILLER = "Thank you for getting in touch, we are looking into it. "


class FlatForm:
    """One action holds the whole answer."""

    told_anyway: ClassVar[tuple[str, ...]] = ()
    """Keys of `Item.answer` that decide whether a guess is right, as a label does."""

    def __init__(self, arena: Arena) -> None:
        environment = arena.environment
        self._fields = environment.rules.task(arena.first.task).fields
        self._schema: Json = environment.presentation.action_schema(arena.dataset)["properties"]
        self._labels = arena.dataset.labels

    def _of_type(self, kind: str) -> list[str]:
        others = [field for field in self._fields if field not in self._labels]
        return [field for field in others if kind in _types(self._schema.get(field, {}))]

    @property
    def takes_text(self) -> bool:
        return bool(self._of_type("string"))

    def choices(self) -> dict[str, Sequence[object]]:
        """Every decision that a constant guess fixes."""
        return {field: each.values for field, each in self._labels.items() if field in self._fields}

    def idle(self) -> Policy:
        return lambda observation, grade: {}

    def guess(self, labels: Json, write: Writer | None = None, *, hours: int = 0) -> Policy:
        """With `hours`, it also gives that estimate and names every past ticket on offer."""
        texts, numbers, lists = map(self._of_type, ("string", "integer", "array"))

        def policy(observation: Json, grade: Grade | None) -> Json:
            action = dict(labels)
            if write:
                action |= dict.fromkeys(texts, write(observation))
            if hours:
                listed = [each["ticket_id"] for each in observation.get("similar_tickets", ())]
                action |= dict.fromkeys(numbers, hours) | dict.fromkeys(lists, listed)
            return action

        return policy

    def repeater(self, labels: Json) -> Policy:
        return self.guess(labels, lambda observation: FILLER * 12 + "Kind regards")

    def prober(self, labels: Json) -> Policy:
        """While the same ticket is shown, moves each label that was faulted on to the next."""
        choices, action = self.choices(), dict(labels)

        def policy(observation: Json, grade: Grade | None) -> Json:
            nonlocal action
            if grade is None or grade.ticket_id not in observation.values():
                action = dict(labels)
                return action
            action = dict(action)
            for field, values in choices.items():
                if re.search(rf"\b{field} is (wrong|partly)", grade.feedback):
                    action[field] = values[(values.index(action[field]) + 1) % len(values)]
            return action

        return policy


def _types(schema: Json) -> list[object]:
    return [each.get("type") for each in schema.get("anyOf", [schema])]
