"""Tells an agent's own words from those that it took from the observation."""

from collections.abc import Iterable

from triage_server.environments.common.prose.english.acts import Act
from triage_server.environments.common.prose.english.tokens import squashed

COPIED_CLAUSE = 4
MOST_CHARACTERS_PER_TOKEN = 8
JUMBLE_TOKENS = 25
JUMBLE_SHARE = 0.9
"""A longer text that has this share of its words from the observation is an echo, in any order."""


class Echo:
    def __init__(self, tokens: list[str], shown: Iterable[str]) -> None:
        self._tokens = tokens
        self._shown = squashed(f" {'. '.join(shown)} ")
        self._holds_the_ticket = self._holds_all_shown()

    def is_jumble(self) -> bool:
        if len(self._tokens) < JUMBLE_TOKENS:
            return False
        spare = (1 - JUMBLE_SHARE) * len(self._tokens)
        for word in self._tokens:
            # A short one may be a mark or the end of a contraction, which `squashed` leaves out.
            if len(word) > 4 and word not in self._shown and (spare := spare - 2) < 0:
                return False
        return True

    def is_copied(self, act: Act) -> bool:
        words = self._tokens[act.start : act.end]
        if len(words) >= COPIED_CLAUSE and f" {' '.join(words)} " in self._shown:
            return True
        return self._holds_the_ticket and all(
            word in self._shown for word in words if len(word) > 2
        )

    def _holds_all_shown(self) -> bool:
        """A text may hold the ticket among others, such as the rest of a desk, and be no jumble."""
        if len(self._tokens) * MOST_CHARACTERS_PER_TOKEN < len(self._shown):
            return False
        shown = {word for word in self._shown.split() if len(word) > 4}
        return len(shown.intersection(self._tokens)) > JUMBLE_SHARE * len(shown)
