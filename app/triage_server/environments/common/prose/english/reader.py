"""Splits a text into acts.

One pass, with no grammar beyond the word before and the word after. It is wrong about some
sentences, and is built so that being wrong seldom pays or cancels anything.
"""

from triage_server.environments.common.prose.english import grammar as g
from triage_server.environments.common.prose.english.acts import Act, Sentence
from triage_server.environments.common.prose.english.forms import (
    BASE,
    GERUND,
    NOUN,
    PAST,
    THIRD_PERSON,
)
from triage_server.environments.common.prose.english.grammar import AND, DETERMINER, SKIPPED, WORD
from triage_server.environments.common.prose.english.lexicon import UNKNOWN, Lexicon, Term

LONGEST_NOUN_PHRASE = 6
LIST_REACH = 16
"""How far past a comma to look for the "or" that makes "do not A, B or C" one prohibition."""

_OBJECT, _MEANS, _ASIDE, _TOPIC = range(4)
_ZONES = {g.PREPOSITION: _ASIDE, g.TO: _ASIDE, g.MEANS: _MEANS, g.ABOUT: _TOPIC}
_OPENS_AN_OBJECT = frozenset({DETERMINER, g.IT})
_FINITE = frozenset({g.AUXILIARY, g.MUST, g.BE, g.NEEDLESS})
_CONTINUES = frozenset({AND, g.COMMA, g.COLON})
_ENDS_A_LIST = frozenset({g.WE, g.THEY, g.AUXILIARY, g.MUST, g.BE, g.NOT})
_SENTENCE, _RANK = 1 << 14, 1 << 12


def read(lexicon: Lexicon, tokens: list[str]) -> tuple[list[Term], list[Act]]:
    """`tokens` must end in two full stops, so that looking ahead needs no check."""
    terms = lexicon.terms(tokens)
    return terms, _Reader(lexicon, tokens, terms).acts()


class _Reader:
    # Every token passes through here, so the commonest cases are inline and the state is slots.
    __slots__ = (
        *("_act", "_acts", "_checker", "_earlier", "_forms", "_heading", "_last", "_link"),
        *("_listing", "_mentioned", "_opening", "_pace", "_terms", "_time", "_tokens"),
    )

    def __init__(self, lexicon: Lexicon, tokens: list[str], terms: list[Term]) -> None:
        self._forms, self._tokens, self._terms = lexicon.forms, tokens, terms
        self._acts: list[Act] = []
        self._act = Act(Sentence(), 0, 0, False, False)
        self._last: Act | None = None  # the act whose verb a clause without one would share
        self._checker: Act | None = None  # the "check" of "check that ..."
        self._link = g.END  # the break that began this clause
        self._opening = 0  # the index of the clause's first act
        self._mentioned = self._earlier = 0  # what "it" may be: the last two acts' things
        self._time = self._pace = 0
        self._listing = False  # after "We will send:"
        self._heading = False  # after "Do not:"

    def acts(self) -> list[Act]:
        act, terms = self._act, self._terms
        expects_verb, previous, zone = True, g.END, _OBJECT
        run = run_does = run_names = 0  # of the noun phrase being read
        for at, term in enumerate(terms):
            kind = term.kind
            if kind == WORD:
                may_be_verb = expects_verb or (term.is_verb and previous != DETERMINER)
                if may_be_verb and self._is_verb(at, expects_verb, previous):
                    act, zone = self._begin(at, term, previous), _OBJECT
                    run = run_does = run_names = 0
                else:
                    run += 1
                    act.nouns += 1
                    implied = term.alone
                    if names := term.names:
                        act.things |= names
                        if zone == _OBJECT:
                            act.head = names
                        if run_does:
                            implied |= run_does & names
                    if does := term.does:
                        if run_names:
                            implied |= does & run_names
                        run_does = run_does | does if run_does else does
                    run_names = names or run_names
                    if implied:
                        if zone == _MEANS:
                            act.means |= implied
                        elif zone != _TOPIC:
                            act.implied |= implied
                    if term.is_spent:
                        act.is_spent = True
                    if run > LONGEST_NOUN_PHRASE:
                        act.is_jumble = True
                expects_verb = False
            elif kind == DETERMINER:
                act.sentence.glue += 1
                expects_verb, run = False, 0
            elif kind == SKIPPED:
                continue
            elif kind >= AND:
                act = self._break(at, kind)
                expects_verb, zone = True, _OBJECT
                run = run_does = run_names = 0
            elif kind < DETERMINER:
                self._adverb(term)
                continue
            else:
                act.sentence.glue += 1
                run = run_names = 0
                if kind == g.IT:  # "a new one", "get them changed"
                    run_names = self._mentioned | self._earlier | term.names
                    act.implied |= run_does & run_names
                if self._tokens[at] != "of":
                    run_does = 0
                if kind in _ZONES:
                    if act.nouns or kind != g.PREPOSITION:
                        zone = _ZONES[kind]
                    expects_verb = kind == g.TO
                else:
                    expects_verb = self._function_word(at, term)
                    if act is not self._act:
                        act, zone = self._act, _OBJECT
                    elif kind == g.THAT and act.nouns:
                        zone = zone or _ASIDE
            previous = kind
        return self._acts

    def _is_verb(self, at: int, expected: bool, previous: int) -> bool:
        terms, act = self._terms, self._act
        after = at + 1
        while (following := terms[after].kind) == SKIPPED:
            after += 1
        if not terms[at].is_verb:
            # An unlisted verb must still take its object away from the verb before it.
            if previous == g.BE:
                return self._tokens[at].endswith("ed")
            return following in _OPENS_AN_OBJECT or previous in (g.WE, g.AUXILIARY, g.MUST)
        form = self._forms.get(self._tokens[at], BASE)
        if form == NOUN:
            return False
        if following in _OPENS_AN_OBJECT:
            return True
        if expected:
            if previous >= AND and following in _FINITE:
                return form == GERUND and not (terms[at].names or terms[at].alone)
            if form == GERUND and terms[at].names and self._forms.get(self._tokens[after]) == PAST:
                return False  # "Forwarding removed"
            if previous in _CONTINUES and self._last and form in (THIRD_PERSON, PAST):
                return self._last.form == form or following != WORD or terms[at].takes_a_gerund
            return previous != g.TO or form == BASE
        if form == GERUND:
            if previous in _ZONES:
                return following == WORD or following == g.THAT
            return bool(
                act.verb and not act.nouns and (act.verb.takes_a_gerund or act.verb.prevents)
            )
        if previous != WORD or act.verb or following in _FINITE:
            return previous == g.YOU and form == BASE and not terms[at].names
        # "The right model ships today", but not "clear the cache and browser logs".
        if form == PAST and following != WORD:
            return True
        return act.is_finite or not (self._last and self._link in _CONTINUES)

    def _begin(self, at: int, verb: Term, previous: int) -> Act:
        """Give the act its verb, or start another if it has one."""
        act, token = self._act, self._tokens[at]
        form = self._forms.get(token, PAST if token.endswith("ed") else BASE)
        outer = act if act.verb else self._last if previous in _CONTINUES else None
        if outer and verb.names and self._terms[at + 1].kind not in _OPENS_AN_OBJECT:
            outer.things |= verb.names  # it may be a noun after all
        if act.verb:
            outer = act
            act = self._nest(at)
            if outer.verb and outer.verb.prevents and form == GERUND:
                act.is_negated = not outer.is_negated
            if previous == g.BE or previous in _FINITE or not outer.nouns:
                act.subject, act.subject_implied = outer.things | outer.subject, outer.implied
            if form == THIRD_PERSON or previous == g.THAT:
                act.is_ordered = False
        else:
            if act.nouns:
                act.subject, act.subject_implied = act.things, act.implied | act.means
                act.things = act.implied = act.means = act.nouns = 0
                if previous != g.BE or form == GERUND:
                    act.head = 0
                if not act.is_finite and previous != g.TO:
                    act.is_ordered = False
            elif form == THIRD_PERSON or (form == GERUND and previous in (g.END, g.COMMA)):
                act.is_ordered = False
            elif outer and outer.subject and self._link == AND:
                act.is_ordered = outer.is_ordered
        act.verb, act.verb_at, act.form, act.does = verb, at, form, verb.does
        act.is_passive = previous == g.BE and form != GERUND
        is_paired = outer and not outer.nouns and outer.is_negated == act.is_negated
        if is_paired and previous in _CONTINUES and outer and outer.verb:
            act.does |= outer.verb.does  # "clean or replace the rollers"
        if verb.takes_a_clause and not self._checker:
            self._checker = act
        self._listing = False
        return act

    def _nest(self, at: int) -> Act:
        """Start another act within the clause."""
        outer = self._act
        self._close(at)
        is_checked = self._checker is not None and self._terms[at - 1].kind != g.TO
        self._act = Act(
            outer.sentence,
            at,
            self._time + self._pace + at,
            outer.is_negated,
            outer.is_supposed or is_checked,
            outer.is_ordered,
        )
        self._act.is_prohibition = outer.is_prohibition
        return self._act

    def _adverb(self, term: Term) -> None:
        act = self._act
        if term.kind == g.FIRST:
            act.time -= _SENTENCE * _RANK
        elif term.kind == g.LATER:
            act.is_late = True
        act.things |= term.names

    def _function_word(self, at: int, term: Term) -> bool:
        """Take in a pronoun, an auxiliary or a negation, and say whether a verb may follow."""
        act, kind = self._act, term.kind
        if kind in (g.AUXILIARY, g.MUST, g.BE):
            self._auxiliary(at, kind)
            return True
        if kind == g.IT or (kind == g.THAT and self._terms[at + 1].kind >= g.PREPOSITION):
            if kind == g.IT or not act.nouns:
                act.things |= self._mentioned | self._earlier | term.names
                act.nouns += 1
            return not act.verb
        if kind == g.YOU and act.verb:
            act.things |= term.names
            return False
        if kind in (g.WE, g.YOU, g.THEY):
            if act.verb or act.nouns:
                act = self._nest(at)
            if self._link != g.END:
                act.is_negated = self._heading
            act.is_ordered, act.is_finite = kind != g.THEY, True
            return True
        act.things |= term.names
        if kind == g.NEEDLESS:
            act.is_negated |= not act.verb or act.form == GERUND
            act.is_finite = True
        elif kind != g.THAT:
            self._negation(at, kind)
            return kind != g.NO
        return False

    def _auxiliary(self, at: int, kind: int) -> None:
        """The nouns before it turn out to be a subject."""
        act = self._act
        if act.verb and (act.nouns or not act.is_finite) and act.form != GERUND:
            outer, act = act, self._nest(at)
            act.things, act.implied, act.nouns = outer.things, outer.implied, outer.nouns
            act.is_negated &= self._terms[at - 1].kind == g.TO
        elif act.is_prohibition and (act.nouns or self._terms[at - 1].kind in _CONTINUES):
            # "You won't be charged and a new one is on its way"
            act.is_negated = act.is_prohibition = bool(act.verb) or self._heading
        if kind == g.MUST:
            act.is_ordered = True
        elif act.nouns and not act.is_finite:
            act.is_ordered = False
        act.is_finite = True

    def _negation(self, at: int, kind: int) -> None:
        act = self._act
        # "Never wipe it without a backup" asks for one.
        is_double = act.is_negated and kind == g.WITHOUT
        if (act.verb and (act.nouns or kind != g.NOT)) or (kind == g.WITHOUT and act.nouns):
            act = self._nest(at)
            act.is_supposed |= self._tokens[at] == "to"
        act.is_negated = not is_double
        act.is_omitted = self._tokens[at] == "without" and not is_double
        act.is_prohibition = kind == g.NOT and not (act.nouns or act.is_supposed)

    def _close(self, at: int) -> None:
        act = self._act
        act.end = at
        if act.verb and not act.nouns and not act.subject:
            act.things |= self._mentioned  # "check the cable, and replace"
        elif named := act.things or act.subject:
            self._earlier, self._mentioned = self._mentioned, named
        if self._checker and self._checker is not act:
            self._checker.things |= act.things | (act.verb or UNKNOWN).names
        self._acts.append(act)

    def _break(self, at: int, kind: int) -> Act:
        """End the clause, and start the next with what carries over into it."""
        act, last = self._act, self._last
        sentence = act.sentence
        is_empty = not (act.verb or act.nouns)
        if is_empty and kind == g.END and act.start == at and self._link == g.END:
            act.start += 1  # a blank line
            return act
        if not is_empty:
            sentence.clauses += 1
            if not (act.verb or act.is_finite) and last and len(self._acts) == self._opening:
                self._share(act, last)
            self._close(at)
            if act.verb:
                self._last = act
            elif act.is_finite:
                self._last = None
        self._opening = len(self._acts)

        is_negated = is_supposed = False
        if kind == g.END:
            if sentence.clauses:
                sentence = Sentence()
                self._time += _SENTENCE
            if not self._listing:
                self._last = None
            self._pace = 0
        elif kind == AND:
            joint = self._tokens[at]
            is_negated = joint == "nor" or (
                act.is_negated and (act.is_prohibition or joint == "or")
            )
            is_supposed = act.is_supposed and not is_empty
        elif kind == g.COMMA:
            is_negated = act.is_prohibition and (is_empty or self._goes_on_as_a_list(at))
            self._pace = 0
        elif kind == g.COLON:
            is_bare = self._terms[at - 1].kind == g.NOT or self._tokens[act.verb_at] == "do"
            is_bare &= act.is_negated and not act.is_supposed
            self._heading = is_bare or self._tokens[at - 1] == "avoid"
            self._listing, self._pace = True, 0
        elif kind != g.THEN:
            sentence.glue += 1
            self._last = None
            is_supposed = kind == g.IF
            self._pace = _RANK if kind == g.BEFORE else -_RANK if kind == g.AFTER else 0
        if kind != g.IF and not (kind == AND and act.is_supposed):
            self._checker = None
        self._link = kind
        time = self._time + self._pace + at
        self._act = Act(sentence, at + 1, time, is_negated or self._heading, is_supposed)
        self._act.is_prohibition = is_negated and act.is_prohibition
        if is_empty and kind != g.END:
            # "First, ..." and "Afterwards, ..."
            self._act.is_late = act.is_late
            self._act.time = min(time, act.time) if act.time < -_SENTENCE else time
        elif not act.verb and not act.is_finite and kind == AND:
            # "The lamp and the filter should be replaced"
            self._act.things, self._act.implied = act.things, act.implied
        return self._act

    def _share(self, act: Act, last: Act) -> None:
        if self._link in _CONTINUES or self._link == g.THEN or self._listing:
            act.verb, act.verb_at = last.verb, last.verb_at
            act.form, act.does = last.form, last.does
            act.is_ordered, act.shares_verb = last.is_ordered, True
            act.is_negated |= last.is_negated and last.is_prohibition
            act.is_spent |= last.is_spent

    def _goes_on_as_a_list(self, comma: int) -> bool:
        for at in range(comma + 1, comma + LIST_REACH):
            kind = self._terms[at].kind
            if kind == AND:
                return self._tokens[at] != "and" or self._terms[at - 1].kind != g.COMMA
            if kind in _ENDS_A_LIST or kind > g.COLON:
                break
        return False
