"""The part of an observation that says what to do, so that an agent needs nothing else."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from msgspec import Struct

from triage_gym_sdk.data import Dataset
from triage_gym_sdk.word_match import Cues, best_label


class Briefed(Struct, frozen=True, kw_only=True):
    task_description: str
    required_fields: Sequence[str]
    valid_labels: dict[str, Sequence[str]]


class Briefing(TypedDict):
    task_description: str
    required_fields: Sequence[str]
    valid_labels: dict[str, Sequence[str]]


def briefing(description: str, fields: Sequence[str], dataset: Dataset) -> Briefing:
    return {
        "task_description": f"{description}\n\n{dataset.policy}".rstrip(),
        "required_fields": fields,
        "valid_labels": {field: labels.values for field, labels in dataset.labels.items()},
    }


def answer_form(**text_forms: str) -> str:
    """The end of a prompt's template. `text_forms` describes the fields that are not labels."""
    return (
        "Answer with one JSON object with these keys:{% for field in required_fields %}\n"
        '"{{ field }}": {{ ' + repr(text_forms) + ".get(field) or "
        '"one of " ~ valid_labels[field]|join(", ") }}{% endfor %}'
    )


def guess_labels(
    text: str, observation: Briefed, cues: Mapping[str, Cues], defaults: Mapping[str, str]
) -> dict[str, str]:
    """A keyword agent's guess at each label that the observation asks for."""
    return {
        field: best_label(text, values, cues.get(field, {}), defaults.get(field, ""))
        for field, values in observation.valid_labels.items()
        if field in observation.required_fields
    }
