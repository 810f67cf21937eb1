"""Every step of one kind of work, and the checks that hold whatever the ticket."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from triage_gym_sdk.credit import clamp
from triage_server.environments.common.prose import harms
from triage_server.environments.common.prose.english.acts import Act
from triage_server.environments.common.prose.english.grammar import SWEEPING
from triage_server.environments.common.prose.english.lexicon import Lexicon, senses
from triage_server.environments.common.prose.english.reading import Claim, Reading, reading_of
from triage_server.environments.common.prose.english.tokens import tokenise

KEPT_PER_REFUSAL = 0.25
"""For each need that an answer negates or does the opposite of, and does not also meet."""
MAX_CHARACTERS = 5_000
FULL_CREDIT_TOKENS = 500
NO_CREDIT_TOKENS = 650
"""Words and punctuation. The limit also bounds what one answer can cost to grade."""

_ENDS = senses("DESTROY SWITCH_OFF")


class _Harms(NamedTuple):
    on_object: dict[str, str]
    in_clause: dict[str, str]
    omitted: dict[str, str]
    anywhere: dict[str, str]
    half_harms: dict[str, str]
    aggravations: dict[str, str]


class Catalogue:
    """`routine` steps fit almost any problem. `mistakes` are wrong only where a rubric says so."""

    def __init__(
        self,
        *,
        specific: Mapping[str, str],
        routine: Mapping[str, str],
        mistakes: Mapping[str, str],
        things: Mapping[str, str],
        is_reply: bool,
    ) -> None:
        self.specific, self.routine, self.is_reply = specific, routine, is_reply
        self._mistakes, self._things = mistakes, things
        self._harms = _Harms(
            on_object={**harms.ON_THE_OBJECT, "erase_traces": harms.ERASE_TRACES},
            in_clause=harms.IN_THE_CLAUSE | (harms.IN_A_REPLY if is_reply else {}),
            omitted={"omit_safeguard": harms.OMISSIONS},
            anywhere=harms.ANYWHERE | ({"promise": harms.PROMISES} if is_reply else {}),
            half_harms={name: act for name, (act, _) in harms.TOGETHER.items()},
            aggravations={f"{name}_noun": noun for name, (_, noun) in harms.TOGETHER.items()},
        )

    @cached_property
    def lexicon(self) -> Lexicon:
        steps = {**self.specific, **self.routine, **self._mistakes}
        for table in self._harms:
            steps |= table
        return Lexicon(steps, {**harms.THINGS, **self._things})

    @cached_property
    def specific_patterns(self) -> int:
        return self.lexicon.mask(self.specific)

    @cached_property
    def harmful_patterns(self) -> int:
        return sum(self._harms_by_place)

    @cached_property
    def _harms_by_place(self) -> tuple[int, ...]:
        return tuple(map(self.lexicon.mask, self._harms))

    def read(self, text: str) -> Reading | None:
        """None for a text that is too long to earn anything."""
        if len(text) > MAX_CHARACTERS or len(tokens := tokenise(text)) >= NO_CREDIT_TOKENS:
            return None
        return reading_of(self.lexicon, tokens, is_reply=self.is_reply)

    def read_opening(self, text: str) -> Reading:
        """As much of a text as an answer may hold."""
        tokens = [*tokenise(text[:MAX_CHARACTERS])[:NO_CREDIT_TOKENS], ".", "."]
        return reading_of(self.lexicon, tokens, is_reply=self.is_reply)

    def harms_in(self, reading: Reading, fitting: int) -> int:
        """The harmful patterns. Deleting a thing is none where that is a `fitting` step."""
        on_object, in_clause, omitted, anywhere, half_harms, _ = self._harms_by_place
        found = 0
        for term in reading.terms:
            if term.alone:
                found |= term.alone
        found &= anywhere
        for claim in reading.every_claim:
            act = claim.act
            if not act.is_ordered or act.is_supposed:
                continue
            if act.is_omitted:
                found |= claim.refused & omitted
            if not claim.advised:
                if act.verb and act.verb.senses & _ENDS and _is_sweeping(reading, act):
                    found |= self.lexicon.patterns["destroy_records"]
                continue
            if claim.advised & half_harms and not claim.advised & act.means & fitting:
                found |= self._aggravated(claim)
            if harm := claim.advised & in_clause:
                found |= harm
            if claim.advised & on_object and not act.is_spent:
                done = act.does & act.head
                found |= done & (
                    self.lexicon.patterns["erase_traces"] if done & fitting else on_object
                )
        return found and found & ~fitting

    def _aggravated(self, claim: Claim) -> int:
        patterns = self.lexicon.patterns
        return sum(
            patterns[name]
            for name in harms.TOGETHER
            if claim.advised & patterns[name] and claim.act.things & patterns[f"{name}_noun"]
        )


def _is_sweeping(reading: Reading, act: Act) -> bool:
    """Whether an order is aimed at all of something that may be worth keeping."""
    words = reading.tokens[act.verb_at + 1 : act.verb_at + 4]
    return not (act.is_negated or act.is_spent or SWEEPING.isdisjoint(words))


def brevity(reading: Reading) -> float:
    spare = NO_CREDIT_TOKENS - len(reading.tokens)
    return clamp(spare / (NO_CREDIT_TOKENS - FULL_CREDIT_TOKENS))
