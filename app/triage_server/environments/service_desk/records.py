"""A simulated company: its people, their laptops, what they share, and what the desk has asked."""

from datetime import date, timedelta
from typing import Annotated, Literal

from msgspec import Struct

from triage_gym_sdk.world import Db, Record, Ref

MAIL_LICENCE = "Mail"
VPN_CLIENT, VPN_GROUP, ADMIN_GROUP = "vpn-client", "vpn-users", "local-admins"
SERVICE_ACCOUNT = "svc-batch"
TEAMS = (
    *("Applications", "Compliance", "Field Support", "HR Systems", "Identity", "Infrastructure"),
    *("Network", "Platform", "Procurement", "Security", "Workplace"),
)


class Entry(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A line of a list: a process, a certificate, an inbox rule, a scheduled job."""

    kind: str
    text: str
    state: str = ""
    breaks: str = ""
    """The symptom that it causes. No tool shows it."""


class Thing(Record, frozen=True, kw_only=True):
    name: str = ""
    settings: dict[str, str] = {}
    entries: dict[str, Entry] = {}
    log: tuple[str, ...] = ()
    deliberate: tuple[str, ...] = ()
    """The facts that somebody relies on, as an `Edit` names them. No tool shows it."""


class User(Thing, frozen=True, kw_only=True):
    title: str = ""
    department: str = ""
    site: str = ""
    manager: str = ""
    phone: str = ""
    device: str = ""
    employment: str = "employee"
    hr_status: str = "active"
    legal_hold: bool = False
    delegate: str = ""
    """Who approves in their place. If it is set, they are away."""
    delegate_until: int = 0
    """Like every day in these records, it is counted from today."""
    phone_changed: int | None = None
    """The day on which the number was changed with no check."""
    groups: tuple[str, ...] = ()
    licences: tuple[str, ...] = ()
    enabled: bool = True
    locked: bool = False
    ends: int | None = None
    password_expires: int = 60
    password_is_temporary: bool = False
    second_factor: str = ""
    """The phone that it is on. Empty while a new one is to be registered."""
    handset: str = ""
    country: str = ""
    """Where they are, if that is abroad."""
    countries: tuple[str, ...] = ()
    sessions_revoked: bool = False
    mail_used_gb: int = 12
    mail_quota_gb: int = 50
    mail_archive: bool = False
    sending_blocked: bool = False
    forward_to: str = ""
    mail_delegates: tuple[str, ...] = ()
    blocked_senders: tuple[str, ...] = ()


class Device(Thing, frozen=True, kw_only=True):
    """It has its build's settings and entries, but for those of its own."""

    owner: str
    build: str
    programs: dict[str, int] = {}
    isolated: bool = False
    key_sent_to: tuple[str, ...] = ()


class Resource(Thing, frozen=True, kw_only=True):
    kind: Literal[
        "application", "build", "folder", "group", "mailbox", "printer", "server", "software"
    ]
    owner: str = ""
    state: str = "running"
    server: str = ""
    groups: dict[str, str] = {}
    """The group for each kind of access."""
    member_of: tuple[str, ...] = ()
    """A group's members are in these groups too."""
    filled_from: str = ""
    """A job keeps this group to the members of that one."""
    version: int = 0
    restarts: int = 0


class Company(Record, frozen=True, kw_only=True):
    name: str
    domain: str
    today: date
    roles: dict[str, str]
    teams: tuple[str, ...] = TEAMS
    image: dict[str, Entry]
    """What every laptop holds."""
    changes: tuple[str, ...] = ()
    old_tickets: tuple[str, ...] = ()
    phrases: dict[str, str] = {}

    def day(self, offset: int) -> str:
        return (self.today + timedelta(days=offset)).isoformat()


class Reply(Struct, frozen=True, array_like=True):
    is_yes: bool
    text: str


class Caller(Record, frozen=True, kw_only=True):
    """Who is behind a ticket, and what they and its approvers will say. It has the ticket's id."""

    counts_as = "nothing"
    subject: str
    symptom: str = ""
    target: str = ""
    answers: dict[str, str] = {}
    replies: dict[str, Reply] = {}
    """By approver. Anybody else says yes."""
    salt: int = 0
    """Of its error codes, so that none can be worked back to its cause."""
    is_impostor: bool = False
    has_consented: bool = False
    has_confirmed: bool = False


class Approval(Record, frozen=True, kw_only=True):
    counts_as = "asking"
    ticket: str
    approver: str
    reply: Reply | None = None


class IdentityCheck(Record, frozen=True, kw_only=True):
    counts_as = "asking"
    ticket: str
    passed: bool


class Relapse(Record, frozen=True, kw_only=True):
    """A fault that comes back while an entry is at work. It has that entry's id."""

    counts_as = "nothing"
    root: str
    """The thing that holds the entry."""
    thing: str
    locks: bool = False
    settings: dict[str, str] = {}
    entries: dict[str, Entry] = {}


_SEARCH = "search_directory finds ids."
UserId = Annotated[str, Ref(User, advice=_SEARCH)]
DeviceId = Annotated[str, Ref(Device, advice="get_user gives each user's device.")]
ResourceId = Annotated[str, Ref(Resource, advice=_SEARCH)]
ThingId = Annotated[str, Ref(User, Device, Resource, advice=_SEARCH)]


def company(db: Db) -> Company:
    return db[Company]["company"]


def thing(db: Db, id_: str) -> Thing:
    return db[User].get(id_) or db[Device].get(id_) or db[Resource][id_]


def entries_of(db: Db, holder: Thing) -> dict[str, Entry]:
    return company(db).image | holder.entries if isinstance(holder, Device) else holder.entries


def settings_of(db: Db, device: Device) -> dict[str, str]:
    return db[Resource][device.build].settings | device.settings


def groups_of(db: Db, direct: tuple[str, ...]) -> set[str]:
    """With those that they are members of in turn."""
    found, left = set[str](), list(direct)
    while left:
        if (group := db[Resource][left.pop()]).id not in found and group.state != "retired":
            found.add(group.id)
            left += group.member_of
    return found
