"""An act: a verb, what it is done to, and whether it is advised."""

from msgspec import Struct

from triage_server.environments.common.prose.english.forms import BASE
from triage_server.environments.common.prose.english.lexicon import Term


class Sentence(Struct, gc=False):
    glue: int = 0
    clauses: int = 0


class Act(Struct, gc=False):
    """The sets of patterns are those of `Term`."""

    sentence: Sentence
    start: int
    time: int
    """Sorts acts in the order in which they would be done."""
    is_negated: bool
    is_supposed: bool
    """It stands under "if" or "check that"."""
    is_ordered: bool = True
    """It is an instruction or the writer's own doing, and not a description."""
    end: int = 0
    verb: Term | None = None
    verb_at: int = 0
    form: int = BASE
    is_finite: bool = False
    is_passive: bool = False
    is_prohibition: bool = False
    """Its negation is a "do not", which governs a list, and not an "is not", which does not."""
    is_omitted: bool = False
    """It stands after "without"."""
    is_late: bool = False
    is_spent: bool = False
    is_jumble: bool = False
    shares_verb: bool = False
    """It is the "cookies" of "clear the cache and cookies"."""
    nouns: int = 0
    does: int = 0
    things: int = 0
    head: int = 0
    """What the last noun of its direct object names."""
    implied: int = 0
    """What its nouns state by themselves: "a refund", "a new lamp"."""
    means: int = 0
    """The same, after "with" or "in"."""
    subject: int = 0
    subject_implied: int = 0
