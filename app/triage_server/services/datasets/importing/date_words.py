"""The words of a date in other languages. Month names are Babel's, from the Unicode CLDR."""

import re
from collections import defaultdict
from functools import cache

from babel.dates import get_month_names

from triage_server.services.datasets.importing.fields import folded
from triage_server.services.datasets.importing.vocabulary import LANGUAGES, phrases

_LOCALES = ("en", *LANGUAGES, "de_AT", "nl", "ca", "da", "sv", "nb", "pl", "ro", "tr", "ru")
_SHORTEST_MONTH = 3
_HALVES = {"": "", "am": "am", "pm": "pm", "vorm": "am", "nachm": "pm"}


def _any_of(words: frozenset[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_BEFORE = _any_of(phrases(language.before_a_time for language in LANGUAGES.values()))
_AFTER = _any_of(phrases(language.after_a_time for language in LANGUAGES.values()))
_CLOCK = re.compile(
    rf"(?:(?:at|-|{_BEFORE})\s+)?(\d{{1,2}})(?::|\.|\s?h\s?)(\d\d(?::\d\d)?)\s*(?:hr?s?\.?|{_AFTER})?"
    r"(?P<half>\D{0,12})",
    re.IGNORECASE,
)


@cache
def _months() -> dict[str, int]:
    """Programs cut a name at any length. A cut that fits two months, as `jui` does, is neither."""
    fits: dict[str, set[int]] = defaultdict(set)
    for locale in _LOCALES:
        for names in (
            get_month_names("wide", "format", locale),
            get_month_names("wide", "stand-alone", locale),
            get_month_names("abbreviated", "format", locale),
        ):
            for number, name in names.items():
                word = folded(name.split()[-1])
                for length in range(_SHORTEST_MONTH, len(word) + 1):
                    fits[word[:length]].add(number)
    months = {word: min(numbers) for word, numbers in fits.items() if len(numbers) == 1}
    for language in LANGUAGES.values():
        months |= language.months
    return months


def month_in_english(word: str) -> str | None:
    number = _months().get(folded(word))
    return _english_months()[number] if number else None


@cache
def _english_months() -> dict[int, str]:
    return dict(get_month_names("abbreviated", locale="en"))


def clock_in_english(text: str) -> str:
    """`um 15:30 Uhr`, `à 15h30` or `3:30 p. m.`. Any other text stays as it is."""
    clock = _CLOCK.fullmatch(text)
    half = _HALVES.get(folded(clock["half"])) if clock else None
    return f"{clock[1]}:{clock[2]}{half}" if clock and half is not None else text
