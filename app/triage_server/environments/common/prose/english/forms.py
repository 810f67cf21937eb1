"""Spells out the forms of a listed word, so that reading a text is one look-up for each token."""

import re
from typing import Final

BASE: Final = 0
THIRD_PERSON: Final = 1
PAST: Final = 2
GERUND: Final = 3
NOUN: Final = 4


def _table(written: str) -> dict[str, list[str]]:
    return {word: forms for word, *forms in (entry.split(":") for entry in written.split())}


_IRREGULAR_PAST = _table(
    """
    begin:began:begun bind:bound blow:blew:blown break:broke:broken bring:brought build:built
    buy:bought choose:chose:chosen come:came dig:dug do:did:done draw:drew:drawn find:found
    forbid:forbade:forbidden forget:forgot:forgotten freeze:froze:frozen get:got give:gave:given
    go:went:gone hang:hung hear:heard hide:hid:hidden hold:held keep:kept leave:left lend:lent
    lose:lost make:made overwrite:overwrote:overwritten pay:paid rebuild:rebuilt redo:redid:redone
    repay:repaid rerun:reran resend:resent rewrite:rewrote:rewritten ring:rang:rung run:ran
    see:saw:seen seek:sought sell:sold send:sent show:shown speak:spoke:spoken spin:spun
    stand:stood steal:stole:stolen sweep:swept take:took:taken teach:taught tear:tore:torn
    tell:told throw:threw:thrown undo:undid:undone withdraw:withdrew:withdrawn withhold:withheld
    write:wrote:written
    """
)
_IRREGULAR_NOUNS = _table(
    """
    adjust:adjustment analyse:analysis approve:approval assess:assessment assign:assignment
    calibrate:calibration cancel:cancellation compare:comparison configure:configuration
    confirm:confirmation delete:deletion deploy:deployment destroy:destruction dispose:disposal
    enforce:enforcement enrol:enrolment:enrollment erase:erasure exclude:exclusion
    exempt:exemption expand:expansion extend:extension install:installation
    reconcile:reconciliation reconfigure:reconfiguration recover:recovery reduce:reduction
    register:registration reimburse:reimbursement reinstall:reinstallation remove:removal
    renew:renewal replace:replacement restore:restoration reverse:reversal revoke:revocation
    """
)
_NOUN_ENDINGS = (("ate", "ation"), ("ify", "ification"), ("ise", "isation"), ("ct", "ction"))
_DOUBLES_LAST_LETTER = re.compile(r"(?:^|[^aeiou]|qu)[aeiou][^aeiouwxy]$")
_ONE_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiou]")
_BRITISH = re.compile(r"(?<=[a-z]{3}[iy])s(?=e|ing|ation)")


def noun_forms(word: str) -> list[str]:
    return _with_american([word, _plural(word)])


def verb_forms(word: str) -> dict[str, int]:
    """Some are not English, such as "bringed". No text holds those, so they do no harm."""
    roots = [word.removesuffix("e") if not word.endswith("ee") else word]
    if _DOUBLES_LAST_LETTER.search(word):
        doubled = word + word[-1]
        roots = [doubled] if _ONE_SYLLABLE.fullmatch(word) else [word, doubled]
    pasts = [root.removesuffix("e") + "ed" for root in roots]
    if _ends_in_consonant_and_y(word):
        pasts = [word[:-1] + "ied"]
    nouns = [word.removesuffix(old) + new for old, new in _NOUN_ENDINGS if word.endswith(old)]
    by_form = {
        NOUN: nouns + _IRREGULAR_NOUNS.get(word, []),
        GERUND: [root + "ing" for root in roots],
        PAST: pasts + _IRREGULAR_PAST.get(word, []),
        THIRD_PERSON: [_plural(word)],
        BASE: [word],
    }
    return {each: form for form, spelt in by_form.items() for each in _with_american(spelt)}


def _plural(word: str) -> str:
    if _ends_in_consonant_and_y(word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "sh", "ch", "go", "do")) else "s")


def _ends_in_consonant_and_y(word: str) -> bool:
    return word.endswith("y") and word[-2:-1] not in "aeiou"


def _with_american(spellings: list[str]) -> list[str]:
    return spellings + [_BRITISH.sub("z", each) for each in spellings if _BRITISH.search(each)]
