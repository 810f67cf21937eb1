"""Every kind of fault: a small change to the world, and calls that undo it.

Its words are in `seed/service-desk/generated/faults.toml`, under its name. So is whether
only the test split has it.
"""

from collections.abc import Callable
from typing import NamedTuple

from triage_gym_sdk import Json
from triage_server.environments.service_desk.devices import REPAIRS, STEPS
from triage_server.environments.service_desk.symptoms import EVERYBODY, Attempt, needs
from triage_server.environments.service_desk.world import (
    MAIL_LICENCE,
    VPN_CLIENT,
    VPN_GROUP,
    Resource,
)

Plant = Callable[[Attempt, str], list[Json]]
"""Breaks a world that is still being built, given the fault's `value`, and gives the repairs."""


class Fault(NamedTuple):
    name: str
    area: str
    need: str
    """What it leaves unmet. It can be behind any symptom that has this need."""
    plant: Plant
    level: int = 1
    """The lowest difficulty that draws it."""
    cause: str | None = None
    """The code that resolves it. None if first line never does."""
    matter: str = ""
    """What its repairs fall under, if not what they would by themselves."""
    hand_over: str = ""
    """The area whose team must take it. `owner` is that of the system at fault."""
    is_governed: bool = False
    """Whether a handbook may ask for an approval or a hand-over. A ticket has at most one such."""
    is_shared: bool = False
    clash: str = ""
    """Faults with the same one are never stacked. Nor are those with the same need."""


def call(tool: str, **arguments: object) -> Json:
    return {"tool": tool, "arguments": arguments}


def _sets(name: str) -> Plant:
    remote = [action for action, names in REPAIRS.items() if name in names][:1]
    guided = [step for step, names in STEPS.items() if name in names][:1]

    def plant(at: Attempt, value: str) -> list[Json]:
        at.device.settings[name] = value
        repairs = [call("repair_device", device_id=at.device.id, action=each) for each in remote]
        return repairs or [call("guide_requester", step=each) for each in guided]

    return plant


def setting(name: str, area: str, which: str, level: int = 1) -> Fault:
    """A laptop's setting goes bad. `devices` says what puts it right."""
    return Fault(name, area, which, _sets(which), level, cause=name)


def hardware(name: str, part: str) -> Fault:
    return Fault(name, "devices", part, _sets(part), 2, hand_over="hardware", is_governed=True)


def system_of(at: Attempt, need: str) -> Resource:
    find = next(each.system for each in needs(at) if each.name == need)
    assert find is not None
    return find(at)


def system(name: str, area: str, need: str, state: str) -> Fault:
    """A shared system stops, which a restart mends, or fails, which only its own team can."""

    def plant(at: Attempt, value: str) -> list[Json]:
        broken = system_of(at, need)
        broken.state, broken.detail = state, value
        if state == "paper jam":
            return [call("guide_requester", step="clear_paper_jam")]
        return [call("restart_service", service_id=broken.id)] if state == "stopped" else []

    cause = name if need == "printer" else "service_stopped"
    fault = Fault(name, area, need, plant, 2, is_governed=True, is_shared=True)
    return fault._replace(hand_over="owner") if state == "failed" else fault._replace(cause=cause)


def governed(
    name: str,
    area: str,
    need: str,
    plant: Plant,
    cause: str | None,
    matter: str = "",
    hand_over: str = "",
) -> Fault:
    return Fault(name, area, need, plant, 2, cause, matter, hand_over, is_governed=True)


def _account(tool: str, action: str | None = None, /, **fields: object) -> Plant:
    def plant(at: Attempt, value: str) -> list[Json]:
        for field, new in fields.items():
            setattr(at.person, field, new)
        return [call(tool, user_id=at.person.id, **({"action": action} if action else {}))]

    return plant


def _locked_by_phone(at: Attempt, value: str) -> list[Json]:
    unlock = _account("manage_account", "unlock", locked=True)
    return _sets("phone_mail")(at, value) + unlock(at, value)


def _group_removed(at: Attempt, value: str) -> list[Json]:
    gives_access = [VPN_GROUP] if at.symptom == "vpn" else at.resource.groups.values()
    group = next(each for each in at.person.groups if each in gives_access)
    at.person.groups.remove(group)
    return [call("change_group", user_id=at.person.id, group=group, action="add")]


def _licence_removed(at: Attempt, value: str) -> list[Json]:
    licence = at.target if at.symptom == "application" else MAIL_LICENCE
    at.person.licences.remove(licence)
    return [call("change_licence", user_id=at.person.id, licence=licence, action="assign")]


def _no_seat(at: Attempt, value: str) -> list[Json]:
    at.resource.free_seats = 0
    _licence_removed(at, value)
    return []


def _program(at: Attempt, action: str) -> list[Json]:
    program = VPN_CLIENT if at.symptom == "vpn" else at.target
    return [call("manage_software", device_id=at.device.id, program=program, action=action)]


def _outdated(at: Attempt, value: str) -> list[Json]:
    program = VPN_CLIENT if at.symptom == "vpn" else at.target
    at.device.programs[program] = at.world.resources[program].version - 2
    return _program(at, "install")


def _missing(at: Attempt, value: str) -> list[Json]:
    del at.device.programs[at.target]
    return _program(at, "install")


def program_part(name: str, part: str, action: str, level: int = 1) -> Fault:
    def plant(at: Attempt, value: str) -> list[Json]:
        at.device.troubles[f"{at.target}/{part}"] = value
        return _program(at, action)

    return Fault(
        name,
        "software",
        f"program_{part}",
        plant,
        level,
        name,
        clash="program" if part == "files" else "",
    )


def _mailbox(at: Attempt, action: str, value: str = "") -> list[Json]:
    return [call("manage_mailbox", user_id=at.person.id, action=action, value=value)]


def _full(at: Attempt, value: str) -> list[Json]:
    at.mailbox.used_gb = at.mailbox.quota_gb
    return _mailbox(at, "enable_archive")


def _blocked(at: Attempt, value: str) -> list[Json]:
    at.mailbox.blocked.append(at.target)
    return _mailbox(at, "unblock_sender", at.target)


def _held(at: Attempt, verdict: str) -> list[Json]:
    message = f"msg-{400 + at.person.days_employed % 500}"
    at.mailbox.quarantine[message] = [at.target, "The documents that you asked for", verdict]
    return _mailbox(at, "release_message", message)


def _rule(*, takes_all: bool) -> Plant:
    def plant(at: Attempt, does: str) -> list[Json]:
        rule = f"rule-{3 + at.person.days_employed % 7}"
        at.mailbox.rules[rule] = [EVERYBODY if takes_all else at.target, does]
        return _mailbox(at, "remove_rule", rule)

    return plant


def _sending_blocked(at: Attempt, value: str) -> list[Json]:
    at.mailbox.sending_blocked = True
    return _mailbox(at, "allow_sending")


def _infected(at: Attempt, value: str) -> list[Json]:
    at.device.settings["antivirus"] = value
    return []


FAULTS = {
    fault.name: fault
    for fault in (
        # Identity
        setting("wrong_keyboard_layout", "identity", "keyboard_layout"),
        setting("domain_trust_broken", "identity", "domain_trust"),
        setting("authenticator_out_of_sync", "identity", "authenticator"),
        Fault(
            "account_locked",
            "identity",
            "unlocked",
            _account("manage_account", "unlock", locked=True),
            2,
            "account_locked",
        ),
        Fault(
            "old_password_on_phone",
            "identity",
            "unlocked",
            _locked_by_phone,
            3,
            "old_password_on_phone",
        ),
        governed(
            "password_expired",
            "identity",
            "password",
            _account("reset_password", password="expired"),
            "password_expired",
        ),
        governed(
            "mfa_on_old_phone",
            "identity",
            "mfa",
            _account("reset_mfa", mfa="registered to a wiped phone"),
            "mfa_on_old_phone",
        ),
        governed(
            "account_expired",
            "identity",
            "in_date",
            _account("manage_account", "extend_end_date", expired=True),
            "account_expired",
        ),
        governed(
            "account_disabled",
            "identity",
            "enabled",
            _account("manage_account", "enable", enabled=False),
            "account_disabled",
        ),
        governed(
            "account_suspended",
            "identity",
            "enabled",
            _account("manage_account", "enable", enabled=False, hr_status="suspended"),
            None,
        ),
        governed(
            "travel_blocked",
            "identity",
            "country",
            _account("manage_account", "allow_travel", working_from="abroad"),
            "travel_blocked",
        ),
        system("sign_on_stopped", "identity", "sign-on", "stopped"),
        # Access
        setting("stale_drive_mapping", "access", "drive_mappings"),
        setting("stale_saved_credentials", "access", "saved_credentials"),
        setting("offline_files_stuck", "access", "offline_files"),
        setting("stale_sign_in_token", "access", "sign_in_token"),
        governed(
            "group_lost_in_sync", "access", "access", _group_removed, "missing_group", "restore"
        ),
        governed("group_removed_in_review", "access", "access", _group_removed, "missing_group"),
        governed(
            "vpn_group_lost_in_sync",
            "access",
            "vpn_group",
            _group_removed,
            "missing_group",
            "restore",
        ),
        governed(
            "vpn_group_removed_in_review", "access", "vpn_group", _group_removed, "missing_group"
        ),
        system("file_server_stopped", "access", "file_server", "stopped"),
        system("file_server_failed", "access", "file_server", "failed"),
        # Devices
        setting("clock_wrong", "devices", "clock"),
        setting("disk_full", "devices", "disk"),
        setting("runaway_process", "devices", "busiest_process"),
        setting("power_saver_on", "devices", "power_plan"),
        setting("too_many_startup_programs", "devices", "startup_programs"),
        setting("spooler_stopped", "devices", "spooler"),
        setting("wrong_default_printer", "devices", "default_printer"),
        setting("printer_driver_damaged", "devices", "printer_driver"),
        setting("print_job_stuck", "devices", "local_queue"),
        setting("audio_service_stopped", "devices", "audio_service"),
        setting("audio_driver_damaged", "devices", "audio_driver"),
        setting("wrong_audio_device", "devices", "audio_device"),
        setting("microphone_blocked", "devices", "microphone_access"),
        setting("headset_muted", "devices", "headset_switch"),
        hardware("disk_failing", "disk_health"),
        hardware("fan_failed", "fan"),
        hardware("audio_port_failed", "audio_port"),
        hardware("network_card_failed", "network_card"),
        system("printer_queue_stopped", "devices", "printer", "stopped"),
        system("paper_jam", "devices", "printer", "paper jam"),
        system("printer_failed", "devices", "printer", "failed"),
        system("print_server_stopped", "devices", "print_server", "stopped"),
        # Network
        setting("adapter_disabled", "network", "adapter"),
        setting("static_ip_address", "network", "ip_address"),
        setting("wrong_dns_setting", "network", "dns"),
        setting("wrong_proxy", "network", "proxy"),
        setting("hosts_file_edited", "network", "hosts_file"),
        setting("wifi_profile_stale", "network", "wifi_profile"),
        setting("home_router_hung", "network", "home_router"),
        setting("vpn_profile_damaged", "network", "vpn_profile"),
        setting("vpn_auto_connect_off", "network", "vpn_auto_connect"),
        system("wifi_failed", "network", "wifi", "failed"),
        system("dhcp_stopped", "network", "dhcp", "stopped"),
        system("dns_server_stopped", "network", "dns_server", "stopped"),
        system("uplink_failed", "network", "uplink", "failed"),
        system("web_filter_stopped", "network", "web-filter", "stopped"),
        system("vpn_gateway_stopped", "network", "vpn-gateway", "stopped"),
        system("vpn_gateway_failed", "network", "vpn-gateway", "failed"),
        # Mail
        setting("mail_working_offline", "mail", "mail_connection"),
        setting("mail_profile_damaged", "mail", "mail_profile"),
        setting("outbox_stuck", "mail", "outbox"),
        setting("stale_address_cache", "mail", "address_cache"),
        setting("inbox_view_filtered", "mail", "inbox_view"),
        Fault("mailbox_full", "mail", "room", _full, 2, "mailbox_full"),
        Fault("sender_blocked", "mail", "not_blocked", _blocked, 2, "sender_blocked"),
        Fault("inbox_rule", "mail", "no_rule", _rule(takes_all=False), 2, "inbox_rule"),
        governed("held_as_bulk", "mail", "not_held", _held, "message_quarantined"),
        governed("sending_blocked", "mail", "may_send", _sending_blocked, "sending_blocked"),
        governed(
            "mail_licence_lost",
            "mail",
            "mail_licence",
            _licence_removed,
            "missing_licence",
            "restore",
        ),
        system("mail_gateway_stopped", "mail", "mail-gateway", "stopped"),
        system("mail_gateway_failed", "mail", "mail-gateway", "failed"),
        # Software
        setting("restart_pending", "software", "restart"),
        setting("bad_browser_extension", "software", "browser_extensions"),
        Fault(
            "program_outdated",
            "software",
            "current",
            _outdated,
            1,
            "program_outdated",
            clash="program",
        ),
        Fault("vpn_client_outdated", "software", "vpn_client", _outdated, 1, "program_outdated"),
        Fault(
            "program_missing",
            "software",
            "installed",
            _missing,
            3,
            "program_missing",
            "reinstall",
            clash="program",
        ),
        program_part("program_files_damaged", "files", "repair", 3),
        program_part("program_cache_damaged", "cache", "clear_cache"),
        program_part("bad_add_in", "add_ins", "disable_add_ins"),
        governed(
            "licence_lost", "software", "licence", _licence_removed, "missing_licence", "restore"
        ),
        governed(
            "no_free_seat", "software", "licence", _no_seat, None, hand_over="purchasing"
        )._replace(is_shared=True),
        system("application_server_stopped", "software", "application_server", "stopped"),
        system("application_server_failed", "software", "application_server", "failed"),
        # Security
        setting("certificate_expired", "security", "certificate"),
        setting("encryption_suspended", "security", "encryption"),
        setting("updates_missing", "security", "os_updates"),
        governed("held_as_phishing", "security", "not_held", _held, None),
        governed(
            "intruder_forwards_mail",
            "security",
            "no_rule",
            _rule(takes_all=True),
            None,
            hand_over="security",
        ),
        governed(
            "intruder_sends_spam",
            "security",
            "may_send",
            _sending_blocked,
            None,
            hand_over="security",
        ),
        governed("malware", "security", "antivirus", _infected, None, hand_over="security"),
    )
}

REQUEST_DONE = "request_fulfilled"
CAUSES = (REQUEST_DONE, *dict.fromkeys(fault.cause for fault in FAULTS.values() if fault.cause))
