"""The baselines that fit a classifier to each label field of the training split.

scikit-learn takes a second to load, so import this module where it is used, not at the top.
"""

import io
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Self
from zipfile import BadZipFile

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from triage_gym_sdk import Item, Json
from triage_server.agents import embedding
from triage_server.agents.agent import Move, Turn
from triage_server.agents.embedding import SentenceVectors
from triage_server.agents.nearest import NearestAgent
from triage_server.agents.text_classifier import (
    Features,
    LinearClassifier,
    TextFeatures,
    arrays_under,
    joined_arrays,
)
from triage_server.agents.tickets import CONFIDENCE, asked, labels_asked, text_of, text_shown
from triage_server.inputs.errors import Conflict
from triage_server.inputs.limits import MAX_TICKETS_LEARNT

_HELD_OUT_EVERY = 10
_MOST_FOR_THE_TRIAL = 20_000
_FEWEST_HELD_OUT = 20
_TEXT = "text"

Encoder = TextFeatures | SentenceVectors
Labelled = tuple[dict[str, str], float]
"""A label for each field, and the chance that all are right."""


class Learnt:
    """A classifier of texts. It is `linear`, or with a sentence model `embedding`."""

    def __init__(self, sentence_model: str | None) -> None:
        self.most_learnt = embedding.MOST_LEARNT if sentence_model else MAX_TICKETS_LEARNT
        self._new = embedding.LogisticClassifier if sentence_model else LinearClassifier
        self._encoder: Encoder = (
            SentenceVectors(sentence_model) if sentence_model else TextFeatures(characters=True)
        )
        self._fields: dict[str, LinearClassifier] = {}

    def fit(self, training: Sequence[Item]) -> Self:
        features = self._encoder.learn([text_of(item) for item in training])
        for field in sorted({field for item in training for field in item.labels}):
            rows = [row for row, item in enumerate(training) if field in item.labels]
            labels = [training[row].labels[field] for row in rows]
            sharpness = _sharpness(self._new, features[rows], labels)
            self._fields[field] = classifier = self._new().fit(features[rows], labels)
            classifier.arrays["sharpness"] = np.array(sharpness)
        return self

    def label(self, texts: Sequence[str], fields: Iterable[str]) -> list[Labelled]:
        features, sure = self._encoder.of(texts), np.ones(len(texts))
        labels: list[dict[str, str]] = [{} for _ in texts]
        for field in filter(self._fields.__contains__, fields):
            classifier = self._fields[field]
            chances = softmax(classifier.arrays["sharpness"] * classifier.margins(features), axis=1)
            sure *= chances.max(axis=1)
            for given, best in zip(labels, chances.argmax(axis=1), strict=True):
                given[field] = classifier.labels[best]
        return [(it, round(chance, 8)) for it, chance in zip(labels, sure.tolist(), strict=True)]

    def to_bytes(self) -> bytes:
        """NumPy's archive, of numbers and strings alone."""
        parts = {f: it.arrays | {"labels": np.array(it.labels)} for f, it in self._fields.items()}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **joined_arrays(parts | {_TEXT: self._encoder.arrays}))
        return file.getvalue()

    def restore(self, stored: bytes) -> Self:
        try:
            arrays = dict(np.load(io.BytesIO(stored), allow_pickle=False))
            self._encoder.restore(arrays_under(_TEXT, arrays))
            for field in {name.partition(".")[0] for name in arrays} - {_TEXT}:
                self._fields[field] = classifier = self._new()
                classifier.arrays = arrays_under(field, arrays)
                classifier.labels = classifier.arrays["labels"].tolist()
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            raise Conflict("The run's stored model is damaged. Run its eval again.") from None
        return self


def _sharpness(new: type[LinearClassifier], features: Features, labels: list[str]) -> float:
    """What turns margins into probabilities, fitted on tickets that a trial model has not seen."""
    rows = range(min(len(labels), _MOST_FOR_THE_TRIAL))
    seen = [row for row in rows if row % _HELD_OUT_EVERY]
    known = {labels[row] for row in seen}
    held_out = [row for row in rows[::_HELD_OUT_EVERY] if labels[row] in known]
    if len(held_out) < _FEWEST_HELD_OUT:
        return 1.0
    trial = new().fit(features[seen], [labels[row] for row in seen])
    margins = trial.margins(features[held_out])
    truths = np.arange(len(held_out)), [trial.labels.index(labels[row]) for row in held_out]

    def surprise(sharpness: float) -> float:
        return float(-log_softmax(sharpness * margins, axis=1)[truths].mean())

    return float(minimize_scalar(surprise, bounds=(0.05, 10), method="bounded").x)


class LearntAgent:
    reads_prompts = calls_tools = False

    def __init__(self, name: str, training: Sequence[Item], model: Learnt, settings: Json) -> None:
        self.name, self.settings = name, settings
        self._training, self.model = training, model.fit(training)

    @cached_property
    def _nearest(self) -> NearestAgent:
        """For what is not a label: the resolution, the hours and the similar tickets."""
        return NearestAgent(self._training[: NearestAgent.most_learnt])

    async def act(self, turn: Turn) -> Move:
        seen = turn.observation
        fields = labels_asked(seen)
        ((labels, confidence),) = self.model.label([text_shown(seen)], fields)
        action: Json = dict(labels)
        if len(asked(seen)) > len(fields):
            action = self._nearest.answer(seen, labels)
        return Move(action=action | ({CONFIDENCE: confidence} if labels else {}))
