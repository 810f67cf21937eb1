"""What a report rests on: how its dataset was split, and what the checks of it found."""

from triage_gym_sdk import SPLITS, Json


def footing_of(dataset: Json) -> Json | None:
    """None for a dataset that was not made of an export."""
    if not dataset["is_an_export"]:
        return None
    sizes = {it: sum(dataset["sizes"][it].values()) for it in SPLITS if it in dataset["sizes"]}
    counts = ", ".join(f"{split} {size:,}" for split, size in sizes.items())
    findings = dataset["findings"]
    return {
        "splits": sizes,
        "split": f"Version {dataset['version']} of {dataset['name']} ({counts}) was split "
        + _how(dataset["recipe"] or {}),
        "findings": ["Its quality has not been checked: run `triage-gym datasets check`."]
        if findings is None
        else findings or ["The checks of its quality found nothing amiss."],
    }


def _how(recipe: Json) -> str:
    if recipe.get("test_from"):
        return f"by date, with test from {recipe['test_from']} on."
    if recipe.get("method") == "date":
        return "by date, with the newest tickets in test."
    if recipe.get("method") == "hash":
        return "by a hash of the text, so test does not show how tickets change over time."
    return "by whoever imported it, a file to a split."
