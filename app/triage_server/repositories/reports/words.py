"""A search as people type it: all its words, in any order, and a phrase in quotes."""

import re

_ALIKE = ("'\u2018\u2019\u02bc", '"\u201c\u201d')
_EITHER = {ord(mark): f"[{marks}]" for marks in _ALIKE for mark in marks}
_TERM = re.compile(r'["\u201c]([^"\u201c\u201d]+)["\u201d]|([^\s,]+)')
_AROUND = ";.?!" + "".join(_ALIKE)


def word_patterns(search: str | None) -> list[str]:
    """For Postgres's `~* ALL(...)`."""
    found = (quoted or word.strip(_AROUND) or word for quoted, word in _TERM.findall(search or ""))
    terms = (r"\s+".join(map(re.escape, term.split())) for term in dict.fromkeys(found))
    return [term.translate(_EITHER) for term in terms]
