"""A linear SVM on the TF-IDF of a text's n-grams.

scikit-learn takes a second to load, so import this module where it is used, not at the top.
"""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.svm import LinearSVC

_READ_AS_WORDS = 1_000
# A text has several times as many character n-grams as words, and the time grows with them.
_READ_AS_CHARACTERS = 150

Features = Any
"""A sparse matrix, with a row for each text."""

# Hashing needs no vocabulary, which for pairs of words would take most of the memory.
_HASHED = {"n_features": 2**21, "alternate_sign": False, "norm": None, "dtype": np.float32}
# Chinese and Japanese put no spaces between words, so each character counts as one.
_WORD = r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]{2,}"


class _Grams:
    """One kind of n-gram."""

    def __init__(self, characters_read: int, **kind: Any) -> None:
        self._characters_read = characters_read
        self._hasher = HashingVectorizer(**kind, **_HASHED)
        self._weigher = TfidfTransformer(sublinear_tf=True)

    def learn(self, texts: Sequence[str]) -> Features:
        counts = self._counts(texts)
        # What only one text holds teaches nothing, and would dilute the rest of that text.
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        # scikit-learn refuses a matrix with no column.
        self._columns = np.union1d(np.flatnonzero(holders > 1), [0])
        return self._weigher.fit_transform(counts[:, self._columns])

    def of(self, texts: Sequence[str]) -> Features:
        # SciPy's indexing takes time for each of the two million columns, on every ticket.
        counts = self._counts(texts)
        places = np.searchsorted(self._columns, counts.indices).clip(max=len(self._columns) - 1)
        is_known = self._columns[places] == counts.indices
        starts = np.concatenate([[0], np.cumsum(is_known)])[counts.indptr]
        known = (counts.data[is_known], places[is_known], starts)
        return self._weigher.transform(sparse.csr_matrix(known, (len(texts), len(self._columns))))

    def _counts(self, texts: Sequence[str]) -> Features:
        return self._hasher.transform(text[: self._characters_read] for text in texts)


class TextFeatures:
    """Words and pairs of words. Character n-grams gain a little, at several times the cost."""

    def __init__(self, *, characters: bool) -> None:
        self._grams = [_Grams(_READ_AS_WORDS, ngram_range=(1, 2), token_pattern=_WORD)]
        if characters:
            self._grams.append(_Grams(_READ_AS_CHARACTERS, analyzer="char_wb", ngram_range=(3, 4)))

    def learn(self, texts: Sequence[str]) -> Features:
        return sparse.hstack([grams.learn(texts) for grams in self._grams], "csr")

    def of(self, texts: Sequence[str]) -> Features:
        return sparse.hstack([grams.of(texts) for grams in self._grams], "csr")


class LinearClassifier:
    """Of one field. Several can share a `TextFeatures`."""

    labels: list[str]

    def __init__(self, *, most_weights: int = 10_000_000) -> None:
        """There is a weight for each label and feature. Past the limit, rare features go."""
        self._most_weights = most_weights

    def fit(self, features: Features, labels: Sequence[str]) -> Self:
        self.labels = sorted(set(labels))
        columns, holders = np.unique(features.indices, return_counts=True)
        commonest = np.argsort(-holders, kind="stable")[: self._most_weights // len(self.labels)]
        self._columns = np.sort(columns[commonest])
        self._svm = None
        if len(self.labels) > 1 and len(self._columns):
            numbers = {label: number for number, label in enumerate(self.labels)}
            svm = LinearSVC(C=0.5, dual=True, tol=0.1, max_iter=50, random_state=0)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._svm = svm.fit(features[:, self._columns], [numbers[each] for each in labels])
        return self

    def margins(self, features: Features) -> NDArray[np.float64]:
        """A row for each text and a column for each of `labels`. The highest is the answer."""
        if self._svm is None:
            return np.zeros((features.shape[0], len(self.labels)))
        margins: NDArray[np.float64] = self._svm.decision_function(features[:, self._columns])
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
