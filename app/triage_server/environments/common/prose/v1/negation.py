"""Finds the words of a sentence that a negation governs."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate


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
_COMMA, _COLON, _JOINS = frozenset(","), frozenset(":"), frozenset({"and", "or", "nor"})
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
    sentence = _Sentence(tokens)
    text = " ".join(tokens)
    denied: list[tuple[int, int]] = []
    forbidden: list[tuple[int, int]] = []
    forbids_rest = False

    for at, token in enumerate(tokens):
        if token in _DENIALS and set(_AFFIRMS).isdisjoint(tokens[at + 1 : at + 2]):
            denied.append((at + 1, min(sentence.next(at + 1, BREAKS), at + 1 + _DENIAL_REACH)))
    for match in _FORBIDS_CLAUSE.finditer(text):
        start = sentence.token_at(match.end()) + 1
        forbidden.append((start, sentence.next(start, BREAKS)))
    for match in _FORBIDS_LIST.finditer(text):
        start = sentence.token_at(match.end()) + 1
        if sentence.is_conditional(sentence.token_at(match.start())):
            denied.append((start, sentence.next(start, BREAKS)))
            continue
        end = sentence.end_of_list(start)
        forbids_rest |= ":" in tokens[start : min(end, start + _HEADING_LENGTH)]
        forbidden.append((start, len(tokens) if forbids_rest else end))
    for match in _DISMISSES.finditer(text):
        end = sentence.token_at(match.start())
        if not sentence.is_conditional(end):
            forbidden.append((sentence.clause_start(end), end))

    marks = [Polarity.PLAIN] * len(tokens)
    for polarity, spans in ((Polarity.DENIED, denied), (Polarity.FORBIDDEN, forbidden)):
        marked_to = 0
        for start, end in sorted(spans):
            if (first := max(start, marked_to)) < end:
                marks[first:end] = [polarity] * (end - first)
                marked_to = end
    return marks, forbids_rest


class _Sentence:
    """Finds tokens by bisection, since a scan from each negation would be quadratic."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self._tokens = tokens
        self._positions: dict[frozenset[str], list[int]] = {}
        self._ends = list(accumulate(len(token) + 1 for token in tokens))

    def token_at(self, offset: int) -> int:
        return bisect_right(self._ends, offset)

    def next(self, start: int, stops: frozenset[str]) -> int:
        found = self._of(stops)
        at = bisect_left(found, start)
        return found[at] if at < len(found) else len(self._tokens)

    def end_of_list(self, start: int) -> int:
        """All of "do not A, B or C" is forbidden, but only the A of "do not A, B"."""
        end = self.next(start, _TURNS)
        comma = min(self.next(start, _COMMA), end)
        is_list = (
            comma == start
            or self.next(start, _COLON) < comma
            or self.next(comma + 1, _COMMA) < end
            or self.next(comma, _JOINS) < end
        )
        return end if is_list else comma

    def clause_start(self, at: int) -> int:
        breaks = self._of(BREAKS)
        before = bisect_left(breaks, at)
        return breaks[before - 1] if before else 0

    def is_conditional(self, at: int) -> bool:
        return self.next(self.clause_start(at), _CONDITIONS) < at

    def _of(self, kind: frozenset[str]) -> list[int]:
        if kind not in self._positions:
            self._positions[kind] = [at for at, token in enumerate(self._tokens) if token in kind]
        return self._positions[kind]
