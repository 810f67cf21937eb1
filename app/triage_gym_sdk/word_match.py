"""How the keyword agents choose a label: by cue words, and by the words of the labels' names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

Cues = Mapping[str, str]
"""For each label, in lower case, the comma-separated beginnings of words that suggest it."""

_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=...)(ing|ed|es|e|s)$")
_FILLER = re.compile(
    r"a|an|and|are|at|be|but|by|for|from|has|have|i|in|is|it|me|my|of|on|or|our|so|that|the|this"
    r"|to|was|we|with|you"
)


def stems(text: str) -> frozenset[str]:
    """The text's words without filler or common endings: "charged" and "charges" are one."""
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold())
    return frozenset(_ENDING.sub("", word) for word in words if not _FILLER.fullmatch(word))


@lru_cache(maxsize=256)
def _cue_pattern(cues: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(re.escape(cue.strip()) for cue in cues.split(','))})")


def cue_count(text: str, cues: str) -> int:
    """How many different cues begin a word of the text."""
    return len(set(_cue_pattern(cues).findall(text.casefold()))) if cues else 0


@lru_cache(maxsize=64)
def _name_weights(labels: tuple[str, ...]) -> dict[str, dict[str, float]]:
    """A word says less when many labels share it, or when it is a small part of a long name."""
    names = {label: sorted(stems(label)) for label in labels}
    uses = Counter(stem for name in names.values() for stem in name)
    return {
        label: {stem: (uses[stem] * len(name)) ** -0.5 for stem in name}
        for label, name in names.items()
    }


def best_label(text: str, labels: Sequence[str], cues: Cues, default: str = "") -> str:
    """The label that the text suggests most. A tie goes to `default`, then to the first."""
    present = stems(text)
    weights = _name_weights(tuple(labels))

    def evidence(label: str) -> tuple[float, bool]:
        named = sum([weight for stem, weight in weights[label].items() if stem in present])
        folded = label.casefold()
        return cue_count(text, cues.get(folded, "")) + named, folded == default

    return max(labels, key=evidence)
