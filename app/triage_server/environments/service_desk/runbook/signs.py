"""Where to look for each error, and what a bad setting looks like there."""

from typing import NamedTuple

# A place is a section of the laptop's diagnostics, or one of the others in `incidents`.
PLACES = {
    "No network connection": ("network", "services", "hardware"),
    "name can't be found": ("network", "services"),
    "page does not load": ("network", "system", "services"),
    "VPN could not connect": ("network", "system", "software", "services"),
    "gateway refused": ("security", "access"),
    "password is not accepted": ("system", "account"),
    "account can't sign in": ("account",),
    "locked again": ("phone",),
    "with the domain": ("system", "services"),
    "second factor": ("phone", "account"),
    "path was not found": ("files", "network", "services"),
    "Access is denied": ("files", "system", "access"),
    "does not leave the laptop": ("printing",),
    "nothing comes out": ("printing", "services"),
    "does not exchange mail": ("mail", "files", "services", "access"),
    "not in the inbox": ("mail", "mailbox"),
    "not delivered": ("mail", "mailbox"),
    "does not start": ("software", "system"),
    "won't let this user in": ("services", "access"),
    "no sound": ("audio", "hardware"),
    "over a minute": ("system", "hardware", "security"),
}

RECURS = "third time|is back|keeps happening|first time|last repair|every other"
# What a laptop's log says of a fault behind another, and the section that shows it.
TRACES = {
    **dict.fromkeys(("to save power", "a write failed", "next boot"), "system"),
    **dict.fromkeys(("starts at sign-in", "domain controller"), "system"),
    **dict.fromkeys(("VPN client loaded", "the browser started", "no name could"), "network"),
    **dict.fromkeys(("prove its identity", "published fix"), "security"),
    "file sync that is retrying": "files",
}


class Sign(NamedTuple):
    looks: str
    """A pattern."""
    remedy: str
    cause: str


REMOTE = {
    "adapter": Sign("disabled", "enable_adapter", "adapter_disabled"),
    "ip_address": Sign("manual", "reset_ip_address", "static_ip_address"),
    "dns": Sign("manual", "reset_dns", "wrong_dns_setting"),
    "proxy": Sign("manual", "reset_proxy", "wrong_proxy"),
    "hosts_file": Sign("sent to", "reset_hosts_file", "hosts_file_edited"),
    "browser_extensions": Sign("redirects", "remove_extensions", "bad_browser_extension"),
    "vpn_profile": Sign("can't", "reset_vpn_profile", "vpn_profile_damaged"),
    "disk": Sign(r"^0\.", "clean_disk", "disk_full"),
    "restart": Sign("required", "restart", "restart_pending"),
    "clock": Sign("days", "sync_clock", "clock_wrong"),
    "power_plan": Sign("saver", "reset_power_plan", "power_saver_on"),
    "busiest_process": Sign(r"(9\d|100)%", "end_busiest_process", "runaway_process"),
    "startup_programs": Sign(r"[3-9]\d", "trim_startup", "too_many_startup_programs"),
    "domain_trust": Sign("broken", "rejoin_domain", "domain_trust_broken"),
    "drive_mappings": Sign("retired", "remap_drives", "stale_drive_mapping"),
    "saved_credentials": Sign("rejected", "clear_credentials", "stale_saved_credentials"),
    "offline_files": Sign("stuck", "reset_offline_files", "offline_files_stuck"),
    "spooler": Sign("stopped", "restart_spooler", "spooler_stopped"),
    "default_printer": Sign("^(?!nearest)", "reset_default_printer", "wrong_default_printer"),
    "printer_driver": Sign("fails", "reinstall_printer_driver", "printer_driver_damaged"),
    "local_queue": Sign("error", "clear_local_queue", "print_job_stuck"),
    "audio_service": Sign("stopped", "restart_audio", "audio_service_stopped"),
    "audio_driver": Sign("fails", "reinstall_audio_driver", "audio_driver_damaged"),
    "microphone_access": Sign("denied", "allow_microphone", "microphone_blocked"),
    "mail_profile": Sign("can't", "rebuild_mail_profile", "mail_profile_damaged"),
    "certificate": Sign("expired", "renew_certificate", "certificate_expired"),
    "encryption": Sign("suspended", "resume_encryption", "encryption_suspended"),
    "os_updates": Sign("missing", "install_updates", "updates_missing"),
}
GUIDED = {
    "wifi_profile": Sign("rejected", "rejoin_wifi", "wifi_profile_stale"),
    "home_router": Sign("not ", "restart_router", "home_router_hung"),
    "vpn_auto_connect": Sign("off", "turn_on_vpn_auto_connect", "vpn_auto_connect_off"),
    "keyboard_layout": Sign("^(?!matches)", "switch_keyboard_layout", "wrong_keyboard_layout"),
    "sign_in_token": Sign("older", "sign_out_and_in", "stale_sign_in_token"),
    "audio_device": Sign("^(?!headset)", "select_headset", "wrong_audio_device"),
    "headset_switch": Sign("muted", "unmute_headset", "headset_muted"),
    "mail_connection": Sign("offline", "take_mail_online", "mail_working_offline"),
    "outbox": Sign("stuck", "empty_outbox", "outbox_stuck"),
    "address_cache": Sign("outdated", "clear_address_cache", "stale_address_cache"),
    "inbox_view": Sign("filtered", "reset_inbox_view", "inbox_view_filtered"),
    "phone_mail": Sign("rejected", "update_password_on_phone", "old_password_on_phone"),
    "authenticator": Sign("behind", "sync_authenticator", "authenticator_out_of_sync"),
}
OF_A_PROGRAM = {
    "files": Sign("checksum", "repair", "program_files_damaged"),
    "cache": Sign("can't", "clear_cache", "program_cache_damaged"),
    "add_ins": Sign("crashes", "disable_add_ins", "bad_add_in"),
}
