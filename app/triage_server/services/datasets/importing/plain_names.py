"""What people call each field in a file that is no vendor's, such as `ticket_text`."""

from collections.abc import Iterator
from functools import lru_cache

from triage_server.services.datasets.importing.fields import LABELS, folded, names
from triage_server.services.datasets.importing.vocabulary import LANGUAGES, column_names

# Best first.
_NAMES = {
    "id": "ticket id, ticket number, id, number, no, key, reference, ref, ticket",
    "title": "title, subject, summary, short description, headline",
    "description": "description, body, text, message, content, details, narrative, desc, "
    "utterance, document, sentence, instruction, transcript, complaint, question, query, "
    "inquiry, enquiry, tweet, input, request, issue, problem, ticket, email",
    "user_name": "user name, customer name, requester name, requester, caller, reporter, "
    "requested for, customer, user, sender, from, submitted by, full name",
    "user_department": "user department, department, dept, business unit",
    "submitted_at": "submitted at, opening date, opened, created, created time, submitted, "
    "creation, received, requested, open date, timestamp, datetime, date",
    "priority": "priority, prio, severity, urgency",
    "category": "category, label, intent, topic, class, classification, request type, "
    "issue type, type, subcategory, reason, target, tag, product, issue, problem",
    "assigned_team": "assigned team, assignment group, team, queue, technician group, group, "
    "routed to, routing, department, dept, area",
    "resolution": "resolution, solution, close notes, resolution notes, answer, fix, response, "
    "reply",
    "resolved_at": "resolved, resolution date, resolved time, solved, closed, closing date, "
    "close date, closed time",
    "hours": "hours, resolution hours, hours to resolve, resolution time (in hrs), "
    "resolution time hours",
}
# Words that may stand before or after a name and leave its meaning as it was.
_OF_ANY = "ticket, issue, case, incident, request, support, fields, properties, attributes, source"
_OF_A_TEXT = (
    "text, message, body, line, customer, consumer, user, email, mail, complaint, problem, "
    "full, long, raw, original, clean, cleaned, detailed"
)
_OF_A_LABEL = (
    "name, text, label, level, id, code, assigned, true, gold, main, primary, final, target, "
    "problem, complaint, contact"
)
_OF_A_DATE = "at, on, date, time, utc"
_QUALIFIERS = {
    "id": "unique, message, complaint, conversation",
    "title": _OF_A_TEXT,
    "description": _OF_A_TEXT,
    "user_name": "name",
    "user_department": "name, requester, customer",
    "submitted_at": _OF_A_DATE,
    "priority": _OF_A_LABEL,
    "category": f"{_OF_A_LABEL}, group",
    "assigned_team": f"{_OF_A_LABEL}, resolver, owner, owning, responsible, routing",
    "resolution": "text, agent, notes, details, description, summary",
    "resolved_at": _OF_A_DATE,
    "hours": "total",
}
_MOST_QUALIFIERS = 3
_LONGEST_NAME = 60

_JOINERS = names(",".join(["of", *(language.joiners for language in LANGUAGES.values())]))
_RANKS = {
    field: {name: rank for rank, name in enumerate(column_names(listed))}
    for field, listed in _NAMES.items()
}
_AFFIXES = {
    field: frozenset((*column_names(f"{_OF_ANY}, {listed}"), *_JOINERS))
    for field, listed in _QUALIFIERS.items()
}
_ANY_AFFIX = frozenset().union(*_AFFIXES.values())
_LONGEST_AFFIX = max(map(len, _ANY_AFFIX))

VAGUE = frozenset(column_names("request, issue, problem, ticket, email, input"))
"""Such a column may hold the text, or as well a label or an id."""
KNOWN_AFTERWARDS = frozenset(
    column_names(
        "assignee, assigned to, agent, assigned to - technician, resolved by, closed by, "
        "resolution, close notes, resolution notes, solution, work notes, resolved_at, "
        "closed_at, resolved on, resolved date, closed on, closed date, solved at, solvedate, "
        f"closedate, {_NAMES['resolved_at']}"
    )
)
NEVER_LABELS = KNOWN_AFTERWARDS.union(
    column_names(
        "status, state, owner, email, name, first name, last name, phone, via, channel, source, "
        "language, lang, country, city, gender, age, organization, company, company name"
    )
)


def _cores(name: str, removed: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...]]]:
    """What may be left of a name, each with the qualifiers that were taken off it."""
    yield name, removed
    if len(removed) < _MOST_QUALIFIERS:
        for length in range(1, min(len(name), _LONGEST_AFFIX + 1)):
            for affix, core in ((name[:length], name[length:]), (name[-length:], name[:-length])):
                if affix in _ANY_AFFIX:
                    yield from _cores(core, (*removed, affix))


@lru_cache(maxsize=65_536)
def meanings(column: str) -> dict[str, tuple[int, int]]:
    """The fields that a column may hold, each with a rank: the lower, the likelier."""
    name = folded(column)
    found: dict[str, tuple[int, int]] = {}
    if len(name) <= _LONGEST_NAME and name.isalpha():
        for core, removed in _cores(name):
            for field, ranks in _RANKS.items():
                if core in ranks and _AFFIXES[field].issuperset(removed):
                    rank = (ranks[core], len(name) - len(core))
                    found[field] = min(found.get(field, rank), rank)
    return found


def names_a_label(column: str) -> bool:
    return not meanings(column).keys().isdisjoint(LABELS)
