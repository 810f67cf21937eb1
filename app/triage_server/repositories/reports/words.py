"""A search as people type it: all its words, in any order, with any kind of quote."""

import re

_ALIKE = ("'\u2018\u2019\u02bc", '"\u201c\u201d')
_EITHER = {ord(mark): f"[{marks}]" for marks in _ALIKE for mark in marks}


def word_patterns(search: str | None) -> list[str]:
    """For Postgres's `~* ALL(...)`."""
    return [re.escape(word).translate(_EITHER) for word in dict.fromkeys((search or "").split())]
