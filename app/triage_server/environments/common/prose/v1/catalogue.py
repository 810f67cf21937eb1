"""A catalogue of steps, and finding which of them a text recommends.

A step is written as patterns, any of which will do, with `;` between them:

    REPLACE, reseat + CABLE; recable

A pattern is a thing alone, or an action `+` the thing that it is done to. Each side lists its
wordings. A name in capitals stands for a shared set of them, and `~` for a gap of a few words, as
in `turn ~ off`. An action that starts with `!` must be advised against.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from triage_server.environments.common.prose.v1.negation import Polarity
from triage_server.environments.common.prose.v1.words import Word, read_stems

GAP = 4
REACH = 12
"""The most words that may stand between an action and its thing."""

Span = tuple[int, ...]
"""The positions of the words that make up one wording."""
Wording = tuple[tuple[str, ...], ...]
"""Runs of stems, with a gap allowed between one run and the next."""

_STANDS_FOR_THING = frozenset(read_stems("it them one ones these those this that both replacement"))


class Pattern(Struct, frozen=True):
    action: str
    thing: str
    against: bool


class Mention(Struct, frozen=True):
    step: str
    action: Span
    thing: Span

    @property
    def span(self) -> Span:
        return self.action + self.thing


class Catalogue:
    def __init__(self, steps: Mapping[str, str], synonyms: Mapping[str, str]) -> None:
        self.steps = steps
        self._synonyms = synonyms

    @cached_property
    def patterns(self) -> dict[str, list[Pattern]]:
        return {
            step: [_pattern(text) for text in written.split(";")]
            for step, written in self.steps.items()
        }

    def wordings(self, side: str) -> list[str]:
        """Every wording of one side of a pattern, with the shared sets written out."""
        found = []
        for entry in filter(None, map(str.strip, side.split(","))):
            found += self.wordings(self._synonyms[entry]) if entry.isupper() else [entry]
        return list(dict.fromkeys(found))

    @cached_property
    def action_stems(self) -> frozenset[str]:
        """The one-word actions."""
        actions = {pattern.action for each in self.patterns.values() for pattern in each}
        stems = (read_stems(wording) for side in actions for wording in self.wordings(side))
        return frozenset(each[0] for each in stems if len(each) == 1)

    @cached_property
    def by_first_stem(self) -> dict[str, dict[Wording, set[str]]]:
        """The sides that each wording belongs to."""
        index: dict[str, dict[Wording, set[str]]] = defaultdict(lambda: defaultdict(set))
        patterns = [pattern for each in self.patterns.values() for pattern in each]
        for side in {side for pattern in patterns for side in (pattern.action, pattern.thing)}:
            for text in self.wordings(side):
                wording = tuple(tuple(read_stems(run)) for run in text.split("~"))
                index[wording[0][0]][wording].add(side)
        return dict(index)


class Reading:
    """One text, read against a catalogue."""

    def __init__(self, catalogue: Catalogue, words: Sequence[Word]) -> None:
        self._catalogue = catalogue
        self.words = words
        self._stems = tuple(word.stem for word in words)
        self._clauses: dict[int, list[int]] = defaultdict(list)
        spans: dict[str, set[Span]] = defaultdict(set)
        for at, word in enumerate(words):
            self._clauses[word.clause].append(at)
            for wording, sides in catalogue.by_first_stem.get(word.stem, {}).items():
                if span := self._span(wording, at):
                    for side in sides:
                        spans[side].add(span)
        self._spans = {side: sorted(found) for side, found in spans.items()}

    def things(self, step: str) -> list[Span]:
        """Where the text names something that the step acts on."""
        patterns = self._catalogue.patterns[step]
        return [span for pattern in patterns for span in self._spans.get(pattern.thing, ())]

    def clause_of(self, position: int) -> list[int]:
        return self._clauses[self.words[position].clause]

    def mentions(self, step: str) -> Iterator[Mention]:
        for pattern in self._catalogue.patterns[step]:
            for thing in self._spans.get(pattern.thing, ()):
                if not pattern.action:
                    if self.words[thing[0]].polarity is Polarity.PLAIN:
                        yield Mention(step, (), thing)
                    continue
                actions = self._spans.get(pattern.action, [])
                first = bisect_left(actions, (thing[0] - REACH - 1,))
                for action in actions[first : bisect_left(actions, (thing[0] + REACH + 2,))]:
                    if self._binds(action, thing) and self._is_meant(pattern, action, thing):
                        yield Mention(step, action, thing)

    def _span(self, wording: Wording, at: int) -> Span:
        span: list[int] = []
        for run in wording:
            starts = range(span[-1] + 1, span[-1] + 2 + GAP) if span else (at,)
            start = next((s for s in starts if self._stems[s : s + len(run)] == run), None)
            if start is None:
                return ()
            span += range(start, start + len(run))
        return tuple(span) if self.words[span[-1]].sentence == self.words[at].sentence else ()

    def _is_meant(self, pattern: Pattern, action: Span, thing: Span) -> bool:
        polarity = self.words[action[0]].polarity
        if pattern.against:
            is_double_negative = self._stems[action[0] - 1] == "stop"
            return polarity is not Polarity.PLAIN and not is_double_negative
        forbidden = self.words[thing[0]].polarity is Polarity.FORBIDDEN
        return polarity is Polarity.PLAIN and not forbidden

    def _binds(self, action: Span, thing: Span) -> bool:
        """Whether the action is done to this thing, and not to another one close by."""
        if not set(action).isdisjoint(thing):
            return False
        doing, named = self.words[action[0]], self.words[thing[0]]
        if doing.clause == named.clause:
            return True
        after = [self._stems[at] for at in self._clauses[doing.clause] if at > action[0]]
        has_no_thing = len(after) < len(action)
        if thing < action:  # "check the cable and replace it"
            refers_back = has_no_thing or not _STANDS_FOR_THING.isdisjoint(after[:3])
            return refers_back and doing.sentence - named.sentence <= 1
        if doing.sentence != named.sentence:
            return False
        # "replace and test the cable", or "replace the dock and the cable"
        before = {self._stems[at] for at in self._clauses[named.clause][:2] if at < thing[0]}
        return has_no_thing or before.isdisjoint(self._catalogue.action_stems)


def _pattern(text: str) -> Pattern:
    action, _, thing = (side.strip() for side in text.rpartition("+"))
    return Pattern(action.removeprefix("!"), thing, against=action.startswith("!"))
