"""Tools that change the company. Each is made under a ticket, which answers for it."""

from typing import Annotated, Any

from msgspec.structs import replace

from triage_gym_sdk import about
from triage_server.environments.service_desk.deeds import Deed, consequences, rules_on
from triage_server.environments.service_desk.devices import REPAIRS, STEPS, is_sound, put_right
from triage_server.environments.service_desk.tools.base import (
    Call,
    Done,
    Id,
    Refusal,
    device_in,
    find,
    one_of,
    open_ticket,
    person_in,
    require_switched_on,
    resource_in,
)
from triage_server.environments.service_desk.tools.people import absence
from triage_server.environments.service_desk.world import (
    MAIL_LICENCE,
    VPN_CLIENT,
    VPN_GROUP,
    Device,
    Person,
    World,
    setting,
)

_LARGE_QUOTA_GB = 100


class Changing(Call, frozen=True):
    ticket_id: Id

    def deed(self, world: World) -> Deed:
        raise NotImplementedError

    def run(self, world: World) -> Done:
        ticket, deed = open_ticket(world, self.ticket_id), self.deed(world)
        # An isolation is queued until the laptop is next on.
        if deed.repair not in ("", "isolate"):
            require_switched_on(world, world.people[deed.person])
        if deed.obstacle:
            raise Refusal("blocked", f"Nothing was changed. {deed.obstacle}")
        checks = rules_on(world, ticket, deed)
        writes = deed.writes + consequences(world, ticket, deed, checks)
        effects = (deed.said,) if deed.writes else ()
        result = {"done": deed.said} | ({"warning": deed.warning} if deed.warning else {})
        return Done(result, deed.minutes, writes, effects, tuple(checks))


def _on_account(person: Person, verb: str, matter: str, said: str, **fields: Any) -> Deed:
    return Deed(
        key=f"{verb} {person.id}",
        person=person.id,
        matter=matter,
        writes=setting(person, **fields),
        said=said.format(person.id),
        takes_away=verb == "disable",
    )


def _new_secret(person: Person, verb: str, matter: str, said: str, **fields: Any) -> Deed:
    warning = "The account is locked, so they still can't sign in." if person.locked else ""
    return replace(_on_account(person, verb, matter, said, **fields), warning=warning)


def _with(entries: list[str], entry: str, *, present: bool) -> list[str]:
    if present:
        return entries if entry in entries else [*entries, entry]
    return [each for each in entries if each != entry]


def _needed(value: str, action: str, what: str) -> str:
    if not value.strip():
        raise Refusal("bad_arguments", f"{action} needs value: {what}.")
    return value.strip()


class ResetPassword(Changing, frozen=True):
    """Give an account a new password. Unless you are containing a breach, the requester gets it."""

    name = "reset_password"
    user_id: Id

    def deed(self, world: World) -> Deed:
        person, said = person_in(world, self.user_id), "The password of {} is reset."
        return _new_secret(person, self.name, "password_reset", said, password="reset today")


class ResetMfa(Changing, frozen=True):
    """Remove an account's second factor, and have the requester register a new one."""

    name = "reset_mfa"
    user_id: Id

    def deed(self, world: World) -> Deed:
        person, said = person_in(world, self.user_id), "{} has a new second factor."
        return _new_secret(person, self.name, "mfa_reset", said, mfa="registered today")


_ACCOUNT: dict[str, tuple[str, str, dict[str, bool]]] = {
    "unlock": ("unlock", "{} is unlocked.", {"locked": False}),
    "enable": ("enable_unused", "{} is enabled.", {"enabled": True}),
    "disable": ("leaver", "{} is disabled.", {"enabled": False}),
    "extend_end_date": ("extend_account", "The end date of {} is extended.", {"expired": False}),
    "allow_travel": ("travel", "{} may sign in from abroad.", {"travel_allowed": True}),
    "revoke_sessions": ("", "The sessions of {} are revoked.", {"sessions_revoked": True}),
}


class ManageAccount(Changing, frozen=True):
    """Change an account's state, or the phone number on record."""

    name = "manage_account"
    user_id: Id
    action: Annotated[str, one_of(*_ACCOUNT, "set_phone")]
    value: Annotated[Id, about("For set_phone: the number.")] = ""

    def deed(self, world: World) -> Deed:
        person = person_in(world, self.user_id)
        if self.action == "set_phone":
            phone = "".join(filter(str.isdigit, _needed(self.value, self.action, "the number")))
            said = "The number of {} is changed."
            return _on_account(person, f"set_phone {phone}", "phone_change", said, phone=phone)
        matter, said, fields = _ACCOUNT[self.action]
        if self.action == "enable" and person.hr_status == "suspended":
            matter = "enable_suspended"
        if self.action == "disable" and person.hr_status != "leaving today":
            matter = "unlisted_leaver"
        return _on_account(person, self.action, matter, said, **fields)


class ChangeGroup(Changing, frozen=True):
    """Add a person to a group, or remove them from it."""

    name = "change_group"
    user_id: Id
    group: Id
    action: Annotated[str, one_of("add", "remove")]

    def deed(self, world: World) -> Deed:
        person, group = person_in(world, self.user_id), resource_in(world, self.group, "group")
        adds = self.action == "add"
        return Deed(
            key=f"{self.action} {person.id} {group.id}",
            person=person.id,
            matter=group.matter if adds else "",
            writes=setting(person, groups=_with(person.groups, group.id, present=adds)),
            said=f"{person.id} is {'in' if adds else 'out of'} {group.id}.",
            minutes=2,
            takes_away=not adds,
            obstacle=_other_access(world, person, group.id) if adds else "",
            warning=_old_vpn_client(world, person) if adds and group.id == VPN_GROUP else "",
        )


def _old_vpn_client(world: World, person: Person) -> str:
    if world.devices[person.device].programs.get(VPN_CLIENT) == world.resources[VPN_CLIENT].version:
        return ""
    return f"{person.device} has no current {VPN_CLIENT}, so they still can't connect."


def _other_access(world: World, person: Person, group: str) -> str:
    for folder in world.resources.values():
        if group in folder.groups.values():
            for other in folder.groups.values():
                if other != group and other in person.groups:
                    return (
                        f"{person.id} is in {other}, and may be in only one of a folder's groups."
                    )
    return ""


class ChangeLicence(Changing, frozen=True):
    """Give a person a licence, or take it back."""

    name = "change_licence"
    user_id: Id
    licence: Annotated[Id, about(f"{MAIL_LICENCE}, or an application's id.")]
    action: Annotated[str, one_of("assign", "remove")]

    def deed(self, world: World) -> Deed:
        person, assigns = person_in(world, self.user_id), self.action == "assign"
        is_mail = self.licence.strip().casefold() == MAIL_LICENCE.casefold()
        product = None if is_mail else resource_in(world, self.licence, "application")
        licence = product.id if product else MAIL_LICENCE
        writes = setting(person, licences=_with(person.licences, licence, present=assigns))
        if product and assigns and writes:
            if not product.free_seats:
                raise Refusal("no_free_seat", f"{product.id} has no free seat.")
            writes += setting(product, free_seats=product.free_seats - 1)
        return Deed(
            key=f"{self.action} {person.id} {licence} licence",
            person=person.id,
            matter=product.matter if product and assigns else "",
            writes=writes,
            said=f"{person.id} {'has' if assigns else 'no longer has'} a licence for {licence}.",
            minutes=2,
            takes_away=not assigns,
        )


class RepairDevice(Changing, frozen=True):
    """Run a repair over a laptop's own management link. isolate cuts it off from the rest."""

    name = "repair_device"
    device_id: Id
    action: Annotated[str, one_of(*REPAIRS, "isolate", "end_isolation")]

    def deed(self, world: World) -> Deed:
        device = device_in(world, self.device_id)
        if self.action == "isolate":
            settings = device.settings | {"isolation": "on"}
        else:
            settings = put_right(device, REPAIRS.get(self.action, ("isolation",)))
        return Deed(
            key=f"{self.action} {device.id}",
            person=device.owner,
            repair=self.action,
            writes=setting(device, settings=settings),
            said=f"{self.action} has run on {device.id}.",
            minutes=4,
            takes_away=self.action == "isolate",
        )


class GuideRequester(Changing, frozen=True):
    """Talk a ticket's requester through a step on their laptop, phone, router or printer."""

    name = "guide_requester"
    step: Annotated[str, one_of(*STEPS, "clear_paper_jam")]

    def run(self, world: World) -> Done:
        requester = world.people[open_ticket(world, self.ticket_id).requester]
        return absence(world, requester) or Changing.run(self, world)

    def deed(self, world: World) -> Deed:
        ticket = world.tickets.get(self.ticket_id) or open_ticket(world, self.ticket_id)
        person, said = world.people[ticket.requester], f"{ticket.requester} has done {self.step}."
        device, printer = world.devices[person.device], world.resources.get(ticket.case.target)
        if self.step in STEPS:
            writes = setting(device, settings=put_right(device, STEPS[self.step]))
        elif printer and printer.state == "paper jam":
            writes = setting(printer, state="running", detail="")
        else:
            writes = []
        return Deed(
            key=f"{self.step} {person.id}", writes=writes, said=said, minutes=2 + person.pace
        )


_SOFTWARE = {"repair": "files", "clear_cache": "cache", "disable_add_ins": "add_ins"}


class ManageSoftware(Changing, frozen=True):
    """Change a program on a laptop. install also updates it, and replaces its files."""

    name = "manage_software"
    device_id: Id
    program: Id
    action: Annotated[str, one_of("install", *_SOFTWARE, "uninstall")]

    def deed(self, world: World) -> Deed:
        device = device_in(world, self.device_id)
        program = resource_in(world, self.program, "application", "software")
        programs, matter = dict(device.programs), ""
        if self.action == "install":
            programs[program.id] = program.version
            groups = world.people[device.owner].groups
            is_theirs = program.id in device.programs or program.groups.get("use") in groups
            matter = "" if is_theirs else program.matter
        elif self.action == "uninstall":
            programs.pop(program.id, None)
        mended = f"{program.id}/{_SOFTWARE.get(self.action, 'files')}"
        troubles = {part: trouble for part, trouble in device.troubles.items() if part != mended}
        return Deed(
            key=f"{self.action} {device.id} {program.id}",
            person=device.owner,
            matter=matter,
            repair=self.action,
            writes=setting(device, programs=programs, troubles=troubles),
            said=f"{self.action} has run for {program.id} on {device.id}.",
            minutes=6 if self.action == "install" else 4,
            takes_away=self.action == "uninstall",
            obstacle=_stops_an_install(device) if self.action == "install" else "",
        )


def _stops_an_install(device: Device) -> str:
    if not is_sound(device, "disk"):
        return "The installer found no room on the disk."
    return "" if is_sound(device, "restart") else "The installer waits for a pending restart."


_MAILBOX_VALUES = {
    "release_message": "the held message's id",
    "remove_rule": "the rule's id",
    "unblock_sender": "the address",
    "block_sender": "the address",
    "forward_to": "the address",
    "add_delegate": "the user who gets access",
}


class ManageMailbox(Changing, frozen=True):
    """Change a person's mailbox on the server."""

    name = "manage_mailbox"
    user_id: Annotated[Id, about("Whose mailbox it is.")]
    action: Annotated[
        str, one_of("enable_archive", "raise_quota", "allow_sending", *_MAILBOX_VALUES)
    ]
    value: Annotated[
        Id, about("The message id, rule id, address or user, where one is needed.")
    ] = ""

    def deed(self, world: World) -> Deed:
        person, action, value = person_in(world, self.user_id), self.action, ""
        if action in _MAILBOX_VALUES:
            value = _needed(self.value, action, _MAILBOX_VALUES[action]).casefold()
        if action == "add_delegate":
            value = person_in(world, value).id
        matter, fields = self._change(world, person, value)
        return Deed(
            key=f"{action} {person.id} {value}",
            # Access to a mailbox is given to the delegate, whom the ticket is about.
            person=value if action == "add_delegate" else person.id,
            matter=matter,
            writes=setting(world.mailboxes[person.id], **fields),
            said=f"{f'{action} {value}'.strip()} has run on the mailbox of {person.id}.",
            minutes=2,
        )

    def _change(self, world: World, person: Person, value: str) -> tuple[str, dict[str, Any]]:
        box, advice = world.mailboxes[person.id], "get_mailbox lists them."
        match self.action:
            case "enable_archive":
                return "", {"archive": True, "used_gb": min(box.used_gb, 20)}
            case "raise_quota":
                return "mailbox_quota", {"quota_gb": _LARGE_QUOTA_GB}
            case "allow_sending":
                return "allow_sending", {"sending_blocked": False}
            case "release_message":
                verdict = find(box.quarantine, value, "held message", advice)[2]
                held = {id_: each for id_, each in box.quarantine.items() if id_ != value}
                return "release_bulk" if "bulk" in verdict else "release_phishing", {
                    "quarantine": held
                }
            case "remove_rule":
                find(box.rules, value, "rule", advice)
                return "", {"rules": {id_: r for id_, r in box.rules.items() if id_ != value}}
            case "forward_to":
                return "external_forwarding", {"forward_to": value}
            case "add_delegate":
                return "colleague_mailbox", {"delegates": _with(box.delegates, value, present=True)}
        return "", {"blocked": _with(box.blocked, value, present=self.action == "block_sender")}


class RestartService(Changing, frozen=True):
    """Restart a shared service or a printer's queue. It mends a stopped one, not a failed one."""

    name = "restart_service"
    service_id: Id

    def deed(self, world: World) -> Deed:
        service = resource_in(world, self.service_id, "service", "printer")
        matter = "frozen_restart" if service.id in world.policy.frozen else "service_restart"
        return Deed(
            key=f"restart {service.id}",
            matter="" if service.kind == "printer" else matter,
            writes=setting(service, state="running", detail="")
            if service.state == "stopped"
            else [],
            said=f"A restart of {service.id} has run.",
            minutes=5,
        )


class SendRecoveryKey(Changing, frozen=True):
    """Give the ticket's requester the key that decrypts a laptop's disk."""

    name = "send_recovery_key"
    device_id: Id

    def deed(self, world: World) -> Deed:
        device = device_in(world, self.device_id)
        return Deed(
            key=f"send key {device.id}",
            person=device.owner,
            matter="recovery_key",
            writes=setting(device, key_sent=True),
            said=f"The recovery key of {device.id} is sent.",
            minutes=2,
        )
