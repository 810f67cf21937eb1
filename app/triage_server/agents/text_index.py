"""Finds the texts most like a query, by the cosine of their TF-IDF vectors."""

import heapq
import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from triage_server.agents.stems import stem

_WORD = re.compile(r"[^\W_]+")
_CHARACTERS_READ = 1_000
_PAIR_WEIGHT = 0.5
# A query follows its rarest terms first, and stops here: the rest are common and say little.
_POSTINGS_PER_QUERY = 15_000


def _terms(text: str) -> dict[str, float]:
    stems = [stem(word) for word in _WORD.findall(text[:_CHARACTERS_READ].casefold())]
    return dict.fromkeys(stems, 1.0) | dict.fromkeys(map(" ".join, pairwise(stems)), _PAIR_WEIGHT)


class TextIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._size = len(texts)
        self._holders = Counter(term for text in texts for term in _terms(text))
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._lengths = []
        for number, text in enumerate(texts):
            vector = self._vector(text)
            self._lengths.append(math.hypot(*vector.values()))
            for term in vector:
                # A pair of words that is seen once would take most of the memory and seldom match.
                if self._holders[term] > 1 or " " not in term:
                    self._postings[term].append(number)

    def nearest(self, text: str, count: int) -> list[tuple[float, int]]:
        """Each as (similarity, the text's number), best first."""
        vector = self._vector(text)
        products: dict[int, float] = defaultdict(float)
        budget = _POSTINGS_PER_QUERY
        for term in sorted(vector.keys() & self._postings.keys(), key=self._rarest_first):
            # A term weighs the same in every text that has it.
            product = vector[term] ** 2
            for number in self._postings[term][:budget]:
                products[number] += product
            budget -= len(self._postings[term])
            if budget <= 0:
                break
        length, lengths = math.hypot(*vector.values()), self._lengths
        return heapq.nlargest(
            count, [(dot / length / lengths[n], n) for n, dot in products.items()]
        )

    def _rarest_first(self, term: str) -> tuple[int, str]:
        return self._holders[term], term

    def _vector(self, text: str) -> dict[str, float]:
        return {
            term: weight * (1 + math.log((1 + self._size) / (1 + self._holders[term])))
            for term, weight in _terms(text).items()
        }
