"""Finds the words of a sentence that a negation governs."""

import re
from collections.abc import Sequence
from enum import IntEnum


class Polarity(IntEnum):
    PLAIN = 0
    DENIED = 1
    """Said not to be so: "the account is not locked"."""
    FORBIDDEN = 2
    """Advised against: "do not unlock the account"."""


_TURNS = frozenset(
    {"but", "so", "because", "since", "however", "although", "while", "until", "unless", "before"}
    | {"after", "once", "if", "when", "otherwise", "instead", "just", "simply"}
)
BREAKS = _TURNS | {",", ":", "and", "then"}
"""The tokens that start a new clause."""

_CONDITIONS = frozenset({"if", "when", "whether", "that", "which", "who", "unless", "where"})
_DENIALS = frozenset({"not", "no", "neither", "nor"})
_DENIAL_REACH = 4
_HEADING_LENGTH = 6
# "Don't forget to" is no prohibition.
_AFFIRMS = ("forget", "hesitate", "worry", "only", "just", "delay", "fail", "wait", "neglect")

_FORBIDS_LIST = re.compile(
    r"\b(?:(?:do|should|must|need|shall|(?:i|we)(?: will| would| can| are| am)?) not|not to|never"
    r"|(?<!to )avoid\w*|avoid(?= :)|refrain\w*|skip\w*|omit"
    r"|(?<!not )forget about|under no circumstances?"
    r"|on no account|no (?:need|point|reason|use)|(?:refuse|decline|unnecessary|pointless) to"
    r"|not (?:necessary|worth|advisable)|(?:wrong|mistake|bad idea) to|no ?(?:body|one) should)\b"
    rf"(?! (?:{'|'.join(_AFFIRMS)})\b)"
)
_FORBIDS_CLAUSE = re.compile(r"\b(?:instead of|rather than|without|to avoid)\b|(?<=, )not(?! only)")
_DISMISSES = re.compile(
    r"\b(?:not (?:be )?(?:needed|necessary|required|recommended|advised|advisable|help|done)"
    r"|(?:will|would) not (?:work|fix|solve)|be (?:avoided|skipped)"
    r"|(?:is|are|be) (?:unnecessary|pointless|useless|a (?:bad idea|mistake|waste)))\b"
)


def polarities(tokens: Sequence[str]) -> tuple[list[Polarity], bool]:
    """Each token's polarity, and whether the sentence is a heading that forbids what follows."""
    marks = [Polarity.PLAIN] * len(tokens)
    text = " ".join(tokens)
    forbids_rest = False

    def mark(start: int, end: int, polarity: Polarity) -> None:
        marks[start:end] = [max(old, polarity) for old in marks[start:end]]

    def token_at(offset: int) -> int:
        return text.count(" ", 0, offset)

    for at, token in enumerate(tokens):
        if token in _DENIALS and set(_AFFIRMS).isdisjoint(tokens[at + 1 : at + 2]):
            end = min(_next(tokens, at + 1, BREAKS), at + 1 + _DENIAL_REACH)
            mark(at + 1, end, Polarity.DENIED)
    for match in _FORBIDS_CLAUSE.finditer(text):
        start = token_at(match.end()) + 1
        mark(start, _next(tokens, start, BREAKS), Polarity.FORBIDDEN)
    for match in _FORBIDS_LIST.finditer(text):
        start = token_at(match.end()) + 1
        if _is_conditional(tokens, token_at(match.start())):
            mark(start, _next(tokens, start, BREAKS), Polarity.DENIED)
            continue
        end = _end_of_list(tokens, start)
        forbids_rest |= ":" in tokens[start : min(end, start + _HEADING_LENGTH)]
        mark(start, len(tokens) if forbids_rest else end, Polarity.FORBIDDEN)
    for match in _DISMISSES.finditer(text):
        end = token_at(match.start())
        if not _is_conditional(tokens, end):
            mark(_clause_start(tokens, end), end, Polarity.FORBIDDEN)
    return marks, forbids_rest


def _next(tokens: Sequence[str], start: int, stops: frozenset[str]) -> int:
    return next((at for at in range(start, len(tokens)) if tokens[at] in stops), len(tokens))


def _end_of_list(tokens: Sequence[str], start: int) -> int:
    """All of "do not A, B or C" is forbidden, but only the A of "do not A, B"."""
    end = _next(tokens, start, _TURNS)
    comma = min(_next(tokens, start, frozenset(",")), end)
    rest = tokens[comma:end]
    is_list = comma == start or ":" in tokens[start:comma] or rest.count(",") > 1
    return end if is_list or not {"and", "or", "nor"}.isdisjoint(rest) else comma


def _clause_start(tokens: Sequence[str], at: int) -> int:
    return next((before for before in range(at - 1, -1, -1) if tokens[before] in BREAKS), 0)


def _is_conditional(tokens: Sequence[str], at: int) -> bool:
    return not _CONDITIONS.isdisjoint(tokens[_clause_start(tokens, at) : at])
