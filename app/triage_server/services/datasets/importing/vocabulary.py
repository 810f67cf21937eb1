"""Help desks' words in other languages. To add a language, add a file to `languages/`.

A file is named for its locale. Its tables give, for a term that the code lists in English, the
names that it goes by. A term that starts with a vendor's name holds words that are too vague to
trust in any other file.
"""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import msgspec
from msgspec import Struct

from triage_server.services.datasets.importing.fields import folded, names

_TYPED_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Language(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    columns: dict[str, str]
    priorities: dict[str, str]
    joiners: str
    """What stands between the words of a column's name."""
    nothing: str
    """What a cell with no value says."""
    no_priority: str
    before_a_time: str = ""
    after_a_time: str = ""
    months: dict[str, int] = {}
    """Only the spellings that Babel lacks."""


LANGUAGES = {
    file.name.removesuffix(".toml"): msgspec.convert(
        tomllib.loads(file.read_text("utf-8")), Language
    )
    for file in sorted((files(__package__) / "languages").iterdir(), key=str)
    if file.name.endswith(".toml")
}


def phrases(listed: Iterable[str]) -> frozenset[str]:
    return frozenset(phrase.strip() for each in listed for phrase in each.split(",")) - {""}


def _glossary(tables: Iterable[dict[str, str]]) -> dict[str, list[str]]:
    glossary: dict[str, list[str]] = {}
    for table in tables:
        for term, listed in table.items():
            spellings = names(f"{listed},{listed.translate(_TYPED_UMLAUTS)}")
            glossary.setdefault(folded(term), []).extend(spellings)
    return glossary


_COLUMNS = _glossary(language.columns for language in LANGUAGES.values())
_PRIORITIES = _glossary(language.priorities for language in LANGUAGES.values())
_FOREIGN_COLUMNS = frozenset().union(*_COLUMNS.values()) - _COLUMNS.keys() - {"data", "file"}


def _translated(listed: str, glossary: dict[str, list[str]]) -> tuple[str, ...]:
    found = (name for term in names(listed) for name in (term, *glossary.get(term, ())))
    return tuple(dict.fromkeys(found))


@cache
def column_names(listed: str) -> tuple[str, ...]:
    """Each English term and then its translations, folded."""
    return _translated(listed, _COLUMNS)


def priority_names(listed: str) -> tuple[str, ...]:
    return _translated(listed, _PRIORITIES)


def is_translated(header: Iterable[str]) -> bool:
    """One such name may be chance."""
    return len(_FOREIGN_COLUMNS.intersection(map(folded, header))) > 1
