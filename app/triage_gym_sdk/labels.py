"""Comparing a label that an agent gave with the true one."""

from collections.abc import Iterable

from msgspec import Struct

from triage_gym_sdk.data import Dataset, Item
from triage_gym_sdk.values import quote, read_label


class Pay(Struct, frozen=True):
    """A row of a reward table."""

    right: float
    wrong: float


class LabelCheck(Struct, frozen=True):
    given: str | None
    """None if the value is missing or invalid."""
    truth: str
    remark: str
    """What is amiss, if anything. It never names the truth."""

    @property
    def right(self) -> bool:
        return self.given == self.truth


def check_label(field: str, value: object, item: Item, dataset: Dataset) -> LabelCheck:
    given, truth = read_label(value, dataset.labels[field]), item.labels[field]
    if value is None:
        remark = f"{field} is missing."
    elif given is None:
        remark = f"{field} {quote(value)} is not valid."
    else:
        remark = "" if given == truth else f"{field} is wrong."
    return LabelCheck(given, truth, remark)


def feedback_from(remarks: Iterable[str]) -> str:
    return " ".join(filter(None, remarks)) or "All correct."
