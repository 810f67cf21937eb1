"""Compiles a catalogue of steps into a dictionary of terms.

A step is written as patterns, any of which will do, with `;` between them:

    REPLACE, reseat + CABLE; recable +; loaner

A pattern is an action `+` the thing that it is done to, an action alone, or a noun alone. Each
side lists its wordings, verbs in their base form and nouns in the singular. A name in capitals
stands for a shared set of them. In `turn ~ off` the object may come between the two words. A
pattern that starts with `!` must be advised against.

Each pattern is one bit. A term holds the bits of the patterns that it can take part in, so one `&`
of a verb and its object finds every step that they state, however many the catalogue has.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, repeat

from msgspec import Struct
from msgspec.structs import replace

from triage_server.environments.common.prose.english import verbs
from triage_server.environments.common.prose.english.forms import (
    BASE,
    NOUN,
    THIRD_PERSON,
    noun_forms,
    verb_forms,
)
from triage_server.environments.common.prose.english.grammar import (
    AND,
    ARTICLES,
    DETERMINER,
    FUNCTION_WORDS,
    MARKS,
    SKIPPED,
    WORD,
)

PARTICLE_REACH = 6
_PREPOSITIONS = frozenset({"into", "for", "up", "out", "over", "through"})
_NEVER_PREPOSITIONS = frozenset({"off", "out", "away", "back", "down"})
_TRAITS = {
    "uses": verbs.USE,
    "spoils": verbs.SPOILS,
    "intervenes": verbs.INTERVENES,
    "takes_a_clause": verbs.TAKES_A_CLAUSE,
    "takes_a_gerund": verbs.TAKES_A_GERUND,
    "prevents": verbs.PREVENTS,
}


class Term(Struct, gc=False):
    """A word or a phrase. `does`, `undoes`, `names` and `alone` are sets of patterns."""

    kind: int = WORD
    does: int = 0
    undoes: int = 0
    names: int = 0
    alone: int = 0
    senses: int = 0
    """The classes of verbs.py that it belongs to."""
    opposes: int = 0
    is_listed: bool = True
    is_verb: bool = False
    is_spent: bool = False
    uses: bool = False
    spoils: bool = False
    intervenes: bool = False
    takes_a_clause: bool = False
    takes_a_gerund: bool = False
    prevents: bool = False
    longer: "dict[str, Term] | None" = None
    """The phrases that go on from here, by their next word."""
    particles: "dict[str, tuple[Term, Term]] | None" = None
    """For each particle, the phrasal verb, and a term that is both it and the plain verb."""

    def absorb(self, other: "Term") -> None:
        for field in _MERGED:
            if value := getattr(other, field):
                setattr(self, field, getattr(self, field) | value)


_MERGED = [f for f in Term.__struct_fields__ if f not in ("kind", "longer", "particles")]
UNKNOWN = Term(is_listed=False)
_INSIDE_A_PHRASE = Term(kind=SKIPPED)


def senses(classes: str) -> int:
    """The value of `Term.senses` for a verb that is in all of these classes."""
    return sum(1 << list(verbs.VERBS).index(name) for name in classes.split())


class Lexicon:
    def __init__(self, steps: Mapping[str, str], things: Mapping[str, str]) -> None:
        self._sets = {**verbs.MODIFIERS, **verbs.VERBS, "USE": verbs.USE, **things}
        self._expanded: dict[str, list[str]] = {}
        self._entries: dict[str, Term] = defaultdict(Term)
        self._modifiers = set(self._wordings(", ".join(verbs.MODIFIERS)))
        self.patterns: dict[str, int] = dict.fromkeys(steps, 0)
        """The bits of each step."""
        self.against = 0
        """The patterns that must be advised against."""
        bit = 1
        for step, written in steps.items():
            for pattern in written.split(";"):
                self._add_pattern(pattern.strip(), bit)
                self.patterns[step] |= bit
                bit <<= 1
        self._add_classes()
        self.forms: dict[str, int] = {}
        self.words = self._spell_out()

    def mask(self, steps: Iterable[str]) -> int:
        return sum(self.patterns[step] for step in set(steps))

    def whole_steps(self, patterns: int) -> int:
        """Every pattern of each step that has one of these."""
        return patterns and sum(step for step in self.patterns.values() if step & patterns)

    def terms(self, tokens: list[str]) -> list[Term]:
        """One for each token. A phrase stands at its first word. `tokens` must end in a mark."""
        terms = list(map(self.words.get, tokens, repeat(UNKNOWN)))
        for at, term in enumerate(terms):
            if longer := term.longer:
                following = tokens[at + 1]
                if following in longer or (following in ARTICLES and tokens[at + 2] in longer):
                    _join_phrase(tokens, terms, at)
                    term = terms[at]
            if term.particles and terms[at - 1].kind != DETERMINER:
                _join_particle(tokens, terms, at, term.particles)
        return terms

    def _wordings(self, side: str) -> list[str]:
        if side not in self._expanded:
            found = []
            for entry in filter(None, (" ".join(each.split()) for each in side.split(","))):
                found += self._wordings(self._sets[entry]) if entry.isupper() else [entry]
            self._expanded[side] = found
        return self._expanded[side]

    def _verbs(self, side: str) -> Iterator[Term]:
        for wording in self._wordings(side):
            entry = self._entries[wording]
            entry.is_verb = wording not in self._modifiers
            yield entry

    def _add_pattern(self, pattern: str, bit: int) -> None:
        action, _, thing = (side.strip() for side in pattern.removeprefix("!").rpartition("+"))
        for entry in self._verbs(action):
            if thing:
                entry.does |= bit
            else:
                entry.alone |= bit
        for wording in self._wordings(thing):
            entry = self._entries[wording]
            entry.names |= bit
            if not action:
                entry.alone |= bit
        if pattern.startswith("!"):
            self.against |= bit
            return
        classes = [each.strip() for each in action.split(",")]
        opposites = [verbs.OPPOSITES[name] for name in classes if name in verbs.OPPOSITES]
        for entry in self._verbs(", ".join(["REFUSE", *opposites])):
            if not entry.does & bit:
                entry.undoes |= bit

    def _add_classes(self) -> None:
        for number, name in enumerate(verbs.VERBS):
            for entry in self._verbs(name):
                entry.senses |= 1 << number
            for entry in self._verbs(f"REFUSE, {verbs.OPPOSITES.get(name, '')}"):
                entry.opposes |= 1 << number
        for trait, written in _TRAITS.items():
            for entry in self._verbs(written):
                setattr(entry, trait, True)
        for wording in self._wordings(verbs.SPENT):
            self._entries[wording].is_spent = True
        for kind, written in FUNCTION_WORDS.items():
            for wording in self._wordings(written):
                self._entries[wording].kind = kind

    def _spell_out(self) -> dict[str, Term]:
        words = {mark: Term(kind=kind) for mark, kind in MARKS.items()}
        # Single words go first, since a phrase also names what the words in it name.
        for wording, entry in sorted(self._entries.items(), key=lambda pair: " " in pair[0]):
            first, *rest = wording.split()
            if len(rest) == 1 and (gapped := self._entries.get(f"{first} ~ {rest[0]}")):
                entry.absorb(gapped)
            spellings = self._spellings(first, entry, is_whole=not rest)
            if rest and entry.kind == WORD and "~" not in rest:
                entry = self._with_inner_words(entry, [first, *rest], words)
            for spelling in spellings:
                term = words.get(spelling) or words.setdefault(spelling, Term())
                if not rest:
                    is_noun = self.forms.get(spelling, BASE) <= THIRD_PERSON or spelling == first
                    term.absorb(entry if is_noun or not entry.names else _only_as_a_verb(entry))
                    term.kind |= entry.kind
                elif rest[0] == "~":
                    phrasal, either = Term(names=term.names), Term()
                    phrasal.absorb(entry)
                    either.absorb(entry)
                    either.absorb(term)
                    term.particles = (term.particles or {}) | {
                        rest[1]: (phrasal if entry.senses else either, either)
                    }
                else:
                    _add_phrase(term, rest, entry)
        return words

    def _with_inner_words(self, phrase: Term, spelt: list[str], words: dict[str, Term]) -> Term:
        """A longer phrase hides the words in it, so it must name whatever they name."""
        whole, first = replace(phrase), words.get(spelt[0], UNKNOWN)
        pairs = (self._entries.get(" ".join(pair), UNKNOWN) for pair in pairwise(spelt))
        singles = (words.get(word, UNKNOWN) for word in spelt[phrase.is_verb :])
        for part in (*singles, *pairs):
            if part.kind == WORD:
                whole.names |= part.names & ~first.does
                whole.alone |= part.names & part.alone
                whole.is_spent |= part.is_spent
        if phrase.is_verb and not phrase.senses and spelt[1] in _PREPOSITIONS:
            whole.absorb(replace(first, names=0, alone=0))  # to "look into" is still to look
        # "Test page" is a noun, but it may also be the verb "test" and its object.
        whole.alone |= first.does & words.get(spelt[-1], UNKNOWN).names
        return whole

    def _spellings(self, word: str, entry: Term, *, is_whole: bool) -> Iterable[str]:
        if entry.kind != WORD:
            return [word]
        if not entry.is_verb:
            return noun_forms(word) if is_whole and len(word) > 2 else [word]
        forms = verb_forms(word)
        for spelling, form in forms.items():
            # "Found" and "building" keep the form that they have as part of another verb.
            if self.forms.get(spelling, BASE) in (BASE, NOUN):
                self.forms[spelling] = form or self.forms.get(spelling, BASE)
        return forms


def _only_as_a_verb(entry: Term) -> Term:
    """A "record" can be deleted, but "recorded" names no such thing."""
    return replace(entry, names=0, alone=entry.alone & ~entry.names)


def _add_phrase(term: Term, rest: list[str], entry: Term) -> None:
    *middle, last = rest
    for word in middle:
        term.longer = term.longer or {}
        term = term.longer.setdefault(word, Term(is_listed=False))
    term.longer = term.longer or {}
    for spelling in noun_forms(last) if entry.kind == WORD and not entry.is_verb else [last]:
        end = term.longer.setdefault(spelling, Term(is_listed=False))
        end.absorb(entry)
        end.kind |= entry.kind


def _join_phrase(tokens: list[str], terms: list[Term], start: int) -> None:
    """Put the longest phrase that starts here in place of its words."""
    term, at, end = terms[start], start + 1, start
    while longer := term.longer:
        at += tokens[at] in ARTICLES and tokens[at] not in longer
        if tokens[at] not in longer:
            break
        term = longer[tokens[at]]
        if term.is_listed:
            terms[start], end = term, at
        at += 1
    terms[start + 1 : end + 1] = [_INSIDE_A_PHRASE] * (end - start)


def _join_particle(
    tokens: list[str], terms: list[Term], start: int, particles: dict[str, tuple[Term, Term]]
) -> None:
    for at in range(start + 1, start + 1 + PARTICLE_REACH):
        if terms[at].kind >= AND:
            return
        if tokens[at] in particles:
            phrasal, either = particles[tokens[at]]
            # In "put the phones on a voice VLAN" the particle may well be a preposition.
            is_apart = at > start + 1 and tokens[at] not in _NEVER_PREPOSITIONS
            if is_apart and terms[at + 1].kind in (WORD, DETERMINER):
                terms[start] = either
            else:
                terms[start], terms[at] = phrasal, _INSIDE_A_PHRASE
            return
