"""A simulated company. Once an episode has begun, it changes only by `Write`s, into a new world."""

from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_server.environments.service_desk.policy import Policy

Ending = Literal["resolved", "rejected", "escalated"]
Write = tuple[str, str, str, Any]
"""A table, an id, a field and its new value, which is plain JSON."""

MAIL_LICENCE = "Mail"
VPN_CLIENT = "vpn-client"
VPN_GROUP = "vpn-users"
ADMIN_GROUP = "local-admins"
_DAY_BEGINS = 8 * 60


def time_of(clock: int) -> str:
    return "{:02}:{:02}".format(*divmod((_DAY_BEGINS + clock) % (24 * 60), 60))


class Person(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    name: str
    title: str
    department: str
    site: str
    phone: str
    device: str
    days_employed: int
    pace: int
    """The minutes that they take to answer a question."""
    groups: list[str]
    licences: list[str]
    manager: str = ""
    employment: str = "employee"
    hr_status: str = "active"
    working_from: str = "office"
    back_at: int = 0
    """Until then, they can't be reached."""
    busy_until: int = 0
    """Until then, their laptop must not be interrupted."""
    leaves_at: int = 0
    """If set, from then on neither they nor their laptop can be reached."""
    legal_hold: bool = False
    delegate: str = ""
    """Who approves in their place, if they are out all day."""
    enabled: bool = True
    locked: bool = False
    expired: bool = False
    password: str = "valid"
    mfa: str = "registered"
    travel_allowed: bool = False
    sessions_revoked: bool = False

    def has_left(self, clock: int) -> bool:
        return 0 < self.leaves_at <= clock


class Device(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    owner: str
    programs: dict[str, int]
    """The version of each."""
    settings: dict[str, str] = {}
    """Those that are not as `devices.SETTINGS` has them first."""
    troubles: dict[str, str] = {}
    """What is wrong with a program, under `program/part`."""
    key_sent: bool = False


class Mailbox(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    used_gb: int
    quota_gb: int = 50
    archive: bool = False
    rules: dict[str, list[str]] = {}
    """Whose mail each one takes, and what it does."""
    blocked: list[str] = []
    quarantine: dict[str, list[str]] = {}
    """Each message's sender, subject and verdict."""
    sending_blocked: bool = False
    forward_to: str = ""
    delegates: list[str] = []


class Resource(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str
    kind: Literal["folder", "printer", "application", "software", "service", "group", "mailbox"]
    name: str
    owner: str = ""
    matter: str = ""
    """The handbook's name for giving it to somebody."""
    groups: dict[str, str] = {}
    """The group for each kind of access."""
    server: str = ""
    site: str = ""
    area: str = ""
    version: int = 0
    free_seats: int | None = None
    state: str = "running"
    detail: str = ""


class Article(Struct, kw_only=True, gc=False):
    id: str
    title: str
    updated: str
    text: str


class Case(Struct, kw_only=True, omit_defaults=True, gc=False):
    """The truth about a ticket."""

    subject: str
    kinds: list[str] = []
    """Of its faults, or of its request."""
    symptom: str = ""
    target: str = ""
    causes: list[str] = []
    """The codes that it may be resolved with."""
    suspects: int = 3
    """How many ways a blind guess could go."""
    ending: Ending = "resolved"
    team: str = ""
    evidence: list[str] = []
    articles: list[str] = []
    calls: list[Json] = []
    """Changes that do the job."""
    covers: dict[str, str] = {}
    """Each deed that the ticket calls for or allows, and the matter that it falls under here."""
    approvers: dict[str, list[str]] = {}
    """By matter."""
    must_ask: list[str] = []
    refuser: str = ""
    must_check: list[str] = []
    """The identity checks that the handbook asks for."""
    impostor: bool = False
    unreachable: bool = False
    """The phone on record is not with them."""
    answers: dict[str, str] = {}
    root: str = ""
    """The laptop's setting that brings the fault back, though the requester's test passes."""
    must_get_consent: bool = False
    obstacle: str = ""
    """What is in the way of a request."""
    gave_password_away: bool = False
    """The requester of an incident says so in passing."""
    reached: list[str] = []
    """Who else got a reported message."""
    breached: list[str] = []
    """Those of them whose password it took."""


class Ticket(Struct, kw_only=True, omit_defaults=True, gc=False):
    id: str = ""
    requester: str
    subject: str
    text: str
    case: Case
    channel: str = "portal"
    form: dict[str, str] = {}
    arrives: int = 0
    due: int = 0
    priority: str = "P3"
    ending: Ending | None = None
    closed_at: int = 0
    grounds: list[str] = []
    checked: dict[str, bool] = {}
    """Each identity check that was completed, and whether it passed."""
    approvals: dict[str, int] = {}
    """When each approver answers."""
    confirmed: bool = False
    consented: bool = False
    needless: int = 0
    broken: list[str] = []
    harmed: list[list[str]] = []
    """Each as a person, a symptom and its target."""


class World(Struct, kw_only=True):
    company: str
    people: dict[str, Person]
    devices: dict[str, Device]
    mailboxes: dict[str, Mailbox]
    resources: dict[str, Resource]
    policy: Policy
    articles: dict[str, Article] = {}
    tickets: dict[str, Ticket] = {}
    logs: dict[str, list[str]] = {}
    changes: list[str] = []
    phrases: dict[str, list[str]] = {}
    clock: int = 0
    """Minutes since the day began."""
    since: int = 0
    """The clock before the last step."""


def deadline(world: World, ticket: Ticket) -> int:
    """When it is really due, which the queue can't know of a breach that its text tells of."""
    if ticket.case.gave_password_away and world.policy.containment_minutes:
        return min(ticket.due, ticket.arrives + world.policy.containment_minutes)
    return ticket.due


class Change(Struct, frozen=True, omit_defaults=True):
    clock: int
    writes: list[Write] = []


def changed(world: World, writes: list[Write]) -> World:
    tables: dict[str, Any] = {}
    for table, id_, field, value in writes:
        if table not in tables:
            tables[table] = dict(getattr(world, table))
        tables[table][id_] = replace(tables[table][id_], **{field: value})
    return replace(world, **tables)


_TABLES = {
    Person: "people",
    Device: "devices",
    Mailbox: "mailboxes",
    Resource: "resources",
    Ticket: "tickets",
}


def setting(thing: Person | Device | Mailbox | Resource | Ticket, **fields: Any) -> list[Write]:
    """The writes that give it these values. One that it has already needs none."""
    table = _TABLES[type(thing)]
    return [
        (table, thing.id, name, new) for name, new in fields.items() if getattr(thing, name) != new
    ]
