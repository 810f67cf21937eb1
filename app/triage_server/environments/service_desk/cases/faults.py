"""How each kind of fault is planted, and the repair that it calls for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from triage_gym_sdk.world import Call
from triage_server.environments.service_desk.cases.articles import DISRUPTIVE, REPAIR
from triage_server.environments.service_desk.cases.job import Job
from triage_server.environments.service_desk.laptops import ENTRY_KINDS, SETTINGS
from triage_server.environments.service_desk.records import (
    MAIL_LICENCE,
    VPN_CLIENT,
    VPN_GROUP,
    Device,
    Entry,
    Resource,
    Thing,
)
from triage_server.environments.service_desk.texts import FaultText
from triage_server.environments.service_desk.tools.accounts import (
    change_group,
    change_licence,
    manage_account,
    manage_mailbox,
    reset_mfa,
    reset_password,
)
from triage_server.environments.service_desk.tools.lookups import get_resource, read_logs
from triage_server.environments.service_desk.tools.repairs import (
    guide_requester,
    manage_software,
    repair_device,
)
from triage_server.environments.service_desk.tools.shared import manage_resource, restart_service


class Mend(NamedTuple):
    trouble: str
    """As `symptoms.troubles` names it."""
    place: str
    """Where it shows."""
    call: Call | None
    """None where first line can't mend it. The team of `area` must then."""
    looks: tuple[Call, ...] = ()
    precautions: tuple[Call, ...] = ()
    area: str = ""


class Fault(NamedTuple):
    plant: Callable[[Job, FaultText], Mend]
    matter: str = REPAIR
    stands_alone: bool = False


FAULTS: dict[str, Fault] = {}


def fault(
    matter: str = REPAIR, stands_alone: bool = False
) -> Callable[[Callable[[Job, FaultText], Mend]], None]:
    return lambda plant: FAULTS.update({plant.__name__: Fault(plant, matter, stands_alone)})


def fault_named(name: str, text: FaultText) -> Fault:
    if name in FAULTS:
        return FAULTS[name]
    if text.setting:
        return Fault(_setting)
    matter = {"held_message": "mail_filtering"}.get(text.entry, REPAIR)
    return Fault(_entry, DISRUPTIVE if ENTRY_KINDS[text.entry].is_disruptive else matter)


def holder_of(job: Job, kind: str) -> Thing:
    place = ENTRY_KINDS[kind].place
    if place == "resource":
        return job.target
    return job.user if place in ("account", "mailbox") else job.device


def acting_on(ticket_id: str, holder: Thing, id_: str, kind: str) -> Call:
    action: Any = ENTRY_KINDS[kind].action
    if isinstance(holder, Device):
        return repair_device(ticket_id, holder.id, action, id_)
    if isinstance(holder, Resource):
        return manage_resource(ticket_id, holder.id, action, id_)
    if ENTRY_KINDS[kind].place == "mailbox":
        return manage_mailbox(ticket_id, holder.id, action, id_)
    return manage_account(ticket_id, holder.id, action, id_)


def place_of(kind: str) -> str:
    return {"resource": "target"}.get(place := ENTRY_KINDS[kind].place, place)


def _entry(job: Job, text: FaultText) -> Mend:
    holder, kind = holder_of(job, text.entry), text.entry
    entry = Entry(kind, job.say(text.text), job.say(text.state), job.caller.symptom)
    id_ = job.values["entry"] = job.shop.add_entry(holder, entry)
    job.values["line"] = entry.text.partition(",")[0]
    call = acting_on(job.id, holder, id_, kind) if ENTRY_KINDS[kind].action else None
    return Mend(id_, place_of(kind), call, area="hardware")


def _setting(job: Job, text: FaultText) -> Mend:
    key, device = text.setting, job.device
    setting, build = SETTINGS[key], job.db[Resource][device.build]
    source = build if key in build.settings else job.target
    while (wrong := job.say(text.text)) == source.settings[key]:
        pass
    job.values["line"] = wrong
    job.db.update(device, settings=device.settings | {key: wrong})
    action: Any = setting.action
    value = [source.settings[key]] * setting.takes_a_value
    if setting.is_guided:
        call = guide_requester(job.id, action, *value)
    else:
        call = repair_device(job.id, device.id, action, *value)
    return Mend(key, setting.section, call, (get_resource(source.id),) * setting.takes_a_value)


def _account(job: Job, trouble: str, call: Call, *precautions: Call, **fields: object) -> Mend:
    job.db.update(job.user, **fields)
    return Mend(trouble, "account", call, precautions=precautions)


def _signing_out(job: Job) -> Call:
    return manage_account(job.id, job.user.id, "revoke_sessions")


@fault("unlock")
def account_locked(job: Job, _: FaultText) -> Mend:
    return _account(job, "locked", manage_account(job.id, job.user.id, "unlock"), locked=True)


@fault("password_reset")
def password_expired(job: Job, _: FaultText) -> Mend:
    call, ago = reset_password(job.id, job.user.id), 1 + job.dice.below(9)
    return _account(job, "password", call, _signing_out(job), password_expires=-ago)


@fault("mfa_reset")
def mfa_on_old_phone(job: Job, _: FaultText) -> Mend:
    call, old = reset_mfa(job.id, job.user.id), job.shop.new_id("PH-")
    return _account(job, "second_factor", call, _signing_out(job), second_factor=old)


@fault("reactivation")
def account_expired(job: Job, _: FaultText) -> Mend:
    call = manage_account(job.id, job.user.id, "extend_end_date")
    return _account(job, "ended", call, ends=-1 - job.dice.below(3), employment="contractor")


@fault("reactivation")
def account_disabled(job: Job, _: FaultText) -> Mend:
    return _account(job, "disabled", manage_account(job.id, job.user.id, "enable"), enabled=False)


@fault(stands_alone=True)
def account_suspended(job: Job, _: FaultText) -> Mend:
    job.db.update(job.user, enabled=False, hr_status="suspended")
    return Mend("disabled", "account", None, area="people")


@fault("travel")
def travel_blocked(job: Job, _: FaultText) -> Mend:
    country = job.values["country"] = job.dice.choice(job.shop.names.countries)
    call = manage_account(job.id, job.user.id, "allow_travel", country)
    return _account(job, "country", call, country=country)


@fault("lost_access")
def missing_group(job: Job, _: FaultText) -> Mend:
    user, is_vpn = job.user, job.caller.symptom == "vpn"
    group = VPN_GROUP if is_vpn else next(g for g in user.groups if g in job.target.groups.values())
    job.values["group"] = group
    job.shop.log(user, f"Taken out of {group}", 1, 2)
    call = change_group(job.id, user.id, group, "add")
    mend = _account(job, "group", call, groups=tuple(g for g in user.groups if g != group))
    return mend._replace(looks=(read_logs(user.id),))


@fault("lost_access")
def missing_licence(job: Job, _: FaultText) -> Mend:
    user = job.user
    licence = job.target.id if job.caller.symptom == "application" else MAIL_LICENCE
    job.values["licence"] = licence
    job.shop.log(user, f"Licence {licence} taken back", 1, 2)
    call = change_licence(job.id, user.id, licence, "assign")
    mend = _account(job, "licence", call, licences=tuple(e for e in user.licences if e != licence))
    return mend._replace(looks=(read_logs(user.id),))


@fault(DISRUPTIVE)
def program_outdated(job: Job, _: FaultText) -> Mend:
    program, device = VPN_CLIENT if job.caller.symptom == "vpn" else job.target.id, job.device
    old = job.db[Resource][program].version - 1 - job.dice.below(3)
    job.values |= {"program": program, "version": str(old)}
    job.db.update(device, programs=device.programs | {program: old})
    call = manage_software(job.id, device.id, program, "install")
    return Mend("program", "software", call, (get_resource(program),))


@fault()
def mailbox_full(job: Job, _: FaultText) -> Mend:
    job.db.update(job.user, mail_used_gb=job.user.mail_quota_gb)
    return Mend("quota", "mailbox", manage_mailbox(job.id, job.user.id, "enable_archive"))


@fault("mail_filtering")
def sender_blocked(job: Job, _: FaultText) -> Mend:
    address = job.values["address"]
    job.db.update(job.user, blocked_senders=(*job.user.blocked_senders, address))
    return Mend("sender", "mailbox", manage_mailbox(job.id, job.user.id, "unblock_sender", address))


@fault("mail_filtering")
def sending_blocked(job: Job, _: FaultText) -> Mend:
    job.db.update(job.user, sending_blocked=True)
    return Mend("sending", "mailbox", manage_mailbox(job.id, job.user.id, "allow_sending"))


def _down(job: Job, state: str, line: str) -> Resource:
    service = job.db[Resource].get(job.target.server, job.target)
    job.subjects.append(service.id)
    if service.state == "running":
        job.db.update(service, state=state)
        job.shop.log(service, job.say(line), 0, 0)
    return service


@fault("service_restart")
def service_stopped(job: Job, text: FaultText) -> Mend:
    service = _down(job, "stopped", text.text)
    return Mend(
        "service", "server" if job.target.server else "target", restart_service(job.id, service.id)
    )


@fault(stands_alone=True)
def service_failed(job: Job, text: FaultText) -> Mend:
    _down(job, "failed", text.text)
    is_printer = not job.target.server
    return Mend(
        "service",
        "target" if is_printer else "server",
        None,
        area="hardware" if is_printer else "servers",
    )


FAULTS["failing_disk"] = Fault(_entry, stands_alone=True)
