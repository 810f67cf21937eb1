"""What a team asks of the tickets that an agent handles alone."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from msgspec import Struct

from triage_gym_sdk import LabelSet
from triage_server.inputs.errors import Invalid
from triage_server.services.datasets.importing.label_sets import label_finder
from triage_server.services.datasets.importing.sources import label_field
from triage_server.services.reports.queries import TARGET_ACCURACY, DecisionQuery


class LabelTarget(Struct, frozen=True):
    """Of the tickets that truly have the label, the share that must be right or handed over."""

    field: str
    label: str
    target: float


class Targets(Struct, frozen=True):
    accuracy: float = TARGET_ACCURACY
    labels: tuple[LabelTarget, ...] = ()
    hand_over: tuple[tuple[str, str], ...] = ()
    """The fields and labels that go to a person whenever the agent gives them."""

    def holds_back(self, given: Mapping[str, str]) -> bool:
        return any(given.get(field) == label for field, label in self.hand_over)


def read_targets(query: DecisionQuery, labels: Mapping[str, LabelSet]) -> Targets:
    own = []
    for line in _lines(query.label_targets):
        named, _, share = line.rpartition(":")
        try:
            target = float(share)
        except ValueError:
            target = 0
        if not 0 < target <= 1:
            raise Invalid(
                f"{line[:80]!r} is not FIELD=LABEL:SHARE, with a share from 0 to 1, such as "
                "priority=Urgent:0.99.",
                field="label_targets",
            )
        own.append(LabelTarget(*_label(named, labels, "label_targets"), target))
    held_back = (_label(line, labels, "hand_over") for line in _lines(query.hand_over))
    return Targets(query.target_accuracy, tuple(own), tuple(held_back))


def _lines(text: str) -> Iterator[str]:
    return filter(str.strip, text.splitlines())


def _label(named: str, labels: Mapping[str, LabelSet], option: str) -> tuple[str, str]:
    """From FIELD=LABEL, or a label alone that only one field has."""
    name, _, rest = named.partition("=")
    field = name.strip() if name.strip() in labels else label_field(name)
    wanted = (rest if field else named).strip()
    among = {each: labels[each] for each in labels if field in (each, None)}
    found = [(each, it) for each in among if (it := label_finder(among[each])(wanted))]
    if len(found) == 1:
        return found[0]
    if found:
        raise Invalid(f"Several fields have {wanted!r}. Write FIELD={wanted}.", field=option)
    known = [label for each in among.values() for label in each.values]
    likely = "".join(f" Did you mean {it!r}?" for it in get_close_matches(wanted, known, 1))
    raise Invalid(f"The dataset has no {field or 'label'} {wanted[:80]!r}.{likely}", field=option)
