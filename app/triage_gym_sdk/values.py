"""Reading a model's values. Each reader returns None for a value that it can't use."""

import json
from collections.abc import Sequence

from triage_gym_sdk.data import Json, LabelSet

_QUOTE_LENGTH = 60


def read_label(value: object, labels: LabelSet) -> str | None:
    if isinstance(value, str):
        known = labels.by_spelling
        if label := known.get(value) or known.get(value.strip().casefold()):
            return label
    number = read_integer(value)
    return None if number is None else labels.by_spelling.get(str(number))


def read_integer(value: object) -> int | None:
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else None


def read_text(value: object) -> str | None:
    return value.strip() if isinstance(value, str) else None


def read_ids(value: object) -> frozenset[str] | None:
    """A list of ids, case-folded. A number stands for its digits."""
    if not isinstance(value, list):
        return None
    ids = set()
    for entry in value:
        if isinstance(entry, str):
            ids.add(entry.strip().casefold())
        elif (number := read_integer(entry)) is not None:
            ids.add(str(number))
        else:
            return None
    return frozenset(ids)


def quote(value: object) -> str:
    """An agent's own value, short enough to name in feedback."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH] + "..."


def only(action: Json, fields: Sequence[str]) -> Json:
    """The action's known fields, in their usual order: itself, if that is all it holds."""
    if tuple(action) == fields[: len(action)]:
        return action
    return {field: action[field] for field in fields if field in action}
