"""Drafts a description of each label from the words that set its training tickets apart."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec import Struct

from triage_server.repositories.policies import Sample

# Chinese and Japanese put no spaces between words, so pairs of characters stand for them.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]{2}|[^\W\d_\u3040-\u30ff\u4e00-\u9fff]{3,}")
_WORDS_LISTED = 8
_EXAMPLES = 2
_EXAMPLE_LENGTH = 160
# A word must be this many times as common under the label as elsewhere.
_LEAST_LIFT = 3


class Draft(Struct, frozen=True):
    description: str
    notes: list[str]


def draft_labels(samples: Sequence[Sample]) -> dict[tuple[str, str], Draft]:
    by_field: dict[str, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_field[sample.field].append(sample)
    drafts = {}
    for field, of_field in by_field.items():
        words = [[_words(text) for text in sample.texts] for sample in of_field]
        own = [Counter(word for held in texts for word in held) for texts in words]
        everywhere = Counter[str]()
        for counts in own:
            everywhere.update(counts)
        total = sum(len(sample.texts) for sample in of_field)
        for sample, texts, counts in zip(of_field, words, own, strict=True):
            weights = _telling(counts, len(texts), everywhere, total)
            drafts[field, sample.label] = _draft(sample, texts, weights)
    return drafts


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))


def _telling(own: Counter[str], size: int, every: Counter[str], total: int) -> dict[str, float]:
    """A word that only one ticket holds may be somebody's name, so it is never listed."""
    weights = {}
    for word, holders in own.items():
        share, elsewhere = holders / size, (every[word] - holders + 0.5) / (total - size + 1)
        if holders > 1 and share >= _LEAST_LIFT * elsewhere:
            weights[word] = share * math.log(share / elsewhere)
    return weights


def _draft(sample: Sample, words: list[frozenset[str]], weights: dict[str, float]) -> Draft:
    listed = sorted(weights, key=lambda word: (-weights[word], word))[:_WORDS_LISTED]
    typical = {
        text: sum(weights[word] for word in listed if word in held) / math.sqrt(len(held) + 5)
        for text, held in zip(sample.texts, words, strict=True)
    }
    examples = sorted(typical, key=lambda text: (-typical[text], text))[:_EXAMPLES]
    return Draft(
        f"Often mentions: {', '.join(listed)}." if listed else "",
        [
            f"{sample.tickets:,} training ticket{'s' * (sample.tickets != 1)}, such as:",
            *(f"- {text[:_EXAMPLE_LENGTH]}" for text in examples),
        ],
    )
