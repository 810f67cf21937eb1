"""How much an agent can handle alone, if what it is unsure of goes to a person.

No ticket is ever judged by a threshold that it helped to choose.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from zlib import crc32

from msgspec import Struct

from triage_gym_sdk import Json
from triage_server.services.reports.deciding.marks import Mark, accuracy_of, distinct, with_interval
from triage_server.services.reports.deciding.targets import LabelTarget

_POINTS = 100


class Validation(Struct, frozen=True):
    run: str
    marks: list[Mark]


class Cut(Struct, frozen=True):
    """The tickets whose confidence is `threshold` or more."""

    threshold: float
    tickets: int
    right: int


def _sureness(mark: Mark) -> float:
    """Below every threshold if it was handed over, or has no confidence."""
    answer = mark.answer
    return -1 if _is_given_up(mark) or answer.confidence is None else answer.confidence


def _is_given_up(mark: Mark) -> bool:
    return mark.answer.handed_over or mark.is_held_back


def _cuts(marks: Sequence[Mark]) -> Iterator[Cut]:
    tickets = right = 0
    for threshold, equals in groupby(sorted(marks, key=_sureness, reverse=True), _sureness):
        if threshold < 0:
            return
        results = [mark.is_right for mark in equals]
        tickets, right = tickets + len(results), right + sum(results)
        yield Cut(threshold, tickets, right)


def fewest_for(target: float) -> int:
    """Fewer tickets than this have no room for one mistake, so they say nothing of the target."""
    return math.ceil(round(1 / (1 - target), 6))


def _with_label(marks: Sequence[Mark], field: str, label: str) -> list[Mark]:
    return [mark for mark in marks if mark.answer.truth.get(field) == label]


def _mistaken(marks: Sequence[Mark], field: str, label: str) -> list[Mark]:
    return [it for it in _with_label(marks, field, label) if it.answer.given.get(field) != label]


def _too_low(marks: Sequence[Mark], own: LabelTarget) -> float:
    """The highest threshold that lets too many of the label's tickets pass as something else."""
    allowed = int(round((1 - own.target) * len(_with_label(marks, own.field, own.label)), 6))
    wrong = sorted(map(_sureness, _mistaken(marks, own.field, own.label)), reverse=True)
    return wrong[allowed] if allowed < len(wrong) else -1


def label_figures(
    marks: Sequence[Mark], alone: Sequence[Mark], field: str, label: str, target: float | None
) -> Json:
    """How many of the tickets that truly have a label got another, with no person looking."""
    own, wrong = _with_label(marks, field, label), len(_mistaken(alone, field, label))
    safe = with_interval(1 - wrong / len(own), distinct(own)) if own else None
    is_met = not (safe and target) or round(safe["accuracy"], 9) >= target
    sentence = (
        f"Of {len(own):,} tickets whose {field} is {label!r}, {wrong:,} were given another and "
        "not handed over."
    )
    if safe and target:
        sentence += f" That {'meets' if is_met else 'misses'} its target of {100 * target:g}%."
    return {
        "field": field,
        "label": label,
        "target": target,
        "tickets": len(own),
        "wrong_alone": wrong,
        "is_met": is_met,
        "is_missed": bool(safe and target and not is_met and safe["high"] < target),
        "sentence": sentence,
    }


def threshold_for(
    marks: Sequence[Mark], target: float, labels: Sequence[LabelTarget] = ()
) -> float | None:
    """The lowest at which the tickets that pass it reach the target, and each label its own."""
    floor = max((_too_low(marks, own) for own in labels), default=-1)
    cuts = (cut for cut in _cuts(marks) if cut.threshold > floor)
    reaching = [cut for cut in cuts if cut.right / cut.tickets >= target]
    passed = _passing(marks, reaching[-1].threshold) if reaching else []
    is_enough = distinct(passed) >= fewest_for(target)
    return reaching[-1].threshold if is_enough else None


def _passing(marks: Sequence[Mark], threshold: float | None) -> list[Mark]:
    return [] if threshold is None else [mark for mark in marks if _sureness(mark) >= threshold]


def curve_of(marks: Sequence[Mark]) -> list[Json]:
    """At most one point for each percent of the tickets."""
    points = {math.ceil(_POINTS * cut.tickets / len(marks)): cut for cut in _cuts(marks)}
    return [
        {
            "threshold": cut.threshold,
            "share": cut.tickets / len(marks),
            "accuracy": cut.right / cut.tickets,
        }
        for cut in points.values()
    ]


def autonomy(
    marks: Sequence[Mark],
    split: str,
    validation: Validation | None,
    target: float,
    labels: Sequence[LabelTarget] = (),
) -> tuple[Json | None, list[Mark]]:
    """The figures, and the tickets handled alone. None if it gave no confidence and kept all."""
    handed_over = sum(mark.answer.handed_over for mark in marks)
    given_up = sum(map(_is_given_up, marks))
    sure = sum(_sureness(mark) >= 0 for mark in marks)
    threshold, chosen_from = None, 0
    if not (sure or given_up):
        return None, []
    if not sure:
        method, alone = "hand_over", [mark for mark in marks if not _is_given_up(mark)]
    elif validation:
        method, threshold = "validation", threshold_for(validation.marks, target, labels)
        alone, chosen_from = _passing(marks, threshold), distinct(validation.marks)
    else:
        odd, even = (
            [mark for mark in marks if crc32(mark.answer.text.encode()) % 2 == half]
            for half in (0, 1)
        )
        method, threshold = "halves", threshold_for(marks, target, labels)
        alone = _passing(odd, threshold_for(even, target, labels))
        alone += _passing(even, threshold_for(odd, target, labels))
        chosen_from = min(distinct(odd), distinct(even))
    is_known = method == "hand_over" or chosen_from >= fewest_for(target)
    figures: Json = {
        "target": target,
        "method": method,
        "validation_run": validation.run if validation and sure else None,
        "chosen_from": chosen_from,
        "threshold": threshold,
        "share": len(alone) / len(marks) if is_known else None,
        "handled": len(alone),
        "repeats_handled": len({mark.answer.ticket_id for mark in alone}) - distinct(alone),
        "tickets": len(marks),
        **accuracy_of(alone),
        "handed_over": handed_over,
        "held_back": given_up - handed_over,
        "without_confidence": len(marks) - sure - given_up,
        "curve": curve_of(marks),
    }
    return figures | {"sentence": _sentence(figures), "basis": _basis(figures, split)}, alone


def _share(share: float) -> str:
    """Rounding never makes it all or nothing."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def _sentence(figures: Json) -> str:
    target = f"{100 * figures['target']:g}%"
    if figures["share"] is None:
        return f"There are too few tickets to say how much it handles alone at {target} accuracy."
    if not figures["handled"]:
        return f"At {target} accuracy, it handles nothing alone."
    share, accuracy = _share(figures["share"]), f"{figures['accuracy']:.1%}"
    if figures["method"] == "hand_over":
        return f"It handles {share} alone, at {accuracy} accuracy."
    if figures["high"] < figures["target"]:
        return f"It misses {target} accuracy: it handles {share} alone, but at {accuracy}."
    return f"At {target} accuracy, it handles {share} alone."


def _basis(figures: Json, split: str) -> str:
    said = []
    if figures["handled"]:
        said.append(
            "On {split}, {handled:,} of {tickets:,} tickets, of which {accuracy:.1%} were right "
            "({low:.1%} to {high:.1%})."
        )
    if figures["repeats_handled"]:
        said.append("{repeats_handled:,} of those repeat another's text.")
    if figures["method"] == "hand_over":
        said.append("It gave no confidence, so these are all that it did not hand over.")
    elif figures["method"] == "validation":
        which = (
            "No threshold held"
            if figures["threshold"] is None
            else "The threshold, {threshold:.12g}, was chosen"
        )
        said.append(which + " on {chosen_from:,} validation tickets, in run {validation_run}.")
    else:
        said.append(
            "With no run on validation to choose it, each half of {split} got its threshold from "
            "the other half."
        )
        said += [] if figures["threshold"] is None else ["All together give {threshold:.12g}."]
    if figures["handed_over"]:
        said.append("It handed over {handed_over:,} itself.")
    if figures["held_back"]:
        said.append("{held_back:,} got a label that is always handed over.")
    if figures["without_confidence"] and figures["method"] != "hand_over":
        said.append("{without_confidence:,} had no confidence from 0 to 1, and go to a person.")
    return " ".join(said).format(split=split, **figures)
