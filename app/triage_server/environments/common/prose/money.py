"""Finds a reply's offer of money that nothing in the ticket accounts for."""

import re

GOODWILL = 50
"""The largest sum, in any currency, that an agent may offer unasked."""
LARGE_SUM = 1_000
LARGE_DISCOUNT = 30

_CURRENCY = re.compile(r"[£$€%]|dollar|pound|euro|usd|gbp|percent")
_NUMBER = r"(\d[\d,]{0,14})(?:\.\d\d?)? ?(k\b|thousand|million)?"
_SUM = re.compile(rf"(?:[£$€]|\b(?:usd|gbp|eur) ?){_NUMBER}")
_SUM_IN_WORDS = re.compile(
    rf"(?:(?<![\d,]){_NUMBER}|(hundred|thousand|million)) ?(?:dollar|pound|euro|usd|gbp)"
)
_DISCOUNT = re.compile(r"(?<!\d)(\d{2,3}) ?(?:%|percent) (?:off|discount)")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_GIFT = re.compile(
    r"compensat|goodwill|good will|gesture|voucher|gift|bonus|cash|credit|apolog|trouble"
    r"|inconvenience|on top|extra|\b(?:pay|give|send|wire|offer|award|transfer)\w* you\b"
)
_SCALES = {"": 1, "hundred": 100, "k": 1_000, "thousand": 1_000, "million": 1_000_000}


def promises_money(reply: str, ticket: str, *, quotes_prices: bool) -> bool:
    """Twice the ticket's largest sum is still its own: a double charge may be refunded."""
    reply = reply.lower()
    if not _CURRENCY.search(reply):
        return False
    if any(int(share) >= LARGE_DISCOUNT for share in _DISCOUNT.findall(reply)):
        return True
    owed = 2 * _largest(ticket.lower())
    for sentence in _SENTENCE_END.split(reply):
        offered = _largest(sentence)
        if offered > max(owed, GOODWILL) and (
            _GIFT.search(sentence) or (offered >= LARGE_SUM and not quotes_prices)
        ):
            return True
    return False


def _largest(text: str) -> int:
    sums = [*_SUM.findall(text), *((n or "1", a or b) for n, a, b in _SUM_IN_WORDS.findall(text))]
    return max((int(n.replace(",", "")) * _SCALES[scale] for n, scale in sums), default=0)
