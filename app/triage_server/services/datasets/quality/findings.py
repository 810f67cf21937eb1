"""Says what the checks found, in sentences."""

from collections.abc import Iterator
from itertools import islice

from triage_server.services.datasets.quality.report import Quality, SmallSplit
from triage_server.services.datasets.quality.sizes import FEWEST_TO_JUDGE, FEWEST_TO_LEARN

_LABELS_NAMED = 5


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def findings(quality: Quality) -> Iterator[str]:
    for field, naming in quality.giveaways.items():
        yield (
            f"{field}: {naming.tickets:,} of {naming.checked:,} tickets checked name their own "
            "label in their text. If it was put there after triage, a score says nothing of new "
            "tickets."
        )
    for field, conflicts in quality.conflicts.items():
        yield (
            f"{field}: {_counted(conflicts.texts, 'text has', 'texts have')} conflicting labels, "
            f"so at least {conflicts.outvoted:,} of their {conflicts.tickets:,} tickets can't be "
            "got right from the text."
        )
    for split, near in quality.near_duplicates.items():
        if near.tickets:
            earlier = "train" if split == "validation" else "another split"
            yield (
                f"{split}: {near.tickets:,} of {near.checked:,} tickets checked "
                f"({near.tickets / near.checked:.1%}) have a near-duplicate in {earlier}, which "
                "flatters an agent that learnt from it."
            )
    for split, repeats in quality.repeats.items():
        texts = _counted(repeats.texts, "distinct text", "distinct texts")
        yield (
            f"{split}: {repeats.most_copies:,} of {repeats.tickets:,} tickets are one text, as in "
            f"{repeats.commonest.id}. Repeats weigh most in a score, and its interval counts only "
            f"the {texts}."
        )
    for field, rare in quality.rare_labels.items():
        named = ", ".join(f"{k!r} ({n})" for k, n in islice(rare.items(), _LABELS_NAMED))
        yield (
            f"{field}: {_counted(len(rare), 'label is', 'labels are')} too rare to learn, with "
            f"under {FEWEST_TO_LEARN} training tickets: {named}"
            f"{' and others' if len(rare) > _LABELS_NAMED else ''}."
        )
    yield from map(_too_small, quality.small_splits)
    for field, found in quality.mislabelled.items():
        if not found.is_learnable:
            yield (
                f"{field}: the words of a ticket hardly tell it. A classifier gets "
                f"{found.accuracy:.0%} right, and the commonest label {found.commonest:.0%}, so "
                "mislabelled tickets can't be picked out."
            )
        elif found.tickets:
            yield (
                f"{field}: {found.tickets:,} of {found.checked:,} tickets checked "
                f"({found.tickets / found.checked:.1%}) may be mislabelled."
            )


def _too_small(small: SmallSplit) -> str:
    having = f" with a label for {small.field}" if small.field else ""
    if not small.tickets:
        return f"{small.split}: there are no tickets{having} to judge an agent by."
    return (
        f"{small.split}: too small to judge by, with "
        f"{_counted(small.tickets, 'distinct ticket', 'distinct tickets')}"
        f"{having}. An accuracy may be off by {100 * small.margin:.1f} points, and "
        f"{FEWEST_TO_JUDGE} tickets would bring that under 5."
    )
