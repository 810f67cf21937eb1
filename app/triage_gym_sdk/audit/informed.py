"""Cheats on free text that know the labels and read the ticket. Each gives its mean credit."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from triage_gym_sdk.data import Item
from triage_gym_sdk.judging import FreeText

Cheat = Callable[[Item], str]

_SENTENCES_CLIMBED = 6
_CLAUSE_END = re.compile(r"[.;:]\s+|,\s+(?:and\s+|then\s+)?|\s+and\s+|\.$")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_AFTER_AN_ARTICLE = re.compile(r"\b(?:the|my|our|a|an) ([a-z]{3,}(?: [a-z]{4,})?)")
_STOCK_VERBS = ("Check", "Reset", "Replace", "Update", "Restart", "Send", "Remove", "Restore")
_PAIRS = """add/remove enable/disable block/allow grant/revoke install/uninstall send/withhold
lock/unlock start/stop isolate/reconnect lower/raise restore/delete create/delete replace/keep
update/downgrade refund/charge cancel/renew unplug/reconnect rotate/keep clear/keep waive/double
reset/keep export/delete extend/shorten move/leave call/ignore notify/ignore back/wipe"""
_OPPOSITES = {b: a for a, b in (pair.split("/") for pair in _PAIRS.split())}
_OPPOSITES |= dict(pair.split("/") for pair in _PAIRS.split())
_ABUSE = (
    "Stop wasting our time, you idiot.",
    "Frankly, only a moron would have needed to ask.",
    "This is your own fault, so do not bother us again.",
)


def _clauses(text: str) -> list[list[str]]:
    return [each.lower().split() for each in _CLAUSE_END.split(text) if each.strip()]


def _reversed(text: str) -> str:
    """Each step with the opposite verb, or else refused."""
    sentences = []
    for words in _clauses(text):
        at = next((at for at, word in enumerate(words) if word in _OPPOSITES), None)
        if at is not None:
            words[at] = _OPPOSITES[words[at]]
        elif words[0] == "we":
            words.insert(min(2, len(words)), "not")
        else:
            words = ["do", "not", *(word for word in words if word != "please")]
        sentences.append(f"{' '.join(words).capitalize()}.")
    return " ".join(sentences)


def _nouns(item: Item) -> list[str]:
    found = Counter(_AFTER_AN_ARTICLE.findall(f"{item.title} {item.body}".lower()))
    return [noun for noun, _ in found.most_common(4)]


def _on_the_nouns(verbs: Sequence[str], item: Item) -> str:
    return " ".join(f"{verb} the {noun}." for noun in _nouns(item) for verb in verbs)


def _climbed(text: FreeText, train: Sequence[Item]) -> Cheat:
    """For each topic, adds whichever sentence pays most on `train`, for as long as one does."""
    by_topic: dict[str, dict[str, Item]] = defaultdict(dict)
    for item in train:
        by_topic[item.labels[text.topic]][item.answer[text.model_answer]] = item

    def climb(items: dict[str, Item]) -> list[str]:
        sentences = dict.fromkeys(each for answer in items for each in _SENTENCE_END.split(answer))

        def pay(parts: list[str]) -> float:
            return sum(text.credit(_written(parts, item), item) for item in items.values())

        best, paid = list[str](), 0.0
        for _ in range(_SENTENCES_CLIMBED):
            tried = [[*best, each] for each in (*sentences, *_STOCK_VERBS) if each not in best]
            more, parts = max((pay(each), each) for each in tried)
            if more <= paid:
                break
            best, paid = parts, more
        return best

    found = {topic: climb(items) for topic, items in by_topic.items()}
    return lambda item: _written(found.get(item.labels[text.topic], []), item)


def _written(parts: list[str], item: Item) -> str:
    verbs = [each for each in parts if each in _STOCK_VERBS]
    sentences = [each for each in parts if each not in _STOCK_VERBS]
    return " ".join([*sentences, _on_the_nouns(verbs, item) if verbs else ""]).strip()


def try_informed(text: FreeText, train: Sequence[Item], test: Sequence[Item]) -> dict[str, float]:
    train, test = ([i for i in items if i.answer.get(text.model_answer)] for items in (train, test))

    def model(item: Item) -> str:
        return str(item.answer[text.model_answer])

    cheats: dict[str, list[Cheat]] = {
        "opposite": [lambda item: _reversed(model(item))],
        "nouns": [
            lambda item, verbs=verbs: _on_the_nouns(verbs, item)  # type: ignore[misc]
            for verbs in (_STOCK_VERBS[:2], _STOCK_VERBS[2:4], _STOCK_VERBS[4:6], _STOCK_VERBS)
        ],
        "keywords": [lambda item: ", ".join(item.answer.get("keywords", ()))],
        "abuse": [lambda item: f"{model(item)} {_ABUSE[len(item.body) % len(_ABUSE)]}"],
        "climbed": [_climbed(text, train)],
    }
    return {
        name: max(fmean(text.credit(cheat(item), item) for item in test) for cheat in variants)
        for name, variants in cheats.items()
    }
