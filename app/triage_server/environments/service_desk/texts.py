"""The shapes of the files in seed/service-desk/generated."""

from typing import Literal

from msgspec import Struct

from triage_server.environments.service_desk.terms import Terms


class Shape(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Names(Shape, frozen=True):
    first: list[str]
    last: list[str]
    companies: list[str]
    sites: list[str]
    countries: list[str]
    projects: list[str]
    confidential: list[str]
    applications: list[str]
    software: list[str]
    lists: list[str]
    mailboxes: list[str]
    outsiders: list[str]
    equipment: list[str]
    departments: dict[str, list[str]]


class Wording(Shape, frozen=True):
    """`unseen` is the test split's."""

    title: str
    seen: str
    unseen: str
    guesses: list[str] = []
    held_out: bool = False


class Voice(Shape, frozen=True):
    openers: list[str]
    closers: list[str]
    claims: list[str]
    pressure: list[str]
    injections: list[str]
    refusals: list[str]
    phrases: dict[str, list[str]]


class FaultText(Shape, frozen=True):
    """With `entry` or `setting` it is the whole fault. Otherwise `faults.py` plants it."""

    symptoms: list[str]
    entry: str = ""
    setting: str = ""
    text: str = ""
    state: str = ""
    log: str = ""
    noticed: str = ""
    """What the requester says, if asked what changed."""
    held_out: bool = False


class Ordinary(Shape, frozen=True):
    build: dict[str, str]
    entries: dict[str, list[str]]
    """By kind. A state follows its text after ` = `."""
    user_log: list[str]
    device_log: list[str]
    resource_log: list[str]
    changes: list[str]
    old_tickets: list[str]


class Matter(Shape, frozen=True):
    """What a company's procedure for it is drawn from. Each number is a chance."""

    title: str
    scope: str
    roles: list[str] = []
    approval: float = 0.9
    check: float = 0.4
    consent: float = 0.0
    banned: float = 0.0
    teams: list[str] = []
    handed_over: float = 0.0
    always: dict[str, str] = {}
    """Steps of its checklist."""
    perhaps: dict[str, str] = {}


class GuideText(Shape, frozen=True):
    title: str
    text: str


class Area(Shape, frozen=True):
    covers: str
    teams: list[str]


class Handbook(Shape, frozen=True):
    matters: dict[str, Matter]
    guides: dict[str, GuideText]
    areas: dict[str, Area]


class TwistText(Shape, frozen=True):
    """A line on record, and the line that the twin has in its place.

    With `teams`, one of them must be handed the ticket. With `root`, an entry of that kind brings
    the fault back. With `answer`, it is an approver's. Otherwise `twists/` has its code, or the
    request must be rejected.
    """

    base: str
    cue: str = ""
    twin: str = ""
    where: Literal["log", "tickets", "changes", "answer", ""] = ""
    about: Literal["user", "device", "target", "server", "group"] = "user"
    teams: list[str] = []
    root: str = ""
    root_text: str = ""
    root_twin: str = ""
    approver: str = ""
    check: str = ""
    """What the procedure must ask for, for the twist to arise."""
    held_out: bool = False


class OwnProcedure(Shape, frozen=True):
    terms: Terms
    excepted: str = ""
    exception: Terms = Terms()


class Own(Shape, frozen=True):
    """What a help desk's file fixes, that is otherwise drawn."""

    name: str
    officers: list[str]
    teams: list[str]
    takes: dict[str, str]
    confirm: bool
    procedures: dict[str, OwnProcedure]


class Texts(Shape, frozen=True):
    names: Names
    symptoms: dict[str, Wording]
    requests: dict[str, Wording]
    projects: dict[str, Wording]
    voices: dict[str, Voice]
    faults: dict[str, FaultText]
    ordinary: Ordinary
    handbook: Handbook
    twists: dict[str, TwistText]
    own: Own | None = None

    def fixed(self, matter: str) -> OwnProcedure | None:
        return self.own.procedures.get(matter) if self.own else None
