"""What an environment gives is checked before it is stored, as it must be read back for ever."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec

from triage_gym_sdk import Environment, Item, Outcome, Progress


class BrokenEnvironment(Exception):
    """Not the caller's fault, so it is told only that the server failed."""


_items = msgspec.json.Decoder(list[Item])


@cache
def _outcomes(change: Any) -> msgspec.json.Decoder[Any]:
    shape: Any = Outcome
    return msgspec.json.Decoder(shape[change])


def _size_as_stored(
    environment: Environment, value: object, reader: msgspec.json.Decoder[Any]
) -> int:
    # JSON has no NaN or infinity. They are written as null, which no number reads back from.
    try:
        reader.decode(encoded := msgspec.json.encode(value))
    except (TypeError, ValueError, msgspec.MsgspecError) as error:
        raise BrokenEnvironment(f"{environment.name} gave what can't be stored: {error}") from None
    return len(encoded)


def check_items(environment: Environment, items: Sequence[Item]) -> int:
    """Returns their size in bytes."""
    return _size_as_stored(environment, items, _items)


def check_outcome(environment: Environment, before: Progress, outcome: Outcome[Any]) -> None:
    _size_as_stored(environment, outcome, _outcomes(environment.rules.change))
    lowest, tickets = before.setup.lowest_score, outcome.tickets
    for score in (outcome.score, *[ticket.score or 0.0 for ticket in tickets.values()]):
        if not lowest <= score <= 1:
            raise BrokenEnvironment(
                f"{environment.name} gave a score of {score}, which is not from {lowest:g} to 1."
            )
    if not all(0 <= at < len(before.items) for at in tickets):
        raise BrokenEnvironment(f"{environment.name} changed a ticket that its episode lacks.")
