"""Gives names to labels that an export holds only the ids of."""

from collections.abc import Collection, Mapping, Sequence

from triage_gym_sdk.help_desk import PRIORITY
from triage_server.services.datasets.importing.column_contents import are_ids, is_id
from triage_server.services.datasets.importing.refusals import NeedsOption

Names = dict[str, str]
"""By each id's key."""

# Ids shorter than this are counted from 1 in each table, so two tables share them.
_SHORTEST_UNIQUE_ID = 5
_WORDS = {"assigned_team": "team"}


def id_key(text: str) -> str:
    """pandas writes 3 as 3.0 in a column with a gap."""
    return text.casefold().removesuffix(".0")


def names_for(
    labels: Mapping[str, Collection[str]],
    given: Sequence[tuple[str | None, Names]],
    remembered: Mapping[str, Names],
) -> dict[str, Names]:
    """For each field, the names that it was given before and those that it is given now."""
    found = {field: dict(names) for field, names in remembered.items()}
    for field, names in given:
        matched = {
            each: {key: names[key] for key in map(id_key, values) if key in names}
            for each, values in labels.items()
            if field in (each, None)
        }
        if field is None:
            matched = _unmistakable(matched)
        if not any(matched.values()):
            raise NeedsOption(
                f"A file of names has none of the ids that the tickets have as "
                f"{_WORDS.get(field or '', field) or 'labels'}.",
                "Correct --names.",
                field=f"names.{field}" if field else "names",
            )
        for each, used in matched.items():
            if used:
                found.setdefault(each, {}).update(used)
    return found


def _unmistakable(matched: dict[str, Names]) -> dict[str, Names]:
    short = [f for f, names in matched.items() if any(len(k) < _SHORTEST_UNIQUE_ID for k in names)]
    if PRIORITY in short and sum(map(bool, matched.values())) > 1:
        short.remove(PRIORITY)
        del matched[PRIORITY]
    if len(short) > 1:
        raise NeedsOption(
            f"The ids in a file of names fit both {' and '.join(short)}.",
            "Say which it is for, as in --names team=FILE.",
            field="names",
        )
    return matched


def unnamed_ids(field: str, labels: Collection[str]) -> list[str]:
    """A priority of 3 says something, as does a category of 404 among others in words."""
    ids = [label for label in labels if is_id(label)]
    if field != PRIORITY and are_ids(labels):
        return ids
    return [label for label in ids if len(label) >= _SHORTEST_UNIQUE_ID]


def unnamed_warning(field: str, ids: Sequence[str]) -> str:
    return (
        f"{field} has ids as labels ({len(ids):,}, such as {ids[0]!r}), which tell a model "
        "nothing. Give a file of their names."
    )
