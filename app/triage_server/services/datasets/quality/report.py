"""Whether a dataset can be trusted. It is stored with a version, so it lists only the worst."""

from msgspec import Struct

LISTED = 100


class Example(Struct, frozen=True, kw_only=True):
    id: str
    split: str
    text: str
    """Its start."""


class Conflict(Struct, frozen=True, kw_only=True):
    ticket: Example
    labels: dict[str, int]
    """How many tickets with this text have each label."""


class Conflicts(Struct, frozen=True, kw_only=True):
    texts: int
    tickets: int
    outvoted: int
    """The tickets that any answer from the text alone must get wrong."""
    worst: list[Conflict]


class NearDuplicate(Struct, frozen=True, kw_only=True):
    ticket: Example
    twin: Example
    similarity: float


class NearDuplicates(Struct, frozen=True, kw_only=True):
    """Of one split's tickets, those that are much like a ticket of an earlier split."""

    checked: int
    tickets: int
    closest: list[NearDuplicate]


class SmallSplit(Struct, frozen=True, kw_only=True):
    split: str
    field: str | None
    """If the split is large enough, but few of its tickets have this label."""
    tickets: int
    """A repeated text counts once."""
    margin: float
    """Half the widest 95% interval of an accuracy."""


class Repeats(Struct, frozen=True, kw_only=True):
    """Of a held-out split whose tickets are mostly, or often, copies of one another."""

    tickets: int
    texts: int
    most_copies: int
    commonest: Example


class Suspect(Struct, frozen=True, kw_only=True):
    ticket: Example
    label: str
    likelier: str
    lead: float
    """The classifier's margin for `likelier`, less that for `label`."""


class Mislabelled(Struct, frozen=True, kw_only=True):
    checked: int
    accuracy: float
    """The classifier's, on tickets that it did not learn from."""
    commonest: float
    """The accuracy of always giving the commonest label."""
    is_learnable: bool
    """If not, the classifier's doubts mean nothing, and none is given."""
    tickets: int
    likeliest: list[Suspect]


class Giveaways(Struct, frozen=True, kw_only=True):
    """The tickets whose text names their own label."""

    checked: int
    tickets: int


class Quality(Struct, frozen=True, kw_only=True):
    """Tables are by field, or by split."""

    findings: list[str] = []
    """The rest, in sentences. Empty if nothing is amiss."""
    giveaways: dict[str, Giveaways] = {}
    conflicts: dict[str, Conflicts]
    near_duplicates: dict[str, NearDuplicates]
    repeats: dict[str, Repeats] = {}
    rare_labels: dict[str, dict[str, int]]
    """How many training tickets each has."""
    small_splits: list[SmallSplit]
    mislabelled: dict[str, Mislabelled]
    """A field with too few tickets to learn from is left out."""
