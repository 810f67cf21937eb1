"""Which column holds which field: as told, as the vendor has it, or as a suggestion."""

import shlex
from collections.abc import Sequence

from msgspec import Struct

from app.errors import Invalid
from app.services.datasets.importing.fields import (
    ALIASES,
    FIELDS,
    HIDDEN,
    LABELS,
    SHOWN,
    TEXT,
    folded,
    names,
)
from app.services.datasets.importing.options import ImportOptions
from app.services.datasets.importing.vendors import JIRA, VENDORS, Vendor, recognise

_OTHER_NAMES = {
    "id": "ticket number, ticket no, case id, case number, reference, ref",
    "title": "headline, ticket subject, ticket title, betreff, asunto",
    "description": "text, message, details, ticket description, question, query, request, issue, "
    "problem, complaint, document, utterance, beschreibung, descripción",
    "user_name": "customer, customer name, sender, from, submitted by",
    "user_department": "dept, business unit",
    "submitted_at": "submitted, created on, created date, date created, timestamp",
    "priority": "ticket priority, prio, severity, urgency, priorität, prioridad",
    "category": "label, intent, topic, class, kategorie",
    "assigned_team": "queue, support group, assigned group",
    "resolution": "answer, fix, response",
    "resolved_at": "resolved on, resolved date, closed on, closed date",
    "hours": "resolution hours, hours to resolve",
}
_OWN_NAMES = {
    field: names(",".join([field, *(alias for alias in ALIASES if ALIASES[alias] == field)]))
    for field in FIELDS
}
_LIKELY_NAMES = {
    field: (
        *_OWN_NAMES[field],
        *names(_OTHER_NAMES[field]),
        *(name for v in VENDORS.values() if field in v.columns for name in names(v.columns[field])),
    )
    for field in FIELDS
}
_KNOWN_AFTERWARDS = frozenset(
    names(
        "assignee, assigned to, agent, assigned to - technician, resolved by, closed by, "
        "resolution, close notes, resolution notes, solution, work notes"
    )
).union(_LIKELY_NAMES["resolved_at"])
_COLUMNS_NAMED_IN_ERRORS = 40


class Mapping(Struct, frozen=True, kw_only=True):
    vendor: Vendor | None
    columns: dict[str, list[int]]
    """Where each field is. A name that the file repeats has several places."""
    suggested: dict[str, str]
    is_guessed: bool


def telling_names(options: ImportOptions) -> frozenset[str]:
    """The folded names by which a header row stands out from a title or a ticket."""
    asked = map(folded, _requested(options.map).values())
    return frozenset(asked).union(*_LIKELY_NAMES.values()) - {""}


def choose_mapping(
    header: Sequence[str], sample: Sequence[Sequence[str]], options: ImportOptions
) -> Mapping:
    requested = _requested(options.map)
    places: dict[str, list[int]] = {}
    for place, column in enumerate(header):
        places.setdefault(folded(column), []).append(place)
    vendor = recognise(places)
    chosen = {field: _find(column, header) for field, column in requested.items() if column}

    def matches(candidates: dict[str, tuple[str, ...]]) -> dict[str, list[int]]:
        """Each field that is still open takes its best free column, one with values if any."""
        found: dict[str, list[int]] = {}
        for field, wanted in candidates.items():
            taken = {place for each in (chosen | found).values() for place in each}
            free = [places[n] for n in wanted if n in places and taken.isdisjoint(places[n])]
            filled = [each for each in free if any(row[at] for row in sample for at in each)]
            if free and field not in requested and field not in chosen:
                found[field] = (filled or free)[0]
        return found

    if vendor:
        chosen |= matches({field: names(listed) for field, listed in vendor.columns.items()})
    # Jira's Resolution is a status such as "Won't Do", not what was done.
    not_ours = ("resolution",) if vendor is JIRA else ()
    chosen |= matches({field: own for field, own in _OWN_NAMES.items() if field not in not_ours})
    guesses = {} if vendor else matches(_LIKELY_NAMES)
    is_guessed = _lack(chosen) is not None
    if is_guessed:
        guesses |= _guess_by_content(chosen | guesses, sample, requested)
        if not options.dry_run or _lack(chosen | guesses):
            raise _unmapped(header, chosen, guesses)
        chosen |= guesses
    _check_nothing_leaks(chosen, header)
    return Mapping(
        vendor=vendor,
        columns={field: chosen[field] for field in FIELDS if field in chosen},
        suggested={field: header[at[0]] for field, at in guesses.items()},
        is_guessed=is_guessed,
    )


def as_flags(mapping: dict[str, str]) -> str:
    return " ".join(f"--map {shlex.quote(f'{field}={name}')}" for field, name in mapping.items())


def _requested(pairs: Sequence[str]) -> dict[str, str]:
    requested: dict[str, str] = {}
    for pair in pairs:
        name, equals, column = (part.strip() for part in pair.partition("="))
        field = ALIASES.get(name.lower(), name.lower())
        if not equals or field not in FIELDS:
            raise Invalid(
                f"--map {pair[:80]!r} is not FIELD=COLUMN with one of these fields: "
                f"{', '.join(FIELDS)}.",
                field="map",
            )
        if requested.setdefault(field, column) != column:
            raise Invalid(f"--map names two columns for {field}.", field="map")
    return requested


def _find(column: str, header: Sequence[str]) -> list[int]:
    exact = [at for at, name in enumerate(header) if name == column]
    loose = [at for at, name in enumerate(header) if folded(name) == folded(column) != ""]
    if not exact and not loose:
        raise Invalid(f"The file has no column {column[:80]!r}. {_listed(header)}", field="map")
    return exact or loose


def _lack(chosen: dict[str, list[int]]) -> str | None:
    if chosen.keys().isdisjoint(TEXT):
        return "a title or a description"
    if chosen.keys().isdisjoint((*LABELS, "resolution")):
        return "a priority, a category, a team or a resolution"
    return None


def _guess_by_content(
    chosen: dict[str, list[int]], sample: Sequence[Sequence[str]], requested: dict[str, str]
) -> dict[str, list[int]]:
    """The longest column is likely the ticket, and the one that repeats most a label."""
    taken = {place for places in chosen.values() for place in places}
    free = {at: cells for at, cells in enumerate(zip(*sample, strict=True)) if at not in taken}
    guesses = {}
    if free and chosen.keys().isdisjoint(TEXT):
        longest = max(free, key=lambda at: sum(map(len, free[at])))
        guesses["description"] = [longest]
        del free[longest]
    kinds = {at: len(set(cells)) for at, cells in free.items() if any(cells)}
    if kinds and chosen.keys().isdisjoint(LABELS):
        guesses["category"] = [min(kinds, key=lambda at: (kinds[at] == 1, kinds[at]))]
    return {field: places for field, places in guesses.items() if field not in requested}


def _unmapped(
    header: Sequence[str], chosen: dict[str, list[int]], guesses: dict[str, list[int]]
) -> Invalid:
    flags = as_flags({field: header[at[0]] for field, at in (guesses | chosen).items()})
    advice = "Name it with --map FIELD=COLUMN." if _lack(chosen | guesses) else f"Try: {flags}"
    return Invalid(
        f"No column is known to hold {_lack(chosen)}. {_listed(header)} {advice}", field="map"
    )


def _check_nothing_leaks(chosen: dict[str, list[int]], header: Sequence[str]) -> None:
    hidden = {place for field in HIDDEN for place in chosen.get(field, ())}
    for field in ("id", *SHOWN):
        for place in chosen.get(field, ()):
            if place in hidden or folded(header[place]) in _KNOWN_AFTERWARDS:
                raise Invalid(
                    f"Agents see {field}, so it can't come from {header[place]!r}, which holds "
                    "an answer or was only known afterwards.",
                    field="map",
                )


def _listed(header: Sequence[str]) -> str:
    columns = [repr(name[:60]) for name in dict.fromkeys(header) if name]
    more = len(columns) - _COLUMNS_NAMED_IN_ERRORS
    shown = ", ".join(columns[:_COLUMNS_NAMED_IN_ERRORS])
    return f"The columns are {shown}{f' and {more:,} more' if more > 0 else ''}."
