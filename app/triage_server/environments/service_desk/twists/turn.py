"""A twist or its twin, as it is laid over a routine job."""

from collections.abc import Callable

from triage_gym_sdk.world import Call, Permit
from triage_server.environments.service_desk.cases.job import Job
from triage_server.environments.service_desk.records import Thing, thing
from triage_server.environments.service_desk.texts import TwistText
from triage_server.environments.service_desk.tools.lookups import list_changes, read_logs
from triage_server.environments.service_desk.tools.queue import list_tickets


class Turn:
    """Both sides must roll the same dice, so that they differ in the cue alone."""

    def __init__(self, job: Job, text: TwistText, is_on: bool) -> None:
        self.job, self.text, self.is_on = job, text, is_on
        self.shop, self.db = job.shop, job.db

    def either(self, twisted: str, plain: str) -> str:
        said = self.job.say(twisted), self.job.say(plain)
        return said[not self.is_on]

    @property
    def about(self) -> Thing:
        return thing(self.db, self.job.values[self.text.about])

    def leave_cue(self) -> None:
        """Writes the cue or its twin on record, and has the reference play read it."""
        job, where = self.job, self.text.where
        line = self.either(self.text.cue, self.text.twin)
        if where == "log":
            self.shop.log(self.about, line, 0, 1)
            job.look_first(read_logs(self.about.id))
        elif where in ("tickets", "changes"):
            self.shop.file(where, line, 1, 2)
            job.look_first((list_tickets if where == "tickets" else list_changes)(job.user.id))

    def drop(self, is_dropped: Callable[[Call], bool]) -> None:
        """Routine changes that the twist makes wrong."""
        work = self.job.work
        work[:] = [e for e in work if not (isinstance(e, Permit) and any(map(is_dropped, e.calls)))]

    def before_the_rest(self, add: Callable[[], object]) -> None:
        """Work that must come first."""
        work = self.job.work
        first, count = next(n for n, each in enumerate(work) if isinstance(each, Permit)), len(work)
        add()
        work[first:] = [*work[count:], *work[first:count]]


TWISTS: dict[str, Callable[[Turn], None]] = {}
"""Those that need code of their own."""


def twist(*names: str) -> Callable[[Callable[[Turn], None]], None]:
    return lambda lay: TWISTS.update(dict.fromkeys(names or [lay.__name__], lay))
