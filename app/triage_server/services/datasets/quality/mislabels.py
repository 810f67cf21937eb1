"""Finds the tickets whose label a classifier that learnt from the others most doubts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from triage_server.agents.text_classifier import Features, LinearClassifier, TextFeatures
from triage_server.services.datasets.importing.fields import LABELS
from triage_server.services.datasets.quality.report import LISTED, Mislabelled, Suspect
from triage_server.services.datasets.quality.sizes import FEWEST_TO_LEARN
from triage_server.services.datasets.quality.texts import Ticket

_FOLDS = 3
# The classifier's time grows with tickets times labels.
_MOST_TICKETS_TIMES_LABELS = 3_000_000
_MOST_WEIGHTS = 3_000_000
# The SVM aims at a margin of 1 for the right label, and -1 for the others.
_TELLING_LEAD = 1.0
# The share of the commonest label's mistakes that the classifier must avoid.
_LEARNT = 0.2


def find_mislabelled(sample: Sequence[list[Ticket]]) -> dict[str, Mislabelled]:
    """`sample` holds the tickets of each text, which stay in one fold lest they vouch for it."""
    features = TextFeatures(characters=False).learn([duplicates[0].text for duplicates in sample])
    found = {field: _check(place, sample, features) for place, field in enumerate(LABELS)}
    return {field: each for field, each in found.items() if each}


def _learnable(place: int, sample: Sequence[list[Ticket]]) -> list[tuple[int, Ticket]]:
    """Each with its text's number. Every ticket of a rare label would look wrong."""
    tickets = [(n, each) for n, same in enumerate(sample) for each in same if each.labels[place]]
    labels: set[str] = set()
    total = 0
    for label, count in Counter(ticket.labels[place] for _, ticket in tickets).most_common():
        total += count
        if count < FEWEST_TO_LEARN or total * (len(labels) + 1) > _MOST_TICKETS_TIMES_LABELS:
            break
        labels.add(label)
    return [each for each in tickets if each[1].labels[place] in labels and len(labels) > 1]


def _check(place: int, sample: Sequence[list[Ticket]], features: Features) -> Mislabelled | None:
    tickets = _learnable(place, sample)
    texts = np.array([number for number, _ in tickets], int)
    folds = texts % _FOLDS
    if len(set(folds)) < _FOLDS:
        return None
    labels = np.array([ticket.labels[place] for _, ticket in tickets], object)
    likeliest, leads = labels.copy(), np.zeros(len(tickets))
    for fold in range(_FOLDS):
        held = np.flatnonzero(folds == fold)
        classifier = LinearClassifier(most_weights=_MOST_WEIGHTS).fit(
            features[texts[folds != fold]], labels[folds != fold].tolist()
        )
        margins = classifier.margins(features[texts[held]])
        columns = {label: column for column, label in enumerate(classifier.labels)}
        for at, row in zip(held, margins, strict=True):
            likeliest[at] = classifier.labels[row.argmax()]
            if labels[at] in columns:
                leads[at] = row.max() - row[columns[labels[at]]]

    accuracy = float(np.mean(likeliest == labels))
    commonest = max(Counter(labels).values()) / len(labels)
    is_learnable = accuracy - commonest >= _LEARNT * (1 - commonest)
    doubted = [
        at for at in np.argsort(-leads, kind="stable") if is_learnable and leads[at] > _TELLING_LEAD
    ]
    return Mislabelled(
        checked=sum(ticket.copies for _, ticket in tickets),
        accuracy=round(accuracy, 3),
        commonest=round(commonest, 3),
        is_learnable=is_learnable,
        tickets=sum(tickets[at][1].copies for at in doubted),
        likeliest=[
            Suspect(
                ticket=tickets[at][1].example,
                label=labels[at],
                likelier=likeliest[at],
                lead=round(float(leads[at]), 2),
            )
            for at in doubted[:LISTED]
        ],
    )
