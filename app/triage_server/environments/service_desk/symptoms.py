"""What each thing that a person does at work needs. It fails on the first need that is not met."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from triage_server.environments.service_desk.devices import is_sound
from triage_server.environments.service_desk.world import (
    MAIL_LICENCE,
    VPN_CLIENT,
    VPN_GROUP,
    Device,
    Mailbox,
    Person,
    Resource,
    World,
)

EVERYBODY = "everybody"


class Attempt(NamedTuple):
    """Somebody trying something. The target is a folder, printer, application or correspondent."""

    world: World
    person: Person
    device: Device
    mailbox: Mailbox
    symptom: str
    target: str

    @property
    def resource(self) -> Resource:
        return self.world.resources[self.target]


def attempt(world: World, person_id: str, symptom: str, target: str = "") -> Attempt:
    person = world.people[person_id]
    device, mailbox = world.devices[person.device], world.mailboxes[person_id]
    return Attempt(world, person, device, mailbox, symptom, target)


class Need(NamedTuple):
    name: str
    error: str
    """What is seen when it is not met. Several needs share one, as on a real screen."""
    is_met: Callable[[Attempt], bool]
    system: Callable[[Attempt], Resource] | None = None
    """The shared thing that it rests on, if any."""


def _sound(error: str, *names: str) -> tuple[Need, ...]:
    def need(name: str) -> Need:
        return Need(name, error, lambda a: is_sound(a.device, name))

    return tuple(map(need, names))


def _running(name: str, error: str, system: Callable[[Attempt], Resource]) -> Need:
    return Need(name, error, lambda a: system(a).state == "running", system)


def _service(role: str, error: str) -> Need:
    return _running(role, error, lambda a: a.world.resources[role])


def _at_site(role: str, error: str, name: str = "") -> Need:
    return _running(
        name or role, error, lambda a: a.world.resources[f"{role}-{a.person.site.lower()}"]
    )


def _server(name: str, error: str) -> Need:
    return _running(name, error, lambda a: a.world.resources[a.resource.server])


def _is_current(a: Attempt, program: str) -> bool:
    version = a.world.resources[program].version
    return a.device.programs.get(program, version) >= version


def _part(part: str, error: str) -> Need:
    return Need(f"program_{part}", error, lambda a: f"{a.target}/{part}" not in a.device.troubles)


def is_open_to(resource: Resource, person: Person) -> bool:
    return any(group in person.groups for group in resource.groups.values())


def _has_access(a: Attempt) -> bool:
    return is_open_to(a.resource, a.person)


def _no_rule_takes_it(a: Attempt) -> bool:
    return all(sender not in (a.target, EVERYBODY) for sender, _ in a.mailbox.rules.values())


_OFFLINE = "No network connection."
_NO_NAME = "The server's name can't be found."
_NO_PAGE = "The page does not load."
_NO_TUNNEL = "The VPN could not connect."
_REFUSED = "The VPN gateway refused this laptop or account."
_WRONG = "The user name or password is not accepted."
_BARRED = "This account can't sign in."
_NO_CODE = "The second factor is not accepted."
_NO_PATH = "The network path was not found."
_DENIED = "Access is denied."
_NO_JOB = "The job does not leave the laptop."
_NO_PAGE_OUT = "The job is sent, and nothing comes out."
_NO_MAIL = "The mail program does not exchange mail with the server."
_NOT_IN_INBOX = "The message is not in the inbox."
_BOUNCED = "The message is not delivered."
_NO_START = "The program does not start, or closes at once."
_NO_ENTRY = "The program starts, and won't let this user in."
_SILENT = "The test call has no sound."
_SLOW = "Opening a document takes over a minute."

_LINK = _sound(_OFFLINE, "isolation", "adapter", "network_card", "ip_address")
NETWORK = {
    "office": (
        *_LINK,
        *_sound(_OFFLINE, "wifi_profile"),
        _at_site("wifi", _OFFLINE),
        _at_site("dhcp", _OFFLINE),
        *_sound(_NO_NAME, "dns"),
        _at_site("dns", _NO_NAME, "dns_server"),
    ),
    "home": (*_LINK, *_sound(_OFFLINE, "home_router"), *_sound(_NO_NAME, "dns")),
}
_MAIL_CLIENT = (
    *_sound(_NO_MAIL, "mail_connection", "mail_profile", "saved_credentials"),
    Need("mail_licence", _NO_MAIL, lambda a: MAIL_LICENCE in a.person.licences),
    _service("mail-gateway", _NO_MAIL),
)


def _has_room(error: str) -> Need:
    return Need("room", error, lambda a: a.mailbox.used_gb < a.mailbox.quota_gb)


class Symptom(NamedTuple):
    activity: str
    needs: tuple[Need, ...]
    is_networked: bool = True
    place: str | None = None
    """Where somebody must be to have it."""
    at: dict[str, tuple[Need, ...]] | None = None
    """What else it needs, first, in one place only."""


SYMPTOMS = {
    "sign_in": Symptom(
        "sign in to the laptop",
        (
            *_sound(_WRONG, "keyboard_layout"),
            Need("enabled", _BARRED, lambda a: a.person.enabled),
            Need("in_date", _BARRED, lambda a: not a.person.expired),
            Need("unlocked", _BARRED, lambda a: not a.person.locked),
            *_sound("The account is locked again a minute after it is unlocked.", "phone_mail"),
            Need("password", _WRONG, lambda a: a.person.password != "expired"),
            *_sound("The laptop can't check the sign-in with the domain.", "domain_trust", "clock"),
            _service("sign-on", "The laptop can't check the sign-in with the domain."),
            Need("mfa", _NO_CODE, lambda a: a.person.mfa != "registered to a wiped phone"),
            *_sound(_NO_CODE, "authenticator"),
            Need(
                "country",
                _BARRED,
                lambda a: a.person.working_from != "abroad" or a.person.travel_allowed,
            ),
        ),
        is_networked=False,
    ),
    "internet": Symptom(
        "open a web site",
        _sound(_NO_PAGE, "proxy", "hosts_file", "browser_extensions", "clock"),
        at={"office": (_at_site("uplink", _NO_PAGE), _service("web-filter", _NO_PAGE))},
    ),
    "vpn": Symptom(
        "connect to the VPN",
        (
            *_sound(_NO_TUNNEL, "vpn_profile", "clock"),
            Need("vpn_client", _NO_TUNNEL, lambda a: _is_current(a, VPN_CLIENT)),
            _service("vpn-gateway", _NO_TUNNEL),
            *_sound(_REFUSED, "certificate", "encryption", "os_updates"),
            Need("vpn_group", _REFUSED, lambda a: VPN_GROUP in a.person.groups),
        ),
        place="home",
    ),
    "folder": Symptom(
        "open the shared folder",
        (
            *_sound(_NO_PATH, "drive_mappings", "offline_files"),
            _server("file_server", _NO_PATH),
            *_sound(_DENIED, "saved_credentials", "clock"),
            Need("access", _DENIED, _has_access),
            *_sound(_DENIED, "sign_in_token"),
        ),
        at={"home": _sound(_NO_PATH, "vpn_auto_connect")},
    ),
    "print": Symptom(
        "print a page",
        (
            *_sound(_NO_JOB, "spooler", "printer_driver", "local_queue"),
            *_sound(_NO_PAGE_OUT, "default_printer"),
            _server("print_server", _NO_PAGE_OUT),
            _running("printer", _NO_PAGE_OUT, lambda a: a.resource),
        ),
        place="office",
    ),
    "receive_mail": Symptom(
        "receive a message",
        (
            *_MAIL_CLIENT,
            _has_room(_NOT_IN_INBOX),
            Need("not_blocked", _NOT_IN_INBOX, lambda a: a.target not in a.mailbox.blocked),
            Need(
                "not_held",
                _NOT_IN_INBOX,
                lambda a: all(held[0] != a.target for held in a.mailbox.quarantine.values()),
            ),
            Need("no_rule", _NOT_IN_INBOX, _no_rule_takes_it),
            *_sound(_NOT_IN_INBOX, "inbox_view"),
        ),
    ),
    "send_mail": Symptom(
        "send a message",
        (
            *_MAIL_CLIENT,
            *_sound(_BOUNCED, "outbox", "address_cache"),
            _has_room(_BOUNCED),
            Need("may_send", _BOUNCED, lambda a: not a.mailbox.sending_blocked),
        ),
    ),
    "application": Symptom(
        "work in the application",
        (
            Need("installed", _NO_START, lambda a: a.target in a.device.programs),
            Need("current", _NO_START, lambda a: _is_current(a, a.target)),
            *(_part(part, _NO_START) for part in ("files", "cache", "add_ins")),
            *_sound(_NO_START, "restart", "disk"),
            _server("application_server", _NO_ENTRY),
            Need("access", _NO_ENTRY, _has_access),
            Need(
                "licence", _NO_ENTRY, lambda a: a.target in a.person.licences, lambda a: a.resource
            ),
        ),
    ),
    "calls": Symptom(
        "make a test call",
        _sound(
            _SILENT,
            *("audio_service", "audio_driver", "audio_port"),
            *("audio_device", "microphone_access", "headset_switch"),
        ),
    ),
    "speed": Symptom(
        "open a document",
        _sound(
            _SLOW,
            *("disk", "busiest_process", "power_plan", "startup_programs"),
            *("disk_health", "fan", "antivirus"),
        ),
        is_networked=False,
    ),
}

_NEEDS = {
    (name, place): (
        *(network if symptom.is_networked else ()),
        *(symptom.at or {}).get(place, ()),
        *symptom.needs,
    )
    for name, symptom in SYMPTOMS.items()
    for place, network in NETWORK.items()
}


def place_of(person: Person) -> str:
    return "office" if person.working_from == "office" else "home"


def needs(tried: Attempt) -> tuple[Need, ...]:
    return _NEEDS[tried.symptom, place_of(tried.person)]


def unmet(tried: Attempt) -> list[Need]:
    return [need for need in needs(tried) if not need.is_met(tried)]


def systems(tried: Attempt) -> list[str]:
    return [need.system(tried).id for need in needs(tried) if need.system]


def working_day(world: World, person: Person) -> Iterator[tuple[str, str]]:
    """Each symptom and target that somebody could miss."""
    yield from (("sign_in", ""), ("internet", ""), ("send_mail", ""), ("vpn", ""))
    for resource in world.resources.values():
        if resource.kind in ("folder", "application") and is_open_to(resource, person):
            yield resource.kind, resource.id
