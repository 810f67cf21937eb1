"""Ways of giving partial credit that several environments share."""

from collections.abc import Sequence

from triage_gym_sdk.data import LabelSet


def clamp(value: float, low: float = 0.0, high: float = 1.0) -> float:
    return low if value < low else high if value > high else value


def ordinal_credit(given: str, truth: str, labels: LabelSet, ladder: Sequence[float]) -> float:
    """`ladder[n]` for an answer n levels off. Labels with no order are right or wrong."""
    if given == truth:
        return ladder[0]
    if not labels.ordered:
        return 0.0
    distance = labels.distance(given, truth)
    return ladder[distance] if distance < len(ladder) else 0.0


def keywords_found(text: str, keywords: Sequence[str]) -> int:
    folded = text.casefold()
    return sum([keyword.casefold() in folded for keyword in keywords])


def keyword_share(text: str, keywords: Sequence[str]) -> float:
    return keywords_found(text, keywords) / len(keywords) if keywords else 0.0
