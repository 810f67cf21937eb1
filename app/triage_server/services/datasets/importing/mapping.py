"""Which column holds which field: as told, as the vendor has it, by its name, or as a guess."""

import shlex
from collections.abc import Sequence

from msgspec import Struct

from triage_server.services.datasets.importing.columns import Columns, Places, find, listed
from triage_server.services.datasets.importing.fields import (
    ALIASES,
    ANSWERS,
    FIELDS,
    HIDDEN,
    SHOWN,
    TEXT,
    folded,
    names,
)
from triage_server.services.datasets.importing.options import ImportOptions
from triage_server.services.datasets.importing.plain_names import (
    KNOWN_AFTERWARDS,
    meanings,
)
from triage_server.services.datasets.importing.readers.table import Meaning
from triage_server.services.datasets.importing.refusals import NeedsOption, refusals_showing
from triage_server.services.datasets.importing.report import Layout
from triage_server.services.datasets.importing.vendors import JIRA, VENDORS, Vendor, recognise
from triage_server.services.datasets.importing.vocabulary import column_names, is_translated

TO_PREDICT = "To have an agent label new tickets, run: triage-gym predict RUN FILE"

_OWN_NAMES = {
    field: names(",".join([field, *(alias for alias in ALIASES if ALIASES[alias] == field)]))
    for field in FIELDS
}


class Mapping(Struct, frozen=True, kw_only=True):
    vendor: Vendor | None
    columns: Places
    kept: Places
    layout: Layout
    is_guessed: bool


def meaning_of_names(options: ImportOptions) -> Meaning:
    """By these names a header stands out from a title, and a ticket from a page of them."""
    known: dict[str, set[str]] = {}
    for vendor in VENDORS.values():
        for field, terms in vendor.columns.items():
            for name in column_names(terms):
                known.setdefault(name, set()).add(field)
    for field, column in fields_named(options.map).items():
        if folded(column):
            known[folded(column)] = {field}
    return lambda column: meanings(column).keys() | known.get(folded(column), set())


def choose_mapping(
    header: Sequence[str], sample: Sequence[Sequence[str]], options: ImportOptions
) -> Mapping:
    columns = Columns(header, sample, fields_named(options.map))
    vendor, chosen = recognise(columns.places), columns.chosen
    fields = _take_known_names(columns, vendor)

    suggested = columns.by_plain_names(fields)
    if _lack(chosen) or (is_translated(header) and not options.map):
        chosen |= suggested
        _route_by_department(columns, options)
    elif not vendor and not options.map:
        chosen |= {field: suggested[field] for field in TEXT if field in suggested}
    # Otherwise more columns are only offered, so that a command that works keeps its result.
    suggested = {} if vendor else columns.by_plain_names(fields)

    lack = _lack(chosen)
    if lack:
        suggested = columns.by_content()
        chosen |= suggested
    layout = Layout(
        columns=[name for name in dict.fromkeys(header) if name],
        mapping=columns.named(chosen),
        suggested_mapping=columns.named(suggested),
    )
    with refusals_showing(layout):
        if _lack(chosen):
            raise _nothing_holds(chosen, header)
        if lack and not options.dry_run:
            cause = f"No column is known to hold {lack}. {listed(header)}"
            raise NeedsOption(cause, f"Try: {as_flags(layout.mapping)}", field="map")
        _check_nothing_leaks(chosen, header)
        kept = [find(column.strip(), header, "keep") for column in options.keep]
    return Mapping(
        vendor=vendor,
        columns={field: chosen[field] for field in FIELDS if field in chosen},
        kept={header[places[0]]: places for places in kept},
        layout=layout,
        is_guessed=lack is not None,
    )


def _take_known_names(columns: Columns, vendor: Vendor | None) -> list[str]:
    """Returns the fields that a column's name may be trusted for."""
    if vendor:
        columns.take({field: column_names(terms) for field, terms in vendor.columns.items()})
    # Jira's Resolution is a status such as "Won't Do", not what was done.
    fields = [field for field in FIELDS if vendor is not JIRA or field != "resolution"]
    columns.take({field: _OWN_NAMES[field] for field in fields})
    return fields


def columns_of_new_tickets(
    header: Sequence[str], sample: Sequence[Sequence[str]], pairs: Sequence[str]
) -> Places:
    """What an agent may be shown of tickets that need have no labels. Nothing is guessed."""
    columns = Columns(header, sample, fields_named(pairs))
    fields = _take_known_names(columns, recognise(columns.places))
    chosen = columns.chosen | columns.by_plain_names([it for it in fields if it not in HIDDEN])
    if chosen.keys().isdisjoint(TEXT):
        raise _nothing_holds(chosen, header)
    return {field: places for field, places in chosen.items() if field not in HIDDEN}


def _route_by_department(columns: Columns, options: ImportOptions) -> None:
    """In a file with no other answer, the department is where the ticket went."""
    chosen = columns.chosen
    if chosen.keys().isdisjoint(ANSWERS) and "user_department" not in fields_named(options.map):
        department = chosen.pop("user_department", None)
        chosen |= columns.by_plain_names(["assigned_team"])
        if department and chosen.get("assigned_team") != department:
            chosen["user_department"] = department


def as_flags(mapping: dict[str, str]) -> str:
    return " ".join(f"--map {shlex.quote(f'{field}={name}')}" for field, name in mapping.items())


def fields_named(pairs: Sequence[str]) -> dict[str, str]:
    requested: dict[str, str] = {}
    for pair in pairs:
        name, equals, column = (part.strip() for part in pair.partition("="))
        field = ALIASES.get(name.lower(), name.lower())
        if not equals or field not in FIELDS:
            raise NeedsOption(
                f"{pair[:80]!r} is not FIELD=COLUMN with one of these fields: {', '.join(FIELDS)}.",
                "Correct --map.",
                field="map",
            )
        if requested.setdefault(field, column) != column:
            raise NeedsOption(f"There are two columns for {field}.", "Give --map one.", field="map")
    return requested


def _lack(chosen: Places) -> str | None:
    if chosen.keys().isdisjoint(TEXT):
        return "a title or a description"
    if chosen.keys().isdisjoint(ANSWERS):
        return "a priority, a category, a team or a resolution"
    return None


def _nothing_holds(chosen: Places, header: Sequence[str]) -> NeedsOption:
    if chosen.keys().isdisjoint(TEXT):
        cause, field = "No column holds the tickets' text.", "description"
    else:
        cause, field = "There is nothing to grade: no column holds labels.", "category"
        cause += " A ticket needs a priority, a category, a team or a resolution."
    advice = f"If one does, name it with --map {field}=COLUMN."
    advice += f" {TO_PREDICT}" if field == "category" else ""
    return NeedsOption(f"{cause} {listed(header)}", advice, field="map")


def _check_nothing_leaks(chosen: Places, header: Sequence[str]) -> None:
    hidden = {place for field in HIDDEN for place in chosen.get(field, ())}
    for field in ("id", *SHOWN):
        for place in chosen.get(field, ()):
            if place in hidden or folded(header[place]) in KNOWN_AFTERWARDS:
                raise NeedsOption(
                    f"Agents see {field}, so it can't come from {header[place]!r}, which holds "
                    "an answer or was only known afterwards.",
                    "Correct --map.",
                    field="map",
                )
