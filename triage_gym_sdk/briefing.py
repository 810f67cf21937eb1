"""The part of an observation that says what to do, so that an agent needs nothing else."""

from collections.abc import Mapping, Sequence

from triage_gym_sdk.data import Dataset, Json
from triage_gym_sdk.schemas import OBJECT, STRING, array
from triage_gym_sdk.word_match import Cues, best_label

BRIEFING_SCHEMA: Json = {
    "task_description": STRING,
    "required_fields": array(STRING),
    "valid_labels": {**OBJECT, "additionalProperties": array(STRING)},
}


def briefing(description: str, fields: Sequence[str], dataset: Dataset) -> Json:
    return {
        "task_description": f"{description}\n\n{dataset.policy}".rstrip(),
        "required_fields": list(fields),
        "valid_labels": {field: list(labels.values) for field, labels in dataset.labels.items()},
    }


def answer_form(observation: Json, text_forms: Mapping[str, str] | None = None) -> str:
    """How to answer, for a prompt. `text_forms` describes the fields that are not labels."""
    lines = ["Answer with one JSON object with these keys:"]
    for field in observation["required_fields"]:
        if text_forms and field in text_forms:
            lines.append(f'"{field}": {text_forms[field]}')
        else:
            lines.append(f'"{field}": one of {", ".join(observation["valid_labels"][field])}')
    return "\n".join(lines)


def guess_labels(
    text: str, observation: Json, cues: Mapping[str, Cues], defaults: Mapping[str, str]
) -> dict[str, str]:
    """A keyword agent's guess at each label that the observation asks for."""
    return {
        field: best_label(text, values, cues.get(field, {}), defaults.get(field, ""))
        for field, values in observation["valid_labels"].items()
        if field in observation["required_fields"]
    }
