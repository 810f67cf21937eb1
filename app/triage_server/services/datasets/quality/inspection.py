"""Runs every check on a file of tickets. The service runs this module as a process."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from triage_server.services.datasets.apart import OnProgress, work_apart
from triage_server.services.datasets.importing.fields import LABELS
from triage_server.services.datasets.quality.conflicts import ConflictFinder
from triage_server.services.datasets.quality.findings import findings
from triage_server.services.datasets.quality.giveaways import GiveawayFinder
from triage_server.services.datasets.quality.near_duplicates import find_near_duplicates
from triage_server.services.datasets.quality.report import Quality
from triage_server.services.datasets.quality.sizes import Sizes
from triage_server.services.datasets.quality.texts import Ticket, duplicates_in

# These bound the memory. Each sampled ticket is still compared with every earlier one.
_MOST_HELD_OUT = 10_000
_MOST_CLASSIFIED = 20_000
_FEWEST_CLASSIFIED = 100
_TEXTS_BETWEEN_PROGRESS = 10_000


def inspect(spool: Path, on_progress: OnProgress) -> Quality:
    sizes, finders = Sizes(), {field: ConflictFinder(at) for at, field in enumerate(LABELS)}
    held_out: dict[str, list[Ticket]] = {"validation": [], "test": []}
    sample: list[list[Ticket]] = []
    texts = 0
    for duplicates in duplicates_in(spool):
        texts += 1
        if len(sample) < _MOST_CLASSIFIED:
            sample.append(duplicates)
        sizes.add(duplicates)
        for ticket in duplicates:
            if ticket.split in held_out and len(held_out[ticket.split]) < _MOST_HELD_OUT:
                held_out[ticket.split].append(ticket)
        for finder in finders.values() if len(duplicates) > 1 else ():
            finder.add(duplicates)

    def again() -> Iterator[Ticket]:
        for done, duplicates in enumerate(duplicates_in(spool), start=1):
            yield from duplicates
            if done % _TEXTS_BETWEEN_PROGRESS == 0:
                on_progress(0.5 * done / texts)

    near_duplicates = find_near_duplicates(held_out, again())
    on_progress(0.5)
    mislabelled = {}
    if texts >= _FEWEST_CLASSIFIED:
        from triage_server.services.datasets.quality.mislabels import find_mislabelled

        mislabelled = find_mislabelled(sample)
    conflicts = {field: finder.result() for field, finder in finders.items()}
    giveaways = GiveawayFinder()
    for ticket in chain.from_iterable(sample):
        giveaways.add(ticket)
    quality = Quality(
        giveaways=giveaways.result(),
        conflicts={field: found for field, found in conflicts.items() if found.texts},
        near_duplicates=near_duplicates,
        repeats=sizes.repeats(),
        rare_labels=sizes.rare_labels(),
        small_splits=sizes.small_splits(),
        mislabelled=mislabelled,
    )
    return replace(quality, findings=list(findings(quality)))


if __name__ == "__main__":
    work_apart(bytes, lambda spool, on_progress: inspect(Path(os.fsdecode(spool)), on_progress))
