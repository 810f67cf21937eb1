"""The baselines that fit a classifier to each label field of the training split.

scikit-learn takes a second to load, so import this module where it is used, not at the top.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from triage_gym_sdk import Item, Json
from triage_server.agents.agent import Move, Turn
from triage_server.agents.nearest import NearestAgent
from triage_server.agents.text_classifier import Features
from triage_server.agents.tickets import CONFIDENCE, asked, labels_asked, text_of, text_shown

_HELD_OUT_EVERY = 10
_MOST_FOR_THE_TRIAL = 20_000
_FEWEST_HELD_OUT = 20


class Encoder(Protocol):
    def learn(self, texts: Sequence[str]) -> Features: ...
    def of(self, texts: Sequence[str]) -> Features: ...


class Classifier(Protocol):
    labels: list[str]

    def fit(self, features: Features, labels: Sequence[str]) -> Self: ...
    def margins(self, features: Features) -> NDArray[np.float64]: ...


class _Field:
    def __init__(self, new: Callable[[], Classifier], features: Features, labels: list[str]):
        self._sharpness = _sharpness(new, features, labels)
        self._classifier = new().fit(features, labels)

    def answer(self, features: Features) -> tuple[str, float]:
        chances = softmax(self._sharpness * self._classifier.margins(features)[0])
        return self._classifier.labels[int(chances.argmax())], float(chances.max())


def _sharpness(new: Callable[[], Classifier], features: Features, labels: list[str]) -> float:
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

    def __init__(
        self,
        name: str,
        training: Sequence[Item],
        encoder: Encoder,
        new_classifier: Callable[[], Classifier],
        settings: Json,
    ) -> None:
        self.name, self.settings = name, settings
        self._training, self._encoder = training, encoder
        features = encoder.learn([text_of(item) for item in training])
        self._fields = {}
        for field in {field for item in training for field in item.labels}:
            rows = [row for row, item in enumerate(training) if field in item.labels]
            labels = [training[row].labels[field] for row in rows]
            self._fields[field] = _Field(new_classifier, features[rows], labels)

    @cached_property
    def _nearest(self) -> NearestAgent:
        """For what is not a label: the resolution, the hours and the similar tickets."""
        return NearestAgent(self._training[: NearestAgent.most_learnt])

    async def act(self, turn: Turn) -> Move:
        seen = turn.observation
        features, labels = self._encoder.of([text_shown(seen)]), labels_asked(seen)
        answers = {f: self._fields[f].answer(features) for f in labels if f in self._fields}
        action: Json = {field: label for field, (label, _) in answers.items()}
        if len(asked(seen)) > len(labels):
            action = self._nearest.answer(seen, action)
        if answers:
            action[CONFIDENCE] = round(math.prod(chance for _, chance in answers.values()), 8)
        return Move(action=action)
