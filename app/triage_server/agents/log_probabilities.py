"""A model's confidence: the probability that it gave to the labels that it wrote."""

import math
import re
from collections.abc import Collection
from typing import Any

# Without the quotes: doubt between `"}` and `",` is about layout, and not about the label.
_VALUE = rb"""["']?\s*:\s*(?:"((?:[^"\\]|\\.)+)"|'([^']+)'|([\w.-]+))"""


def confidence_in(tokens: Any, fields: Collection[str]) -> float | None:
    """`tokens` is a reply's `logprobs.content`. None if it holds none of the fields."""
    try:
        pieces = [(_bytes_of(token), float(token["logprob"])) for token in tokens]
    except (TypeError, ValueError, KeyError, AttributeError, OverflowError):
        return None
    text = b"".join(piece for piece, _ in pieces)
    spans = []
    for field in fields:
        # A model that thinks aloud gives its answer last.
        if found := list(re.finditer(rb"\b" + re.escape(field.encode()) + _VALUE, text)):
            spans.append(found[-1].span(found[-1].lastindex or 0))
    total, at = 0.0, 0
    for piece, log_probability in pieces:
        if any(at < end and start < at + len(piece) for start, end in spans):
            total += log_probability
        at += len(piece)
    return round(math.exp(min(total, 0)), 10) if spans and not math.isnan(total) else None


def _bytes_of(token: Any) -> bytes:
    """A token may be half a character, which its text can't hold."""
    given = token.get("bytes")
    return bytes(given) if isinstance(given, list) else bytes(token["token"].encode())
