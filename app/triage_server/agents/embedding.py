"""Logistic regression on the vectors of a sentence model. It needs the extra `embedding`."""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from triage_server.agents.text_classifier import Features
from triage_server.inputs.errors import Invalid, Unavailable

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_LEARNT = 20_000
# More than any sentence model's window holds, and less than would slow its tokenizer.
_CHARACTERS_READ = 4_000


class SentenceVectors:
    def __init__(self, model: str) -> None:
        """`model` is a name on Hugging Face, or a folder."""
        try:
            from sentence_transformers import SentenceTransformer
        except ImportError:
            raise Invalid(
                "The embedding agent needs sentence-transformers. In the repository, run: "
                "pip install '.[embedding]'",
                field="agent",
            ) from None
        try:
            self._model = SentenceTransformer(model)
        except Exception as error:
            raise Unavailable(f"The sentence model {model} could not be loaded: {error}") from None

    def of(self, texts: Sequence[str]) -> Features:
        cut = [text[:_CHARACTERS_READ] for text in texts]
        return self._model.encode(cut, normalize_embeddings=True, show_progress_bar=False)

    learn = of


class LogisticClassifier:
    labels: list[str]

    def fit(self, features: Features, labels: Sequence[str]) -> Self:
        self.labels = sorted(set(labels))
        numbers = {label: number for number, label in enumerate(self.labels)}
        self._model = None
        if len(self.labels) > 1:
            # Vectors of length 1 need little regularising.
            model = LogisticRegression(C=30, max_iter=300)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                warnings.filterwarnings("ignore", "The number of unique classes")
                self._model = model.fit(features, [numbers[label] for label in labels])
        return self

    def margins(self, features: Features) -> NDArray[np.float64]:
        if self._model is None:
            return np.zeros((len(features), 1))
        margins: NDArray[np.float64] = self._model.decision_function(features)
        return np.column_stack([-margins, margins]) / 2 if margins.ndim == 1 else margins
