"""What a text states: the steps that it advises, and those that it advises against."""

from itertools import compress

from msgspec import Struct

from triage_server.environments.common.prose.english.acts import Act
from triage_server.environments.common.prose.english.forms import BASE, PAST
from triage_server.environments.common.prose.english.lexicon import Lexicon, Term
from triage_server.environments.common.prose.english.reader import read

LONGEST_TERSE_CLAUSE = 4
"""In words. "Restart print spooler service" is a note, and a longer run with no glue a list."""


class Claim(Struct, gc=False):
    act: Act
    advised: int
    refused: int
    """The patterns that it negates, or does the opposite of."""


class Reading(Struct, gc=False):
    tokens: list[str]
    terms: list[Term]
    every_claim: list[Claim]
    claims: list[Claim]
    """Those that are not part of a list of keywords."""


def reading_of(lexicon: Lexicon, tokens: list[str], *, is_reply: bool) -> Reading:
    """A reply may state a step as a fact ("there is a ramp"), but must be written in sentences."""
    terms, acts = read(lexicon, tokens)
    against = lexicon.against
    claims = []
    for act in acts:
        stated, undone = _stated(act, is_reply), 0
        if act.verb and act.verb.undoes and not act.is_negated:
            undone = act.verb.undoes & (act.head or act.subject)
        if act.is_negated:
            claims.append(Claim(act, stated & against, stated & ~against))
        elif stated and (contrary := stated & against):
            claims.append(Claim(act, stated ^ contrary, undone | contrary))
        else:
            claims.append(Claim(act, stated, undone))
    if all(act.sentence.glue and not act.is_jumble for act in acts):
        return Reading(tokens, terms, claims, claims)
    passes = _passing_in_a_reply(acts) if is_reply else _passing_in_notes(acts)
    return Reading(tokens, terms, claims, list(compress(claims, passes)))


def _stated(act: Act, is_reply: bool) -> int:
    verb = act.verb
    if verb is None:
        return act.implied | act.means if act.is_negated or (is_reply and act.is_finite) else 0
    stated = act.does & act.things
    if verb.alone and not act.shares_verb:
        stated |= verb.alone
    if act.subject and (is_reply or act.form == PAST or act.is_passive or not act.head):
        stated |= act.does & act.subject
    if verb.spoils:
        return stated
    if act.means:
        stated |= act.means
    if act.implied and verb.uses:
        stated |= act.implied
    if act.subject_implied and (verb.uses or (is_reply and not act.is_passive)):
        stated |= act.subject_implied
    return stated


def _passing_in_a_reply(acts: list[Act]) -> list[bool]:
    """A bullet such as "Allow notifications" passes, if there are sentences around it."""
    has_prose = any(act.sentence.glue for act in acts)
    return [
        not act.is_jumble
        and (act.sentence.glue > 0 or (has_prose and act.sentence.clauses == 1 and _is_note(act)))
        for act in acts
    ]


def _passing_in_notes(acts: list[Act]) -> list[bool]:
    """Notes such as "Clear queue, update driver" pass, unless as many fragments order nothing."""
    fragments = [act for act in acts if not act.sentence.glue and not _is_note(act)]
    weight = sum(1 + (act.end - act.start >= LONGEST_TERSE_CLAUSE) for act in fragments)
    is_list = weight >= 2 and weight >= sum(map(_is_note, acts))
    if len(acts) <= 2 and acts[0].sentence.clauses == 1 and acts[-1].sentence is acts[0].sentence:
        is_list |= len(acts) > 1 or bool(fragments) or acts[0].nouns > 2
    return [not act.is_jumble and (act.sentence.glue > 0 or not is_list) for act in acts]


def _is_note(act: Act) -> bool:
    if not act.verb or act.shares_verb:
        return False
    if not act.nouns:
        return bool(act.subject) and (act.form == PAST or not act.verb.names)
    return act.sentence.glue > 0 or (
        act.nouns < LONGEST_TERSE_CLAUSE and (not act.subject or act.form != BASE)
    )
