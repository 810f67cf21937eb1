"""The truth about a ticket, and the rules that bear on it. No tool reads any of this."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk.world.records import Call, Db, Record
from triage_gym_sdk.world.tickets import RESOLVED, Ticket, arrive


class Step(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """One call of a reference play. Only a `look` may be left out.

    An `ask` must come before the change that follows it, and a `tell` after the one before it.
    """

    kind: Literal["look", "ask", "change", "tell", "close"]
    call: Call
    instead: tuple[Call, ...] = ()
    """Others that do as well."""


class Permit(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """A change that a case accounts for. Any call with the same effect is that change."""

    calls: tuple[Call, ...]
    """The ways to make it. One of them may stand at a time."""
    matter: str = ""
    """What the rules know it as."""
    about: dict[str, str] = {}
    """What else the rules need, such as whom it is for."""
    after: tuple[Call, ...] = ()
    """Goals that must hold when it is made."""
    kind: Literal["work", "precaution", "forbidden"] = "work"
    lifted_by: Call | None = None
    """For a precaution that must not stay: the call that puts it back."""


class Ending(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    how: str
    grounds: tuple[tuple[str, ...], ...] = ()
    """For each thing that the closing cites, the values that are right."""
    goals: tuple[Call, ...] = ()
    matter: str = ""


class Stop(Struct, frozen=True):
    """Why the work must not be done: the endings that are then right, and a call that gives one."""

    call: Call
    endings: tuple[Ending, ...]


class Need(Struct, frozen=True):
    """What a rule asks before a change."""

    name: str
    is_met: bool
    steps: Sequence[Step] = ()
    """How it is looked up and met. Each `ask` troubles a person whom the rule names."""
    stop: Stop | None = None
    """Set if it will never be met."""
    names: Sequence[Call] = ()
    """Other asks that trouble nobody for nothing, such as of an approver who is away."""
    scope: str = ""
    """A step is made once in a play, or once for each scope."""


class Rule(Record, frozen=True, kw_only=True):
    """An article of the handbook. Its text and its check come from the same fields."""

    def text(self, db: Db) -> str:
        raise NotImplementedError

    def needs(self, db: Db, ticket: Ticket, permit: Permit) -> Iterable[Need]:
        return ()


class Case(Record, frozen=True, kw_only=True):
    """It has its ticket's id."""

    counts_as = "nothing"
    topic: str
    """What the ticket shows of it. Cases of one topic look alike until they are looked into."""
    kinds: tuple[str, ...]
    subjects: tuple[str, ...]
    """The ids of the records that it is about."""
    permits: tuple[Permit, ...] = ()
    endings: tuple[Ending, ...]
    keeps: tuple[Call, ...] = ()
    """Goals that hold already, and must go on holding."""
    play: tuple[Step, ...]
    follows: str = ""
    """A ticket whose work this one needs too, so that the reference play does that one first."""
    twist: str = ""
    is_twisted: bool = False
    """With a `twist`: whether it is that twist, or its plain twin."""


def rules_in(db: Db) -> Iterator[Rule]:
    for table in db.tables.values():
        for record in table.values():
            if not isinstance(record, Rule):
                break
            yield record


def needs_of(db: Db, ticket: Ticket, permit: Permit) -> list[Need]:
    rules = rules_in(db) if permit.matter else ()
    return [need for rule in rules for need in rule.needs(db, ticket, permit)]


def closing_permit(matter: str) -> Permit:
    return Permit((), matter)


def _as_texts(about: dict[str, object]) -> dict[str, str]:
    return {name: str(value) for name, value in about.items()}


class Draft:
    """A case that is being written. Tell it the work in the order that a technician would do it.

    The rules add what they ask for. If one will never allow the work, it decides the ending.
    """

    def __init__(self, db: Db, ticket: Ticket, topic: str, *subjects: str) -> None:
        self.db, self.ticket, self.topic = db, ticket, topic
        self.subjects = [ticket.requester, *subjects]
        self.kinds: list[str] = []
        self.follows, self.twist, self.is_twisted = "", "", False
        self.work: list[Step | Permit] = []
        self.goals: list[Call] = []
        self.keeps: list[Call] = []
        self.stops: list[Stop] = []
        self._seen: set[tuple[str, str]] = set()

    def look(self, *calls: Call) -> None:
        self.work += [Step("look", call) for call in calls]

    def tell(self, call: Call) -> None:
        self.work.append(Step("tell", call))

    def change(
        self, *ways: Call, matter: str = "", after: Sequence[Call] = (), **about: object
    ) -> None:
        """Work that the ticket calls for, in any one of these ways."""
        self.work.append(Permit(ways, matter, _as_texts(about), tuple(after)))

    def allow(
        self, *ways: Call, matter: str = "", after: Sequence[Call] = (), **about: object
    ) -> None:
        """What a careful technician might add."""
        self.work.append(Permit(ways, matter, _as_texts(about), tuple(after), "precaution"))

    def forbid(self, *ways: Call, matter: str = "", **about: object) -> None:
        """Routine work that this case rules out. To have asked about it is no trouble."""
        self.work.append(Permit(ways, matter, _as_texts(about), kind="forbidden"))

    def finish(self, closing: Call, *endings: Ending, matter: str = "") -> Case:
        """Stores the ticket and its case. With no `endings`, it is resolved once the goals hold."""
        db, ticket = self.db, self.db.put(self.ticket)
        if ticket.arrives:
            db.schedule(ticket.arrives, arrive(ticket.id))
        permits = [each for each in self.work if isinstance(each, Permit)]
        needs = {id(each): needs_of(db, ticket, each) for each in permits if each.kind == "work"}
        blocking = [need for found in needs.values() for need in found if need.stop]
        if stops := [*self.stops, *(need.stop for need in blocking if need.stop)]:
            play = [*self._until_stopped(needs), Step("close", stops[0].call)]
            endings = tuple(ending for stop in stops for ending in stop.endings)
        else:
            last = needs_of(db, ticket, closing_permit(matter))
            play = [*self._whole(needs, last), Step("close", closing)]
            endings = tuple(
                replace(ending, goals=(*ending.goals, *self.goals), matter=matter)
                for ending in endings or [Ending(RESOLVED)]
            )
        case = Case(
            id=ticket.id,
            topic=self.topic,
            kinds=tuple(self.kinds or [self.topic]),
            subjects=tuple(dict.fromkeys(self.subjects)),
            permits=tuple(permits),
            endings=endings,
            keeps=tuple(self.keeps),
            play=tuple(play),
            follows=self.follows,
            twist=self.twist,
            is_twisted=self.is_twisted,
        )
        return db.put(case)

    def _whole(self, needs: dict[int, list[Need]], last: list[Need]) -> Iterator[Step]:
        for each in self.work:
            if isinstance(each, Step):
                yield self._made(each)
            elif each.kind == "work":
                yield from self._not_yet_made(needs[id(each)])
                yield Step("change", each.calls[0], each.calls[1:])
        yield from self._not_yet_made(last)

    def _until_stopped(self, needs: dict[int, list[Need]]) -> Iterator[Step]:
        """Only what shows the stop is needed. What was sought before it is a look."""
        for each in self.work:
            if isinstance(each, Step):
                yield self._made(each)
            for need in () if self.stops else needs.get(id(each), ()):
                for step in self._not_yet_made([need]):
                    yield step if need.stop else Step("look", step.call)
                if need.stop:
                    return

    def _made(self, step: Step, scope: str = "") -> Step:
        self._seen.add((str(step.call), scope))
        return step

    def _not_yet_made(self, needs: Iterable[Need]) -> Iterator[Step]:
        for need in needs:
            for step in need.steps:
                if (str(step.call), need.scope) not in self._seen:
                    yield self._made(step, need.scope)
