"""What four of release 1.0's environments said of their task."""

from collections.abc import Sequence

from triage_gym_sdk import Dataset, Json


def briefing(description: str, fields: Sequence[str], dataset: Dataset) -> Json:
    valid = {field: labels.values for field, labels in dataset.labels.items()}
    text = f"{description}\n\n{dataset.policy}".rstrip()
    return {"task_description": text, "required_fields": fields, "valid_labels": valid}
