"""Decides whether word rules can grade an imported dataset's resolutions at all."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from triage_gym_sdk.data import Item
from triage_server.environments.it_triage.strict.rubrics import WITHOUT_A_RUBRIC

SAMPLE = 200
"""More tickets than this are thinned out evenly."""
FEWEST_FOR_A_STOCK_ANSWER = 10
MOST_FOREIGN = 1 / 3
MOST_WITHOUT_A_FIX = 0.5
MOST_FOR_A_STOCK_ANSWER = 0.5
STOCK_ANSWERS_TRIED = 3

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def why_words_cannot_grade(tickets: Sequence[Item]) -> str | None:
    """One sentence for the dataset's owner, or None if they can, or no ticket has a resolution."""
    resolved = [item for item in tickets if item.answer.get("resolution")]
    if not resolved:
        return None
    sample = resolved[:: -(-len(resolved) // SAMPLE)]
    resolutions: list[str] = [item.answer["resolution"] for item in sample]
    count = len(sample)

    worded = [text for text in resolutions if any(map(str.isalpha, text))]
    foreign = sum(not WITHOUT_A_RUBRIC.is_english(text) for text in worded)
    if foreign > MOST_FOREIGN * count:
        return (
            f"{foreign} of the {count} resolutions sampled do not read as English, "
            "the only language that the word rules know."
        )
    idle = sum(not WITHOUT_A_RUBRIC.names_a_fix(text) for text in resolutions)
    if idle > MOST_WITHOUT_A_FIX * count:
        return (
            f"{idle} of the {count} resolutions sampled do not say what was done, "
            "so an answer has nothing to match."
        )
    if count >= FEWEST_FOR_A_STOCK_ANSWER:
        earned = max(_mean_credit(text, sample) for text in _stock_answers(resolutions))
        if earned > MOST_FOR_A_STOCK_ANSWER:
            return (
                "The resolutions are so alike that one stock answer, sent to every ticket, "
                f"earns {earned:.0%} of their credit."
            )
    return None


def _stock_answers(resolutions: Sequence[str]) -> list[str]:
    """The commonest sentences joined, and the resolutions with the most usual words."""
    sentences = Counter(
        each for text in resolutions for each in dict.fromkeys(_SENTENCE_END.split(text))
    )
    words = Counter(word for text in resolutions for word in set(text.lower().split()))
    usual = sorted(
        dict.fromkeys(resolutions),
        key=lambda text: (
            -sum(words[word] for word in text.lower().split()) / (len(text.split()) + 1)
        ),
    )
    common = [each for each, times in sentences.most_common(STOCK_ANSWERS_TRIED) if times > 1]
    return [*common[:1], "\n".join(common), *usual[:STOCK_ANSWERS_TRIED]]


def _mean_credit(text: str, sample: Sequence[Item]) -> float:
    return fmean(
        WITHOUT_A_RUBRIC.score(text, item.answer["resolution"], (item.title, item.body))
        for item in sample
    )
