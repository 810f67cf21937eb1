"""A help desk's own company, as one TOML file. It is data, and runs no code."""

import re
import tomllib
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any, NoReturn

from msgspec.structs import replace

from triage_gym_sdk import Invalid, Json
from triage_server.environments.service_desk.records import ADMIN_GROUP, VPN_CLIENT, VPN_GROUP
from triage_server.environments.service_desk.terms import CHANNELS, METHODS, Terms
from triage_server.environments.service_desk.texts import Own, OwnProcedure, Texts
from triage_server.environments.service_desk.workshop import slug

SYSTEMS = {
    "applications": "applications",
    "software": "software",
    "folders": "projects",
    "confidential_folders": "confidential",
    "mailing_lists": "lists",
    "shared_mailboxes": "mailboxes",
}
"""Each by its key in the file, with the list of names that it replaces."""
RELATIONS = ("manager", "head", "owner")
_KEYS = ("name", "sites", "approvers", "teams", "confirm_before_resolving")
_TABLES = ("departments", "systems", "takes", "procedures")
_TERMS = ("approvers", "identity", "ask_before_interrupting", "never_by", "forbidden", "hand_to")
_LONGEST_NAME, _MOST_NAMES = 40, 100


def _key(word: str) -> str:
    return re.sub(r"[\s-]+", "_", word.strip().casefold())


class _Table:
    """Reads one table, and says where a mistake is."""

    def __init__(
        self, text: str, path: tuple[str, ...], given: object, known: Collection[str] | None
    ) -> None:
        self._text, self._path = text, path
        if not isinstance(given, dict):
            self.refuse("", f"must be a table, written as [{'.'.join(path)}]")
        self.given: Json = {}
        for key, value in given.items():
            read = key if known is None else self.one_of(key, key, known)
            if read in self.given:
                self.refuse(key, "is given twice")
            self.given[read] = value

    def refuse(self, key: str, cause: str) -> NoReturn:
        lines, at = [_key(line) for line in self._text.split("\n")], 0
        for part in (*self._path, key):
            starts = re.compile(rf"""(^|[\[.{{,])_*["']?{re.escape(_key(part))}["']?_*[\].=]""")
            at = next(
                (n for n in range(at, len(lines)) if starts.search(lines[n].split("#")[0])), at
            )
        place = ".".join(filter(None, (*self._path, key[:80])))
        raise Invalid(f"Line {at + 1}, {place}: {cause}.")

    def one_of(self, key: str, word: str, known: Collection[str]) -> str:
        spelt = {_key(each): each for each in known}
        if _key(word) not in spelt:
            likely = get_close_matches(_key(word), spelt, n=1, cutoff=0.5)
            advice = f"Did you mean {spelt[likely[0]]!r}? " if likely else ""
            self.refuse(
                key, f"{word[:80]!r} is not known here. {advice}Choose from: {', '.join(known)}"
            )
        return spelt[_key(word)]

    def table(self, key: str, known: Collection[str] | None) -> "_Table":
        return _Table(self._text, (*self._path, key), self.given.get(key, {}), known)

    def flag(self, key: str) -> bool:
        if not isinstance(value := self.given.get(key, False), bool):
            self.refuse(key, "must be true or false, with no quotes")
        return value

    def names(self, key: str, known: Collection[str] | None = None, least: int = 0) -> list[str]:
        """One name stands for a list of one."""
        value = self.given.get(key, [])
        listed = [value] * bool(value) if isinstance(value, str) else value
        if not (isinstance(listed, list) and all(isinstance(each, str) for each in listed)):
            self.refuse(key, 'must be a list of names, such as ["One", "Another"]')
        if not least <= len(listed) <= _MOST_NAMES:
            self.refuse(key, f"needs from {least} to {_MOST_NAMES} names")
        for name in listed:
            if not (0 < len(name.strip()) <= _LONGEST_NAME and name.isprintable()):
                self.refuse(key, f"{name[:80]!r} must be 1 to {_LONGEST_NAME} printable characters")
        found = [
            " ".join(n.split()) if known is None else self.one_of(key, n, known) for n in listed
        ]
        self.all_differ(key, found)
        return found

    def name(self, key: str, known: Collection[str] | None = None, least: int = 0) -> str:
        if len(found := self.names(key, known, least)) > 1:
            self.refuse(key, "takes one name, not a list")
        return "".join(found)

    def all_differ(self, key: str, names: Iterable[str]) -> None:
        seen = set()
        for name in names:
            if slug(name) in seen:
                self.refuse(key, f"the name {name!r} is already taken")
            seen.add(slug(name))


def read_company(texts: Texts, text: str) -> Texts:
    """The shipped texts, with this company's names and rules in place of those that are drawn."""
    try:
        top = _Table(text, (), tomllib.loads(text), (*_KEYS, *_TABLES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f"The file is not TOML: {error}.") from None
    sites, teams = top.names("sites", least=1), top.names("teams", least=1)
    listed, systems = top.table("departments", None), top.table("systems", SYSTEMS)
    if not 2 <= len(listed.given) <= _MOST_NAMES:
        listed.refuse("", f"needs from 2 to {_MOST_NAMES} departments, as people move between them")
    departments = {name: listed.names(name, least=1) for name in listed.given}
    _Table(text, (), {"departments": list(departments)}, None).names("departments")
    top.all_differ("sites", [*sites, *departments, "Board", "Central", "contractor", "employee"])
    pools: dict[str, Any] = {SYSTEMS[key]: systems.names(key, least=1) for key in systems.given}
    names = replace(texts.names, sites=sites, departments=departments, **pools)
    every = (name for pool in SYSTEMS.values() for name in getattr(names, pool))
    systems.all_differ("", [VPN_CLIENT, VPN_GROUP, ADMIN_GROUP, *every])
    officers = top.names("approvers")
    top.all_differ("approvers", [*RELATIONS, *officers])
    takes, procedures = (
        top.table("takes", texts.handbook.areas),
        top.table("procedures", texts.handbook.matters),
    )
    own = Own(
        name=top.name("name", least=1),
        officers=officers,
        teams=teams,
        takes={area: takes.name(area, teams, least=1) for area in texts.handbook.areas},
        confirm=top.flag("confirm_before_resolving"),
        procedures={
            matter: _procedure(
                procedures, matter, [*RELATIONS, *officers], teams, [*sites, *departments]
            )
            for matter in procedures.given
        },
    )
    return replace(texts, names=names, own=own)


def _procedure(
    procedures: _Table, matter: str, roles: list[str], teams: list[str], places: list[str]
) -> OwnProcedure:
    table = procedures.table(matter, (*_TERMS, "exception"))
    terms = _terms(table, roles, teams)
    if "exception" not in table.given:
        return OwnProcedure(terms)
    exception = table.table("exception", ("for", *_TERMS))
    whom = exception.name("for", [*places, "contractor"], least=1)
    return OwnProcedure(terms, whom, _terms(exception, roles, teams))


def _terms(table: _Table, roles: list[str], teams: list[str]) -> Terms:
    terms = Terms(
        approvers=tuple(table.names("approvers", roles)),
        checks=tuple(table.names("identity", METHODS)),
        consent=table.flag("ask_before_interrupting"),
        banned=table.flag("forbidden"),
        banned_by=tuple(table.names("never_by", CHANNELS)),
        team=table.name("hand_to", teams),
    )
    if terms.banned and terms.team:
        table.refuse("hand_to", "what is forbidden is rejected, and can't be handed over too")
    return terms
