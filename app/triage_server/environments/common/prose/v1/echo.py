"""Tells an agent's own words from those that it took from the observation."""

from collections.abc import Iterable, Sequence

from triage_server.environments.common.prose.v1.words import Word, read_sentences

COPIED_RUN = 4
JUMBLE_SHARE = 0.9
"""A text that has this share of its words from the observation is an echo, in whatever order."""


class Echo:
    """Its sets hold positions in `words`."""

    def __init__(self, words: Sequence[Word], ticket: Iterable[str], shown: Iterable[str]) -> None:
        self._stems = [word.stem for word in words]
        in_ticket = [sentence for part in ticket for sentence in read_sentences(part)]
        self._sentences = in_ticket + [each for part in shown for each in read_sentences(part)]
        self.on_topic = self._found_in(in_ticket)
        self.borrowed = self._found_in(self._sentences)
        self.copied = self._copied()

    def is_own(self, span: Sequence[int]) -> bool:
        """Whether these words could not have come from rearranging what was shown."""
        if len(self.borrowed) >= JUMBLE_SHARE * len(self._stems):
            return not self.borrowed.issuperset(span)
        stems = {self._stems[at] for at in span}
        return not any(stems.issubset(sentence) for sentence in self._sentences)

    def _found_in(self, sentences: Iterable[list[str]]) -> set[int]:
        known = {stem for sentence in sentences for stem in sentence}
        return {at for at, stem in enumerate(self._stems) if stem in known}

    def _copied(self) -> set[int]:
        """The words that repeat a run of a sentence, or the whole of a short one."""
        runs: set[tuple[str, ...]] = set()
        for sentence in self._sentences:
            if (size := min(COPIED_RUN, len(sentence))) > 1:
                runs.update(
                    tuple(sentence[at : at + size]) for at in range(len(sentence) - size + 1)
                )
        copied: set[int] = set()
        for size in {len(run) for run in runs}:
            for at in range(len(self._stems) - size + 1):
                if tuple(self._stems[at : at + size]) in runs:
                    copied.update(range(at, at + size))
        return copied
