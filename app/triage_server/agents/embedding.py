"""Logistic regression on the vectors of a sentence model. It needs the extra `embedding`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from triage_server.agents.text_classifier import Arrays, Features, LinearClassifier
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

        self.arrays: Arrays = {}

    def learn(self, texts: Sequence[str]) -> Features:
        cut = [text[:_CHARACTERS_READ] for text in texts]
        return self._model.encode(cut, normalize_embeddings=True, show_progress_bar=False)

    def of(self, texts: Sequence[str]) -> Features:
        """One at a time: in a batch, a text's last digits depend on its neighbours."""
        return np.vstack([self.learn([text]) for text in texts])

    def restore(self, arrays: Arrays) -> None:
        """The sentence model learns nothing."""


class LogisticClassifier(LinearClassifier):
    _of_two = 0.5

    def margins(self, features: Features) -> NDArray[np.float64]:
        """Row by row, for the same reason."""
        return np.vstack([LinearClassifier.margins(self, row[None]) for row in features])

    def _columns(self, features: Features) -> NDArray[Any]:
        return np.arange(features.shape[1])

    def _estimator(self) -> Any:
        # Vectors of length 1 need little regularising.
        return LogisticRegression(C=30, max_iter=300)
