"""Reduces a text to lower-case words and marks: `.` ends a sentence, `,` and `:` a clause."""

import re
import string
import unicodedata

_TYPOGRAPHY = re.compile("([\u2018\u2019])|[\u2013\u2014\u2022\u2192]")
_CONTRACTIONS = (
    ("won't", "will not"),
    ("can't", "can not"),
    ("n't", " not"),
    ("'ll", " will"),
    ("'ve", " have"),
    ("'re", " are"),
    ("'m", " am"),
    ("'d", " would"),
    ("it's", "it is"),
    ("that's", "that is"),
    ("there's", "there is"),
    ("'s ", " "),
)
_HYPHEN_AFTER_A_PREFIX = re.compile(
    r"-(?=[a-z])(?:(?<=\b(?:re|un|de|co)-)|(?<=\be-)|(?<=\bpre-)|(?<=\banti-))"
)
_KEPT = dict(zip("!?;\n()[]/|", "....,,,,,,", strict=True)) | {
    each: each.lower() for each in string.ascii_letters + string.digits + ",:&"
}
# A full stop that has no space after it, as in "auth.log", becomes a space like all the rest.
_TABLE = "".join(_KEPT.get(chr(code), " ") for code in range(256)).encode()
_NO_MARKS = _TABLE.translate(bytes.maketrans(b".,:&", b"    "))


def squashed(text: str) -> str:
    """Lower case, with a space for every mark. Much quicker than `tokenise`, for searching in."""
    return text.encode("ascii", "ignore").translate(_NO_MARKS).decode()


def tokenise(text: str) -> list[str]:
    """The tokens end in two full stops, so that looking ahead needs no check."""
    text = text.replace("$", " money ")
    if not text.isascii():
        text = text.replace("£", " money ").replace("€", " money ")
        text = _TYPOGRAPHY.sub(lambda match: "'" if match[1] else ",", text)
        text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    text = text.lower()
    if "'" in text:
        for short, full in _CONTRACTIONS:
            text = text.replace(short, full)
    text = text.replace("do not ", "not ")
    if "-" in text:
        text = _HYPHEN_AFTER_A_PREFIX.sub("", text).replace(" - ", ",")
    text = text.replace("e.g.", "").replace(". ", ";").replace(".*", ";").replace('."', ";")
    text = text.encode().translate(_TABLE).decode()
    text = text.replace(".", " . ").replace(",", " , ").replace(":", " : ").replace("&", " and ")
    return f"{text} . .".split()
