"""Gives the answers of a classifier that has already run."""

import unicodedata
from collections.abc import Awaitable, Callable

from msgspec import Struct

from triage_gym_sdk import Json
from triage_gym_sdk.values import quote
from triage_server.agents.agent import Move, Turn
from triage_server.agents.tickets import text_shown
from triage_server.inputs.errors import AgentFailure


def text_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class Predictions(Struct, frozen=True):
    by_id: dict[str, Json]
    """Actions, under case-folded ids."""
    by_text: dict[str, Json]
    files: list[Json]
    """The name, hash and columns of each."""


class PredictionsAgent:
    reads_prompts = calls_tools = False

    def __init__(
        self, predictions: Predictions, source_id: Callable[[str], Awaitable[str | None]]
    ) -> None:
        """`source_id` gives the export's id of a ticket that the import gave a new one."""
        self._predictions, self._source_id = predictions, source_id
        self.name = f"predictions:{predictions.files[0]['file']}"[:255]
        self.settings: Json = {"predictions": predictions.files}

    async def act(self, turn: Turn) -> Move:
        seen, by_id, by_text = turn.observation, self._predictions.by_id, self._predictions.by_text
        texts = (text_shown(seen), seen["ticket_description"])
        rows = [by_id.get(seen["ticket_id"].casefold()), *(by_text.get(text_key(t)) for t in texts)]
        action = next(filter(None, rows), None)
        if action is None and by_id and (own := await self._source_id(seen["ticket_id"])):
            action = by_id.get(own.casefold())
        if action is None:
            raise AgentFailure(
                f"The predictions have no row for ticket {seen['ticket_id']}, {quote(texts[0])}. "
                "Give each ticket of the split a row. One with no label is handed over."
            )
        return Move(action=action)
