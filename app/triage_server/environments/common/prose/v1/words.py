"""Splits free text into stemmed words that know their clause and whether they are negated."""

import re
import unicodedata

from msgspec import Struct

from triage_gym_sdk.stems import stem
from triage_server.environments.common.prose.v1.negation import BREAKS, Polarity, polarities

_REWRITES = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\u2018\u2019`]", "'"),
        (r"\b(?:can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|should|would|could|must|need)n'?t\b", r"\1 not"),
        (r"'(?:s|ll|ve|d|re|m)\b", ""),
        (r"\b(?:e\.g|i\.e)\.", ""),
        (r"\b(re|un|de|e|anti)-(?=[a-z])", r"\1"),
        (r"\s-+\s|[\u2013\u2014()]", ","),
    )
)
_SENTENCE_END = re.compile(r"[.!?;](?=\s|$)|\n")
_TOKEN = re.compile(r"[^\W_]+|[,:]")
_SKIPPED = frozenset(
    {"a", "an", "the", "their", "his", "its", "my", "your", "our", "please", "kindly", ",", ":"}
)


class Word(Struct, frozen=True):
    stem: str
    sentence: int
    clause: int
    polarity: Polarity


def read_words(text: str) -> list[Word]:
    words: list[Word] = []
    clause, forbidding = 0, False
    for number, tokens in enumerate(_sentences(text)):
        marks, forbids_rest = polarities(tokens)
        for token, mark in zip(tokens, marks, strict=True):
            clause += token in BREAKS
            if token not in _SKIPPED:
                polarity = Polarity.FORBIDDEN if forbidding else mark
                words.append(Word(stem(token), number, clause, polarity))
        # A heading such as "Do not:" governs what follows it, up to the next heading.
        forbidding = forbids_rest or (forbidding and tokens[-1] != ":")
        clause += 1
    return words


def read_sentences(text: str) -> list[list[str]]:
    """The stems of each sentence."""
    return [[stem(t) for t in tokens if t not in _SKIPPED] for tokens in _sentences(text)]


def read_stems(text: str) -> list[str]:
    return [each for sentence in read_sentences(text) for each in sentence]


def _sentences(text: str) -> list[list[str]]:
    text = unicodedata.normalize("NFKC", text).casefold()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return [tokens for part in _SENTENCE_END.split(text) if (tokens := _TOKEN.findall(part))]
