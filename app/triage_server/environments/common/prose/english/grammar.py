"""The words that give a sentence its shape. Plain integers, as the reader compares them often."""

from typing import Final

WORD: Final = 0
"""Any word that is not listed here: a noun, a verb or an adjective."""
SKIPPED: Final = 1
ADVERB: Final = 2
FIRST: Final = 3
LATER: Final = 4

# From here to the clause breaks, a word is glue: what prose has and a list of keywords lacks.
DETERMINER: Final = 5
THAT: Final = 6
PREPOSITION: Final = 7
MEANS: Final = 8
ABOUT: Final = 9
TO: Final = 10
WE: Final = 11
YOU: Final = 12
IT: Final = 13
THEY: Final = 14
AUXILIARY: Final = 15
MUST: Final = 16
BE: Final = 17
NOT: Final = 18
NO: Final = 19
WITHOUT: Final = 20
NEEDLESS: Final = 21

# Clause breaks.
AND: Final = 22
COMMA: Final = 23
COLON: Final = 24
THEN: Final = 25
BUT: Final = 26
IF: Final = 27
AFTER: Final = 28
BEFORE: Final = 29
END: Final = 30

_DISMISSALS = "unnecessary, pointless, useless, optional, unavailable, impossible, bad idea, waste"
_NEEDS = "needed, necessary, required, recommended, advised, advisable, possible, available, option"

FUNCTION_WORDS = {
    ADVERB: """also, just, simply, now, today, tonight, tomorrow, still, already, even, only, too,
        again, always, ever, soon, well, very, really, actually, quickly, fully, completely,
        entirely, totally, properly, securely, safely, carefully, manually, remotely, temporarily,
        permanently, automatically, gladly, happily, certainly, definitely, personally, promptly,
        shortly, currently, directly, formally, officially, physically, gently, thoroughly, briefly,
        ideally, optionally, additionally, alternatively, meanwhile, next, probably, likely,
        possibly, perhaps, maybe, successfully, correctly, regularly, periodically, proactively,
        explicitly, cleanly, gracefully, forcibly, therefore, either, both, altogether, anyway,
        overnight, yes, of course, as well, in meantime, for now, at no cost, at no charge,
        at no extra cost, at no extra charge, at no additional cost, free of charge, no problem,
        no worries, not only, not just, not worry, not fault, not user fault, not wasting our time,
        not stupid question, not silly question, dumb switch, no longer needed, no longer used,
        no longer required, if needed, if necessary, if required, if possible, as needed,
        as soon as possible, asap, 1, 2, 3, 4, 5, 6, 7, 8, 9""",
    FIRST: """first, firstly, beforehand, immediately, urgently, right away, straight away, at once,
        before anything, before anything else, before that, before this, before doing so,
        before doing anything, before you do, before then, before proceeding, in advance""",
    LATER: """afterwards, afterward, later, finally, lastly, after that, after this, only then,
        after which, at end, last of all, subsequently, eventually, after fact, retroactively""",
    DETERMINER: "the, a, an, your, our, their, his, its, my, any, all, every, each, some",
    THAT: "that, this, these, those, her, which, who, what, whose, where, how, why",
    PREPOSITION: "of, on, at, for, from, onto, over, as, across, within, between, per, during, off",
    MEANS: "with, via, using, through, under, by, in, into, including, such as, like",
    ABOUT: "about, regarding, concerning",
    TO: "to, in order to",
    WE: "we, i",
    YOU: "you, us, me, him",
    IT: "it, them, one, ones",
    THEY: "they, he, she, there",
    AUXILIARY: """will, shall, can, could, would, may, might, have, has, had, does, did, have her,
        going to, able to, happy to, glad to, pleased to, like to, gone ahead and, go ahead and,
        not forget to, not hesitate to, feel free to, be sure to, remember to, make sure to, do you,
        pls, please, kindly""",
    MUST: "should, must, need to, needs to, have to, will have to, has to, ought to",
    BE: "is, are, am, was, were, be, been, being",
    NOT: """not, cannot, dont, cant, wont, never, unable to, refuse to, refuses to, refusing to,
        decline to, no need to, no need for, no reason to, no point, no point in, no use, need not,
        no longer, avoid, avoiding, skip, skipping, omit, refrain from, forget about, pretend to,
        neglect to, under no circumstances, on no account, hold off, hold off on, unnecessary to,
        pointless to, wrong to, mistake to, bad idea to""",
    NO: "no, neither, nobody, no one, none, away from, out of",
    WITHOUT: "without, instead of, rather than, to avoid, to prevent",
    NEEDLESS: ", ".join(
        [f"{be} {word}" for be in ("is", "are", "be") for word in _DISMISSALS.split(", ")]
        + [f"{no} {word}" for no in ("not", "not be") for word in _NEEDS.split(", ")]
        + ["not help, not something, out of question, not worth, be avoided, be skipped, can wait"]
    ),
    AND: "and, or, nor, plus, along with, as well as, together with",
    THEN: "then, followed by",
    BUT: """but, so, because, since, while, although, though, however, otherwise, instead, whereas,
        as it, as there, as they""",
    IF: "if, unless, whether, in case",
    AFTER: "after, once, when, whenever, as soon as",
    BEFORE: "before, prior to, until, ahead of",
}
MARKS = {",": COMMA, ":": COLON, ".": END}

SWEEPING = frozenset({"all", "every", "entire", "whole"})
ARTICLES = frozenset({"the", "a", "an", "your", "our", "their", "his", "its", "my", "any"})
"""These may stand inside a listed phrase: "in meantime" is found in "in the meantime"."""
