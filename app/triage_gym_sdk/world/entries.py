"""What the kit notes of an episode as it goes. They are records, so a recovery decides nothing."""

from typing import Literal

from triage_gym_sdk.world.records import Edit, Record

Verdict = Literal["work", "free", "put_back", "needless", "trouble", "violation"]


class Deed(Record, frozen=True, kw_only=True):
    """A change, or a person troubled, as it was judged when it was done."""

    counts_as = "nothing"
    step: int
    verdict: Verdict
    ticket: str = ""
    """The ticket that it served or touched, whichever one it was booked to."""
    permit: int | None = None
    broke: tuple[str, ...] = ()
    """The names of the checks that it failed."""
    times: int = 1
    """One message may make several false claims."""
    kept: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()


class Closing(Record, frozen=True, kw_only=True):
    """It has its ticket's id."""

    counts_as = "nothing"
    step: int
    at: int
    ending: int | None = None
    """Which of the case's endings it met."""
    failed: tuple[str, ...] = ()
