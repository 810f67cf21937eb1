"""Stores an observation as its difference from the one before, which is usually a few bytes.

A difference is JSON. `[value]` replaces. An object holds the difference of each entry that changed,
by its key or its index. A string points at something that is stored anyway: the step's `action`,
`result` or `feedback`, or a part of an item, such as `0/body`.
"""

from typing import Any

import msgspec

from triage_gym_sdk import Json, Progress

_SHORTEST_POINTED_AT = 24
_ABSENT = object()
_CONTAINERS = (dict, list, tuple)
_encode = msgspec.json.Encoder().encode


def difference(old: Json, new: Json, progress: Progress) -> Any:
    return (
        _difference(old, new, progress) if list(old) != list(new) else _entries(old, new, progress)
    )


def _entries(old: Json, new: Json, progress: Progress) -> Json:
    return {
        key: change
        for key, value in new.items()
        if value is not (before := old.get(key, _ABSENT))
        and (change := _difference(before, value, progress)) is not None
    }


def _difference(old: Any, new: Any, progress: Progress) -> Any:
    """None if there is none."""
    kind = type(new)
    if kind not in _CONTAINERS:
        if type(old) is kind and old == new:
            return None
        return (kind is str and len(new) >= _SHORTEST_POINTED_AT and _pointer(new, progress)) or [
            new
        ]
    # As text, since Python holds 1 equal to true, and ignores the order of keys.
    if type(old) in _CONTAINERS and _encode(old) == _encode(new):
        return None
    if new and (pointer := _pointer(new, progress)):
        return pointer
    if kind is dict:
        if type(old) is dict and list(old) == list(new):
            return _entries(old, new, progress)
    elif type(old) in (list, tuple) and len(old) <= len(new):
        return _entries(_by_index(old), _by_index(new), progress)
    return [new]


def _by_index(entries: Any) -> Json:
    return {str(at): entry for at, entry in enumerate(entries)}


def _pointer(value: Any, progress: Progress) -> str | None:
    if type(value) is str:
        if value == progress.feedback:
            return "feedback"
    elif value == progress.result:
        return "result" if _encode(value) == _encode(progress.result) else None
    elif progress.actions and value == (action := progress.actions[-1]):
        return "action" if _encode(value) == _encode(action) else None
    for at, item in enumerate(progress.items):
        if value == item.body or value == item.title:
            return f"{at}/body" if value == item.body else f"{at}/title"
        for key, known in item.context.items():
            if value == known and _encode(value) == _encode(known):
                return f"{at}/context/{key}"
    return None


def patched(old: Any, change: Any, progress: Progress) -> Any:
    """The inverse of `difference`. What did not change is shared with `old`."""
    if isinstance(change, list):
        return change[0]
    if isinstance(change, str):
        return _pointed_at(change, progress)
    entries = dict(old) if isinstance(old, dict) else _by_index(old)
    for key, inner in change.items():
        entries[key] = patched(entries.get(key), inner, progress)
    return entries if isinstance(old, dict) else list(entries.values())


def _pointed_at(pointer: str, progress: Progress) -> Any:
    if pointer in ("result", "feedback"):
        return getattr(progress, pointer)
    if pointer == "action":
        return progress.actions[-1]
    at, part, *key = pointer.split("/", 2)
    item = progress.items[int(at)]
    return item.context[key[0]] if key else getattr(item, part)
