"""Precision, recall and F1 of one field's labels, beside those of always giving the commonest."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean

from triage_gym_sdk import Json
from triage_server.agents.majority import commonest

Confusions = Mapping[tuple[str, str | None], int]
"""How many tickets had each truth and answer. None stands for no valid answer."""


def field_scores(field: str, confusions: Confusions, majority: str | None) -> Json:
    """With no `majority` of the training split, it is the commonest among these tickets."""
    labels = _label_scores(confusions)
    held = Counter({each["label"]: each["tickets"] for each in labels if each["tickets"]})
    majority = commonest(held) if majority is None else majority
    floor = _label_scores({(truth, majority): tickets for truth, tickets in held.items()})
    return {
        "field": field,
        "tickets": held.total(),
        **_overall(labels),
        "never_right": sum(each["recall"] == 0 for each in labels),
        "majority": {"label": majority, **_overall(floor)},
        "by_label": labels,
    }


def _overall(labels: list[Json]) -> Json:
    right, tickets = (sum(each[key] for each in labels) for key in ("correct", "tickets"))
    return {"accuracy": right / tickets, "macro_f1": fmean(each["f1"] for each in labels)}


def _label_scores(confusions: Confusions) -> list[Json]:
    """Of each label that was true or was given, the weakest first."""
    held, answered, correct = Counter[str](), Counter[str](), Counter[str]()
    for (truth, answer), tickets in confusions.items():
        held[truth] += tickets
        if answer is not None:
            answered[answer] += tickets
            correct[truth] += tickets * (answer == truth)
    scores: list[Json] = [
        {
            "label": label,
            "tickets": held[label],
            "answered": answered[label],
            "correct": correct[label],
            "precision": correct[label] / answered[label] if answered[label] else None,
            "recall": correct[label] / held[label] if held[label] else None,
            "f1": 2 * correct[label] / (held[label] + answered[label]),
        }
        for label in held.keys() | answered.keys()
    ]
    return sorted(scores, key=lambda each: (each["f1"], -each["tickets"], each["label"]))
