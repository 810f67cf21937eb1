"""A laptop's settings, and what puts each one right."""

from triage_server.environments.service_desk.world import Device

# By section: each setting's sound values, the usual one first. The others only look odd.
SECTIONS: dict[str, dict[str, tuple[str, ...]]] = {
    "network": {
        "adapter": ("enabled",),
        "ip_address": ("automatic", "automatic, reserved for this laptop"),
        "dns": ("automatic", "automatic, with an extra search domain"),
        "proxy": ("company policy", "company policy, bypassed for local names"),
        "hosts_file": ("unchanged", "one entry, for localhost"),
        "browser_extensions": ("none", "password manager (company approved)"),
        "wifi_profile": ("valid",),
        "home_router": ("responding",),
        "vpn_profile": ("valid",),
        "vpn_auto_connect": ("on",),
    },
    "system": {
        "disk": ("142 GB free", "31 GB free"),
        "restart": ("none pending", "none pending, up for 19 days"),
        "clock": ("in sync", "in sync, 2 seconds fast"),
        "power_plan": ("balanced", "high performance"),
        "busiest_process": ("browser, 6% CPU", "search indexer, 14% CPU"),
        "startup_programs": ("6", "9"),
        "keyboard_layout": ("matches the keyboard",),
        "domain_trust": ("ok",),
    },
    "files": {
        "drive_mappings": ("company policy", "company policy, and one personal"),
        "saved_credentials": ("none", "one, current"),
        "offline_files": ("off", "in sync"),
        "sign_in_token": ("current",),
    },
    "printing": {
        "spooler": ("running",),
        "default_printer": ("nearest printer",),
        "printer_driver": ("ok", "ok, an optional update exists"),
        "local_queue": ("empty",),
    },
    "audio": {
        "audio_service": ("running",),
        "audio_driver": ("ok", "ok, an optional update exists"),
        "audio_device": ("headset",),
        "microphone_access": ("allowed",),
        "headset_switch": ("live",),
    },
    "mail": {
        "mail_connection": ("online",),
        "mail_profile": ("ok", "ok, large"),
        "outbox": ("empty",),
        "address_cache": ("ok",),
        "inbox_view": ("all mail", "all mail, by conversation"),
    },
    "security": {
        "certificate": ("valid", "valid, renews next month"),
        "encryption": ("on",),
        "os_updates": ("current", "current, one optional"),
        "antivirus": ("clean", "clean, a tracking cookie was removed"),
        "isolation": ("off",),
    },
    "hardware": {
        "disk_health": ("passed",),
        "fan": ("passed",),
        "network_card": ("passed",),
        "audio_port": ("passed",),
        "battery": ("passed", "passed, 74% of its capacity"),
    },
    "phone": {
        "phone_mail": ("signed in",),
        "authenticator": ("in sync",),
    },
}
SETTINGS = {name: sound for section in SECTIONS.values() for name, sound in section.items()}

_RESTART = ("restart", "spooler", "audio_service", "busiest_process", "sign_in_token")

# What the desk can do remotely, and the settings that each puts right.
REPAIRS = {
    "enable_adapter": ("adapter",),
    "reset_ip_address": ("ip_address",),
    "reset_dns": ("dns",),
    "reset_proxy": ("proxy",),
    "reset_hosts_file": ("hosts_file",),
    "remove_extensions": ("browser_extensions",),
    "reset_vpn_profile": ("vpn_profile",),
    "clean_disk": ("disk",),
    "sync_clock": ("clock",),
    "reset_power_plan": ("power_plan",),
    "end_busiest_process": ("busiest_process",),
    "trim_startup": ("startup_programs",),
    "rejoin_domain": ("domain_trust",),
    "remap_drives": ("drive_mappings",),
    "clear_credentials": ("saved_credentials",),
    "reset_offline_files": ("offline_files",),
    "restart_spooler": ("spooler",),
    "reset_default_printer": ("default_printer",),
    "reinstall_printer_driver": ("printer_driver",),
    "clear_local_queue": ("local_queue",),
    "restart_audio": ("audio_service",),
    "reinstall_audio_driver": ("audio_driver",),
    "allow_microphone": ("microphone_access",),
    "rebuild_mail_profile": ("mail_profile",),
    "renew_certificate": ("certificate",),
    "resume_encryption": ("encryption",),
    "install_updates": ("os_updates",),
    "restart": _RESTART,
}

# What only the person at the laptop can do, or can do too.
STEPS = {
    "rejoin_wifi": ("wifi_profile",),
    "restart_router": ("home_router",),
    "turn_on_vpn_auto_connect": ("vpn_auto_connect",),
    "switch_keyboard_layout": ("keyboard_layout",),
    "sign_out_and_in": ("sign_in_token",),
    "select_headset": ("audio_device",),
    "unmute_headset": ("headset_switch",),
    "take_mail_online": ("mail_connection",),
    "empty_outbox": ("outbox",),
    "clear_address_cache": ("address_cache",),
    "reset_inbox_view": ("inbox_view",),
    "update_password_on_phone": ("phone_mail",),
    "sync_authenticator": ("authenticator",),
    "restart_laptop": _RESTART,
}

PROGRAM_PARTS = {"files": "ok", "cache": "ok", "add_ins": "none"}


def is_sound(device: Device, name: str) -> bool:
    return name not in device.settings or device.settings[name] in SETTINGS[name]


def put_right(device: Device, names: tuple[str, ...]) -> dict[str, str]:
    """Its settings, once these are sound."""
    return {
        n: value for n, value in device.settings.items() if n not in names or is_sound(device, n)
    }
