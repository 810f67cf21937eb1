"""Scores free text against the steps that an item calls for."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from triage_gym_sdk.credit import clamp
from triage_server.environments.common.prose.v1.catalogue import Catalogue, Mention, Reading, Span
from triage_server.environments.common.prose.v1.echo import Echo
from triage_server.environments.common.prose.v1.negation import Polarity
from triage_server.environments.common.prose.v1.words import read_stems, read_words

NAMED_ONLY_CREDIT = 0.7
FREE_STRAY_STEPS = 1
KEPT_PER_STRAY_STEP = 0.6
LOOSE_STRAY_WEIGHT = 0.2
HARM_COST = 0.5
FIRM_REACH = 3
FULL_CREDIT_WORDS = 250
NO_CREDIT_WORDS = 500
MAX_CHARACTERS = 5_000

_VAGUE_VERBS = frozenset(read_stems("see get put give make take set have let look keep use find"))


class Rubric:
    """Knows every step of every problem, so that it can tell a wrong step from plain talk.

    `routine` steps fit almost any problem: they are never strays, and earn only beside a
    `specific` one. `harmful` steps are never right.
    """

    def __init__(
        self,
        *,
        specific: Mapping[str, str],
        routine: Mapping[str, str],
        harmful: Mapping[str, str],
        synonyms: Mapping[str, str],
    ) -> None:
        self.specific, self.routine, self.harmful = specific, routine, harmful
        self.catalogue = Catalogue({**specific, **routine, **harmful}, synonyms)

    def score(
        self,
        text: str,
        steps: Sequence[str],
        *,
        also: Collection[str] = (),
        ticket: Sequence[str] = (),
        shown: Sequence[str] = (),
    ) -> float:
        """Credit in [0, 1]. `also` holds the steps that are reasonable but not called for.

        Nothing copied from the `ticket`, or from what else was `shown`, earns anything.
        """
        if len(text) > MAX_CHARACTERS:
            return 0.0
        reading = _read(self.catalogue, text)
        if len(reading.words) >= NO_CREDIT_WORDS:
            return 0.0
        right = [mention for step in steps for mention in reading.mentions(step)]
        if all(mention.step in self.routine for mention in right):
            return 0.0
        echo = Echo(reading.words, ticket, shown)
        right = [mention for mention in right if not echo.copied.issuperset(mention.span)]
        if not any(m.step in self.specific and echo.is_own(m.span) for m in right):
            return 0.0

        claimed = {at for mention in right for at in mention.thing}
        harms = [mention for mention in self._harms(reading) if claimed.isdisjoint(mention.thing)]
        taken = claimed | echo.copied | {at for mention in harms for at in mention.thing}
        missed = set(steps) - {mention.step for mention in right}
        named_only = sum(
            self._is_raised(reading, [span for span in spans if taken.isdisjoint(span)], echo)
            for spans in map(reading.things, missed)
        )
        recall = (len(steps) - len(missed) + NAMED_ONLY_CREDIT * named_only) / len(steps)

        strays = self._weigh_strays(reading, (*steps, *also), right, echo.on_topic)
        precision: float = KEPT_PER_STRAY_STEP ** max(0, strays - FREE_STRAY_STEPS)
        spare_words = NO_CREDIT_WORDS - len(reading.words)
        brevity = clamp(spare_words / (NO_CREDIT_WORDS - FULL_CREDIT_WORDS))
        harm = HARM_COST * len({mention.step for mention in harms})
        return round(clamp(recall * precision * brevity - harm), 6)

    def _harms(self, reading: Reading) -> list[Mention]:
        """Read more narrowly than other steps, since a false one costs so much."""
        return [m for step in self.harmful for m in reading.mentions(step) if _is_close(m)]

    def _is_raised(self, reading: Reading, things: Sequence[Span], echo: Echo) -> bool:
        """Whether the agent itself brings a thing up, though not with a verb listed for it."""
        by_clause: dict[int, list[int]] = {}
        for thing in things:
            by_clause.setdefault(reading.words[thing[0]].clause, []).extend(thing)
        for named in by_clause.values():
            clause = reading.clause_of(named[0])
            if any(reading.words[at].polarity is not Polarity.PLAIN for at in clause):
                continue
            verbs = [at for at in clause if reading.words[at].stem in self.catalogue.action_stems]
            if not echo.borrowed.issuperset((*named, *verbs)):
                return True
        return False

    def _weigh_strays(
        self, reading: Reading, fitting: Sequence[str], right: Sequence[Mention], on_topic: set[int]
    ) -> float:
        """How many other problems' steps the text gives, each on a thing of its own.

        Wide word lists match ordinary talk by accident, so a loose match weighs little. It weighs
        in full if no right step is matched firmly, or vagueness would be a way to hedge.
        """
        explained = {at for mention in right for at in mention.span}
        for step in fitting:
            explained.update(at for span in reading.things(step) for at in span)
        for step in self.routine:
            explained.update(at for mention in reading.mentions(step) for at in mention.thing)
        others = [m for step in self.specific for m in reading.mentions(step)]
        loose_weight = LOOSE_STRAY_WEIGHT if any(_is_firm(m, reading) for m in right) else 1.0
        weights: dict[str, float] = {}
        for mention in sorted(others, key=lambda mention: not _is_firm(mention, reading)):
            if explained.isdisjoint(mention.thing) and not on_topic.issuperset(mention.thing):
                weights.setdefault(mention.step, 1 if _is_firm(mention, reading) else loose_weight)
                explained.update(mention.thing)
        return sum(weights.values())


@lru_cache(maxsize=16)
def _read(catalogue: Catalogue, text: str) -> Reading:
    return Reading(catalogue, read_words(text))


def _is_close(mention: Mention) -> bool:
    return not mention.action or 0 < mention.thing[0] - mention.action[0] <= FIRM_REACH


def _is_firm(mention: Mention, reading: Reading) -> bool:
    """A definite verb just before its thing, or a thing that is a step by itself."""
    is_vague = len(mention.action) == 1 and reading.words[mention.action[0]].stem in _VAGUE_VERBS
    return _is_close(mention) and not is_vague
