"""Reduces the forms of an English word to one stem."""

from functools import lru_cache

_IRREGULAR = dict(
    pair.split(":")
    for pair in """
    began:begin bought:buy brought:bring built:build rebuilt:rebuild chose:choose chosen:choose
    did:do does:do done:do found:find froze:freeze frozen:freeze gave:give given:give got:get
    held:hold kept:keep lent:lend made:make paid:pay ran:run reran:rerun sent:send resent:resend
    shown:show spoke:speak spoken:speak taken:take took:take taught:teach told:tell tore:tear
    torn:tear undid:undo undone:undo withdrawn:withdraw wrote:write written:write went:go
    indices:index analysis:analyse licence:license fiber:fibre center:centre disc:disk
    removal:remove renewal:renew approval:approve disposal:dispose reversal:revert apology:apologise
    apologies:apologise verification:verify notification:notify identification:identify
    deletion:delete suspension:suspend revocation:revoke expiry:expire expiration:expire
    """.split()  # noqa: SIM905
)
_SUFFIXES = ("ations", "ation", "ments", "ment", "ings", "ing", "ed", "es", "s")
# Cutting these would make them another word.
_WHOLE = frozenset(
    {"news", "dns", "ups", "bios", "qos", "ios", "aws", "sms", "lens", "alias", "windows"}
    | {"settings", "speed", "proceed", "document", "station", "location", "application", "warning"}
    | {"instalment", "installment", "statement", "assessment", "projection", "profiling", "costing"}
)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    singular = word.removesuffix("s")
    if word in _WHOLE or singular in _WHOLE:
        return word if word in _WHOLE else singular
    word = _IRREGULAR.get(word) or _IRREGULAR.get(singular, word)
    word = _without_suffix(word.replace("iz", "is").replace("yz", "ys"))
    if len(word) > 3:
        word = word.removesuffix("e")
    if len(word) > 5:
        word = word.removesuffix("at")
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:-1] + "i" if word.endswith("y") else word


def _without_suffix(word: str) -> str:
    if word in ("using", "used"):
        return "use"
    if word.endswith(("ctions", "ction")):
        return word.removesuffix("s").removesuffix("ion")
    for suffix in _SUFFIXES:
        root = word.removesuffix(suffix)
        if root == word or len(root) < (2 if suffix == "s" else 3):
            continue
        if suffix == "s" and root[-1] in "su":
            return word
        if suffix.startswith("ation"):
            return root + "ate"
        if suffix.startswith("ment") and len(root) < 4:
            continue
        return root
    return word
