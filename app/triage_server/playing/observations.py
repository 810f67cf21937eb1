"""Stores an observation as its difference from the one before, which is usually a few bytes.

A difference is JSON. `[value]` replaces. An object holds the difference of each entry that changed,
by its key or its index. A string points at something that is stored anyway: the step's `action`,
`result` or `feedback`, or a part of an item, such as `0/body`.
"""

from functools import cache
from operator import is_
from typing import Any, get_args

import msgspec
from msgspec import Struct, UnsetType
from msgspec.json import encode
from msgspec.structs import astuple, fields

from triage_gym_sdk import Json, Progress

_SHORTEST_POINTED_AT = 24
_ABSENT = object()
_NUMBERS = frozenset((int, float, bool))
_LISTS = frozenset((list, tuple))
_CONTAINERS = _LISTS | {dict}


def as_json(value: object) -> Any:
    return msgspec.to_builtins(value, str_keys=True)


def observed(
    now: Struct, before: Struct | None, shown: Json, progress: Progress
) -> tuple[Json, Any]:
    """`now` as JSON, and its difference from `shown`, which is `before` as JSON.

    What is the very object that was shown before, or that is stored anyway, is neither converted
    nor compared.
    """
    if before is None or type(before) is not type(now) or _has_other_keys(type(now)):
        observation = as_json(now)
        return observation, difference(shown, observation, progress)
    observation = shown.copy()
    changes: Json = {}
    for name, old, new in zip(shown, astuple(before), astuple(now), strict=True):
        if new is old:
            continue
        if type(new) in _NUMBERS and new != old:
            observation[name], changes[name] = new, [new]
        elif pointer := _pointer_at_itself(new, progress):
            observation[name], changes[name] = new, pointer
        elif _has_gained_the_action(old, new, progress):
            observation[name], changes[name] = [*shown[name], new[-1]], {str(len(old)): "action"}
        else:
            observation[name] = new = new if type(new) is str else as_json(new)
            if (change := _difference(shown[name], new, progress)) is not None:
                changes[name] = change
    return observation, changes


def _pointer_at_itself(value: Any, progress: Progress) -> str | None:
    if type(value) is str:
        if len(value) < _SHORTEST_POINTED_AT:
            return None
        if value is progress.feedback:
            return "feedback"
    if progress.actions:
        return None
    for at, item in enumerate(progress.items):
        if value is item.body or value is item.title:
            return f"{at}/body" if value is item.body else f"{at}/title"
        for key, known in item.context.items():
            if value is known:
                return f"{at}/context/{key}"
    return None


def _has_gained_the_action(old: Any, new: Any, progress: Progress) -> bool:
    return (
        type(new) in _LISTS
        and type(old) in _LISTS
        and len(new) == len(old) + 1
        and bool(progress.actions)
        and new[-1] is progress.actions[-1]
        and all(map(is_, old, new))
    )


@cache
def _has_other_keys(shape: type[Struct]) -> bool:
    """Whether its JSON may hold other than one entry for each field."""
    may_be_unset = any(UnsetType in get_args(field.type) for field in fields(shape))
    config = shape.__struct_config__
    return may_be_unset or config.omit_defaults or config.tag is not None


def difference(old: Json, new: Json, progress: Progress) -> Any:
    return (
        _difference(old, new, progress) if list(old) != list(new) else _entries(old, new, progress)
    )


def _entries(old: Json, new: Json, progress: Progress) -> Json:
    changes = {}
    for key, value in new.items():
        if value is not (before := old[key]):
            if type(value) in _NUMBERS and value != before:
                changes[key] = [value]
            elif (change := _difference(before, value, progress)) is not None:
                changes[key] = change
    return changes


def _difference(old: Any, new: Any, progress: Progress) -> Any:
    """None if there is none."""
    kind = type(new)
    if kind not in _CONTAINERS:
        if type(old) is kind and old == new:
            return None
        is_long = kind is str and len(new) >= _SHORTEST_POINTED_AT
        return (is_long and _pointer(new, progress)) or [new]
    # As text, since Python holds 1 equal to true, and ignores the order of keys.
    if type(old) in _CONTAINERS and len(old) == len(new) and encode(old) == encode(new):
        return None
    if kind is not dict and type(old) in _LISTS and 0 < len(old) <= len(new):
        kept = len(old)
        if encode(old) == encode(new[:kept]):
            return _from(kept, (), new, progress)
    if new and (pointer := _pointer(new, progress)):
        return pointer
    if kind is dict:
        if type(old) is dict and list(old) == list(new):
            return _entries(old, new, progress)
    elif type(old) in _LISTS and len(old) <= len(new):
        return _from(0, old, new, progress)
    return [new]


def _from(start: int, old: Any, new: Any, progress: Progress) -> Json:
    """The entries of a list that changed, from an index on."""
    changes = {}
    for at in range(start, len(new)):
        before = old[at] if at < len(old) else _ABSENT
        if (change := _difference(before, new[at], progress)) is not None:
            changes[str(at)] = change
    return changes


def _pointer(value: Any, progress: Progress) -> str | None:
    if type(value) is str:
        if value == progress.feedback:
            return "feedback"
    elif value == progress.result:
        return "result" if encode(value) == encode(progress.result) else None
    elif progress.actions and value == (action := progress.actions[-1]):
        return "action" if encode(value) == encode(action) else None
    for at, item in enumerate(progress.items):
        if value == item.body or value == item.title:
            return f"{at}/body" if value == item.body else f"{at}/title"
        if value in item.context.values():
            for key, known in item.context.items():
                if value is known or (value == known and encode(value) == encode(known)):
                    return f"{at}/context/{key}"
    return None


def patched(old: Any, change: Any, progress: Progress) -> Any:
    """The inverse of `difference`. What did not change is shared with `old`."""
    if isinstance(change, list):
        return change[0]
    if isinstance(change, str):
        return _pointed_at(change, progress)
    entries = (
        dict(old) if isinstance(old, dict) else {str(at): entry for at, entry in enumerate(old)}
    )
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
