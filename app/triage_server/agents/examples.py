"""Finds the training tickets most like the one in front of a model, with their answers."""

from collections.abc import Sequence

from triage_gym_sdk import Item, Json
from triage_gym_sdk.help_desk import HOURS, MAX_HOURS, RESOLUTION
from triage_server.agents.text_index import TextIndex
from triage_server.agents.tickets import asked, text_of, text_shown

_CHARACTERS_SHOWN = 1_000
# Some of the most alike may lack the fields that a task asks for.
_SPARE = 20


class Examples:
    def __init__(self, training: Sequence[Item], count: int) -> None:
        self._training, self._count = training, count
        self._index = TextIndex([text_of(item) for item in training])

    def like(self, observation: Json) -> list[Json]:
        """The most alike comes last, next to the ticket. It is never the ticket itself."""
        found = self._index.nearest(text_shown(observation), self._count + _SPARE)
        examples = [
            {"id": item.id, "text": text_of(item)[:_CHARACTERS_SHOWN], "answer": answer}
            for item in (self._training[number] for _, number in found)
            if item.id != observation["ticket_id"] and (answer := _answer(item, asked(observation)))
        ]
        return examples[: self._count][::-1]


def _answer(item: Item, fields: list[str]) -> Json:
    known: Json = dict(item.labels)
    if "resolution" in item.answer:
        known[RESOLUTION] = item.answer["resolution"][:_CHARACTERS_SHOWN]
    if "hours" in item.answer:
        known[HOURS] = min(max(round(item.answer["hours"]), 1), MAX_HOURS)
    return {field: known[field] for field in fields if field in known}
