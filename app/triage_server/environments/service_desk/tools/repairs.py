"""Tools that change a laptop."""

from typing import Literal

from triage_gym_sdk import Json
from triage_gym_sdk.world import Db, Refusal, TicketId, open_ticket, tool
from triage_server.environments.service_desk.laptops import SETTING_OF, SETTINGS
from triage_server.environments.service_desk.records import (
    Device,
    DeviceId,
    Resource,
    ResourceId,
    User,
    settings_of,
)
from triage_server.environments.service_desk.symptoms import is_offline
from triage_server.environments.service_desk.tools.entries import (
    DONE,
    Value,
    act_on_entry,
    required,
)

GuidedStep = Literal[
    "enable_adapter",
    "use_dhcp",
    "join_wifi",
    "unmute_headset",
    "take_mail_online",
    "sync_authenticator",
]
Repair = Literal[
    "set_dns",
    "set_proxy",
    "set_vpn_gateway",
    "set_time_server",
    "set_keyboard",
    "set_power_plan",
    "map_drive",
    "set_printer_port",
    "set_speaker",
    "set_mail_server",
    "set_app_server",
    "remove_hosts_entry",
    "remove_route",
    "end_process",
    "start_service",
    "disable_task",
    "install_update",
    "empty_folder",
    "resync_offline_copy",
    "cancel_print_job",
    "allow_permission",
    "return_to_drafts",
    "forget_address",
    "renew_certificate",
    "remove_saved_password",
    "remove_firewall_rule",
    "roll_back_driver",
    "disable_add_on",
    "clear_cache",
    "isolate",
    "end_isolation",
]


def _set(db: Db, device: Device, action: str, value: str) -> Json:
    key = SETTING_OF[action]
    standard = db[Resource][device.build].settings.get(key)
    if SETTINGS[key].takes_a_value:
        value = required(value, action, "the new setting")
        value = value.replace("\\", "/").rstrip("/").casefold() if key == "drive" else value
        known = (each.settings.get(key, "") for each in db[Resource].values())
        value = next((each for each in known if each.casefold() == value.casefold()), value)
    else:
        value = standard or ""
    if value != settings_of(db, device).get(key):
        others = {name: each for name, each in device.settings.items() if name != key}
        db.update(device, settings=others if value == standard else others | {key: value})
    return DONE


def _reachable(db: Db, device_id: str) -> Device:
    device = db[Device][device_id]
    if is_offline(db, device):
        raise Refusal(f"{device_id} is off the network. Its owner can be guided by phone.")
    return device


@tool("change", minutes=1)
def guide_requester(db: Db, ticket_id: TicketId, step: GuidedStep, value: Value = "") -> Json:
    """Talk a ticket's requester through a step on their laptop or phone. join_wifi takes a name."""
    requester = db[User][open_ticket(db, ticket_id).requester]
    return _set(db, db[Device][requester.device], step, value)


@tool("change", minutes=1)
def repair_device(
    db: Db, ticket_id: TicketId, device_id: DeviceId, action: Repair, value: Value = ""
) -> Json:
    """Change a laptop remotely. `value` is the new setting, or the id of a line of get_device.

    isolate cuts it off from all but this link, and takes no value.
    """
    open_ticket(db, ticket_id)
    if action in ("isolate", "end_isolation"):
        db.update(db[Device][device_id], isolated=action == "isolate")
        return DONE
    device = _reachable(db, device_id)
    return (_set if action in SETTING_OF else act_on_entry)(db, device, action, value)


@tool("change", minutes=1)
def manage_software(
    db: Db,
    ticket_id: TicketId,
    device_id: DeviceId,
    program: ResourceId,
    action: Literal["install", "uninstall"],
) -> Json:
    """Install the current version of a program on a laptop, or remove it."""
    open_ticket(db, ticket_id)
    device, version = _reachable(db, device_id), db[Resource][program].version
    if not version:
        raise Refusal(f"{program} is not a program.", "bad_arguments")
    others = {name: each for name, each in device.programs.items() if name != program}
    db.update(device, programs=others | {program: version} if action == "install" else others)
    return DONE


@tool("change", minutes=1)
def send_recovery_key(db: Db, ticket_id: TicketId, device_id: DeviceId) -> Json:
    """Give the ticket's requester the key that decrypts a laptop's disk."""
    requester = open_ticket(db, ticket_id).requester
    device = db[Device][device_id]
    db.update(device, key_sent_to=tuple(sorted({*device.key_sent_to, requester})))
    return DONE
