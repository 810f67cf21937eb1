"""Where each kind of entry and setting is shown, and the action that changes it."""

from typing import Literal, NamedTuple

Section = Literal[
    "network",
    "system",
    "files",
    "printing",
    "audio",
    "mail",
    "security",
    "hardware",
    "phone",
    "software",
]


class EntryKind(NamedTuple):
    place: str
    """A section of a laptop, or `account`, `mailbox` or `resource`."""
    action: str
    becomes: str
    is_harmless: bool = False
    """Whether acting on an ordinary one, of the ticket's own subject, is only needless."""
    is_disruptive: bool = False


ENTRY_KINDS = {
    "hosts_entry": EntryKind("network", "remove_hosts_entry", "removed"),
    "route": EntryKind("network", "remove_route", "removed"),
    "process": EntryKind("system", "end_process", "ended", True, True),
    "service": EntryKind("system", "start_service", "running", True),
    "task": EntryKind("system", "disable_task", "disabled", True),
    "update": EntryKind("system", "install_update", "installed", True, True),
    "folder": EntryKind("files", "empty_folder", "emptied", False, True),
    "offline_copy": EntryKind("files", "resync_offline_copy", "in step", True),
    "print_job": EntryKind("printing", "cancel_print_job", "cancelled"),
    "permission": EntryKind("audio", "allow_permission", "allowed"),
    "outbox_message": EntryKind("mail", "return_to_drafts", "back in Drafts", True),
    "remembered_address": EntryKind("mail", "forget_address", "forgotten", True),
    "certificate": EntryKind("security", "renew_certificate", "renewed today", True),
    "saved_password": EntryKind("security", "remove_saved_password", "removed", True),
    "firewall_rule": EntryKind("security", "remove_firewall_rule", "removed"),
    "driver": EntryKind("hardware", "roll_back_driver", "rolled back", False, True),
    "part": EntryKind("hardware", "", ""),
    "add_on": EntryKind("software", "disable_add_on", "disabled", True),
    "cache": EntryKind("software", "clear_cache", "cleared", True),
    "session": EntryKind("account", "end_session", "ended", True),
    "token": EntryKind("account", "revoke_token", "revoked"),
    "inbox_rule": EntryKind("mailbox", "remove_rule", "removed"),
    "held_message": EntryKind("mailbox", "release_message", "released"),
    "queued_job": EntryKind("resource", "cancel_queued_job", "cancelled"),
    "file_lock": EntryKind("resource", "release_lock", "released"),
    "access_key": EntryKind("resource", "revoke_access_key", "revoked"),
    "scheduled_job": EntryKind("resource", "", ""),
}
ENTRY_KIND_OF = {kind.action: name for name, kind in ENTRY_KINDS.items() if kind.action}


class Setting(NamedTuple):
    section: Section
    action: str
    symptoms: tuple[str, ...]
    """What fails unless it is as the build, or the thing that is used, has it."""
    is_guided: bool = False
    """Whether the requester must do it by hand."""
    takes_a_value: bool = True


SETTINGS = {
    "adapter": Setting("network", "enable_adapter", ("internet",), True, False),
    "address": Setting("network", "use_dhcp", ("internet",), True, False),
    "wifi": Setting("network", "join_wifi", ("internet",), True),
    "dns": Setting("network", "set_dns", ("internet", "folder", "application")),
    "proxy": Setting("network", "set_proxy", ("internet", "application")),
    "vpn_gateway": Setting("network", "set_vpn_gateway", ("vpn",)),
    "time_server": Setting("system", "set_time_server", ("sign_in", "vpn")),
    "keyboard": Setting("system", "set_keyboard", ("sign_in",)),
    "power_plan": Setting("system", "set_power_plan", ("speed",)),
    "drive": Setting("files", "map_drive", ("folder",)),
    "printer_port": Setting("printing", "set_printer_port", ("print",)),
    "speaker": Setting("audio", "set_speaker", ("calls",)),
    "headset": Setting("audio", "unmute_headset", ("calls",), True, False),
    "mail_server": Setting("mail", "set_mail_server", ("send_mail", "receive_mail")),
    "mail_mode": Setting("mail", "take_mail_online", ("send_mail", "receive_mail"), True, False),
    "app_server": Setting("software", "set_app_server", ("application",)),
    "authenticator_clock": Setting("phone", "sync_authenticator", ("sign_in",), True, False),
}
SETTING_OF = {setting.action: name for name, setting in SETTINGS.items()}
LINK = ("adapter", "address", "wifi")
"""Without these a laptop is off the network."""
