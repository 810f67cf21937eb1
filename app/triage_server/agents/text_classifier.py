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
Arrays = dict[str, NDArray[Any]]
"""All that was learnt, as plain numbers."""

# Hashing needs no vocabulary, which for pairs of words would take most of the memory.
_HASHED = {"n_features": 2**21, "alternate_sign": False, "norm": None, "dtype": np.float32}
# Chinese and Japanese put no spaces between words, so each character counts as one.
_WORD = r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]{2,}"


def joined_arrays(parts: dict[str, Arrays]) -> Arrays:
    return {f"{part}.{name}": it for part, arrays in parts.items() for name, it in arrays.items()}


def arrays_under(part: str, arrays: Arrays) -> Arrays:
    prefix = f"{part}."
    return {name[len(prefix) :]: it for name, it in arrays.items() if name.startswith(prefix)}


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

    @property
    def arrays(self) -> Arrays:
        return {"columns": self._columns, "idf": self._weigher.idf_}

    def restore(self, arrays: Arrays) -> None:
        self._columns, self._weigher.idf_ = arrays["columns"], arrays["idf"]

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

    @property
    def arrays(self) -> Arrays:
        return joined_arrays({str(at): grams.arrays for at, grams in enumerate(self._grams)})

    def restore(self, arrays: Arrays) -> None:
        for at, grams in enumerate(self._grams):
            grams.restore(arrays_under(str(at), arrays))


class LinearClassifier:
    """Of one field. Several can share the features."""

    _of_two = 1.0
    """Of two labels only one has a margin. Each gets this share of it."""

    def __init__(self, *, most_weights: int = 10_000_000) -> None:
        """There is a weight for each label and feature. Past the limit, rare features go."""
        self._most_weights = most_weights
        self.labels: list[str] = []
        self.arrays: Arrays = {}

    def fit(self, features: Features, labels: Sequence[str]) -> Self:
        self.labels = sorted(set(labels))
        columns = self._columns(features)
        weights, intercepts = np.zeros((len(self.labels), len(columns))), np.zeros(len(self.labels))
        if len(self.labels) > 1 and len(columns):
            numbers = {label: number for number, label in enumerate(self.labels)}
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                fitted = self._estimator().fit(features[:, columns], [numbers[it] for it in labels])
            weights, intercepts = fitted.coef_, fitted.intercept_
            if len(self.labels) == 2:
                sides = self._of_two * np.array([-1, 1])
                weights, intercepts = sides[:, None] * weights, sides * intercepts
        weights = np.ascontiguousarray(weights.T, np.float32)
        self.arrays = {"columns": columns, "weights": weights, "intercepts": intercepts}
        return self

    def margins(self, features: Features) -> NDArray[np.float64]:
        """A row for each text and a column for each of `labels`. The highest is the answer."""
        products = features[:, self.arrays["columns"]] @ self.arrays["weights"]
        return np.asarray(products + self.arrays["intercepts"], np.float64)

    def _columns(self, features: Features) -> NDArray[Any]:
        columns, holders = np.unique(features.indices, return_counts=True)
        commonest = np.argsort(-holders, kind="stable")[: self._most_weights // len(self.labels)]
        return np.sort(columns[commonest])

    def _estimator(self) -> Any:
        return LinearSVC(C=0.5, dual=True, tol=0.1, max_iter=50, random_state=0)
