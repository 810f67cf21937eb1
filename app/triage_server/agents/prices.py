"""What tokens cost, in whatever currency the prices are given."""

import json
import math
from typing import Annotated

from msgspec import Meta, Struct

Price = Annotated[float, Meta(ge=0, le=1e9)]

_BYTES_A_TOKEN = 4


class Prices(Struct, frozen=True, omit_defaults=True):
    """Of a million tokens."""

    input: Price
    output: Price
    cached: Price | None = None
    """Of those of the input that the provider had in its cache. None for the usual tenth."""

    def of(self, prompt_tokens: float, completion_tokens: float, cached_tokens: float = 0) -> float:
        cached = self.input / 10 if self.cached is None else self.cached
        fresh = max(prompt_tokens - cached_tokens, 0)
        return (self.input * fresh + cached * cached_tokens + self.output * completion_tokens) / 1e6


def tokens_in(value: object) -> int:
    """A guess that needs no tokenizer."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_A_TOKEN)


def money(amount: float) -> str:
    """Two places, or three significant digits of a small amount."""
    places = max(2, 2 - math.floor(math.log10(amount))) if amount > 0 else 2
    whole, _, fraction = f"{amount:,.{places}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2, '0')}"
