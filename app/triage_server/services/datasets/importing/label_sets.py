"""A dataset's label sets, from the labels that its tickets hold."""

import unicodedata
from collections import Counter
from collections.abc import Callable

from triage_gym_sdk import LabelSet
from triage_gym_sdk.help_desk import PRIORITY
from triage_gym_sdk.values import read_label
from triage_server.services.datasets.importing.priorities import in_given_order, in_known_order
from triage_server.services.datasets.importing.vendors import Vendor

_PLAIN_PUNCTUATION = str.maketrans("\u2013\u2014\u2018\u2019", "--''")


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().translate(_PLAIN_PUNCTUATION).rstrip(".")


def usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """`High`, `high` and `High.` are one label, spelt as most tickets spell it."""
    usual: dict[str, str] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        usual.setdefault(_plain(label), label)
    return {label: usual[_plain(label)] for label in counts}


def label_finder(labels: LabelSet) -> Callable[[str], str | None]:
    """For a user's own files, which may hold any of the spellings that an import made one."""
    usual = {_plain(label): label for label in labels.values}
    return lambda text: read_label(text, labels) or usual.get(_plain(" ".join(text.split())))


def ordered_counts(
    field: str, counts: Counter[str], priority_order: list[str] | None, vendor: Vendor | None
) -> dict[str, int]:
    """Other labels go by name: agents see the list, and an order by count would be a hint."""
    if field != PRIORITY:
        labels = sorted(counts, key=str.casefold)
    elif priority_order:
        labels = in_given_order(counts, priority_order)
    else:
        labels = in_known_order(counts, vendor)
    return {label: counts[label] for label in labels}
