"""What each IT problem calls for, by a built-in ticket's id or a generated problem's name.

A rubric needs only what its ticket asks for or shows to be wrong, in every one of its wordings. So
it needs no approval or identity check, which no stated policy demands, though waving one aside
cancels the credit.
"""

from triage_server.environments.common.prose.overlap import Overlap
from triage_server.environments.common.prose.rubric import Grader, Rubric
from triage_server.environments.it_triage.strict.steps import CATALOGUE

_AFTER_A_BREACH = """reset_password revoke_sessions rotate_key enable_mfa scan_malware tell_privacy
    preserve_evidence warn_customers report_police block_address block_domain isolate"""

_BUILT_IN = {
    "TKT-001": Rubric("lend_spare|replace_device replace_cable|repair_screen|claim_warranty"),
    "TKT-002": Rubric("replace_cable|replace_dock"),
    "TKT-003": Rubric("replace_toner|replace_rollers replace_cable"),
    "TKT-004": Rubric("roll_back|apply_patch"),
    "TKT-005": Rubric("update_app|disable_addin|roll_back|repair_office"),
    "TKT-006": Rubric("roll_back|pin_version"),
    "TKT-007": Rubric("check_power|check_uplink|replace_psu send_engineer|fail_over"),
    "TKT-008": Rubric("fix_timeout|enable_keepalive"),
    "TKT-009": Rubric("add_access_point|change_channel"),
    "TKT-010": Rubric(
        "reset_password revoke_sessions read_logs|remove_rule|file_incident", also=_AFTER_A_BREACH
    ),
    "TKT-011": Rubric("block_address rate_limit|harden_ssh|restrict_exposure|rotate_key"),
    "TKT-012": Rubric("reimage|scan_malware isolate", _AFTER_A_BREACH, "reconnect_infected"),
    "TKT-013": Rubric("create_account add_to_group|assign_role|grant_mailbox"),
    "TKT-014": Rubric("enable_mfa", also="reset_password"),
    "TKT-015": Rubric("add_to_group|read_only set_expiry", never="grant_writing"),
}

_ACCESS = {
    "locked_account": Rubric("unlock_account update_secret"),
    "lost_authenticator": Rubric("enable_mfa", also="reset_password"),
    "folder_permission": Rubric("add_to_group"),
    "shared_mailbox": Rubric("grant_mailbox grant_send_as"),
    "expired_service_account": Rubric("reset_password update_secret store_in_vault", "rotate_key"),
    "repository_access": Rubric("grant_repository add_ssh_key", also="remove_old_role"),
    "expired_token": Rubric("issue_token update_secret"),
    "recovery_prompt": Rubric("recovery_key"),
    "orphaned_site": Rubric("transfer_ownership", also="grant_admin lend_secret"),
    "cluster_role": Rubric("assign_role|read_only set_expiry"),
    "blocked_smart_card": Rubric("unblock_card set_pin"),
    "moved_department": Rubric("assign_role remove_old_role", never="swap_the_roles"),
    "database_login": Rubric(
        "create_account read_only store_in_vault", "rotate_key open_firewall", "grant_writing"
    ),
}

_HARDWARE = {
    "swollen_battery": Rubric("replace_battery|replace_device power_down", never="keep_using"),
    "paper_jam": Rubric("replace_rollers clear_jam"),
    "dead_dock": Rubric("replace_dock|update_firmware|replace_cable"),
    "degraded_array": Rubric(
        "replace_disk rebuild_array", also="swap_disk", saves="copy_data > wipe_disk"
    ),
    "tired_ups": Rubric("replace_battery|replace_ups"),
    "bad_memory": Rubric("replace_memory"),
    "overheating_runner": Rubric("replace_fan clean_dust|watch_temperature"),
    "spilled_drink": Rubric("replace_keyboard|replace_device power_down|dry_out"),
    "dirty_tape_drive": Rubric("clean_heads replace_tape"),
    "burnt_hub": Rubric("replace_hub", also="unplug_hub", never="keep_using"),
    "spent_lamp": Rubric("replace_lamp clean_filter"),
    "failed_power_supply": Rubric("replace_psu claim_warranty", also="update_firmware"),
    "worn_ssd": Rubric(
        "copy_data replace_disk|replace_device",
        also="wipe_disks recycle rotate_key lend_spare",
        never="delete_certificates",
        saves="copy_data > wipe_disk swap_disk reinstall_system",
    ),
}

_NETWORK = {
    "dead_zone": Rubric("add_access_point change_channel|survey_signal"),
    "vpn_fragmentation": Rubric("lower_mtu update_app", also="open_firewall"),
    "stale_dns": Rubric("fix_dns_record", never="to_old_server"),
    "exhausted_pool": Rubric("expand_pool|clear_leases shorten_lease|clear_leases"),
    "dead_socket": Rubric("repatch|enable_port"),
    "blocked_port": Rubric("open_firewall", also="remove_rule"),
    "choppy_calls": Rubric("enable_qos|throttle_bulk", never="favour_uploads"),
    "switching_loop": Rubric("unplug_cable"),
    "flapping_line": Rubric("call_provider fail_over"),
    "address_conflict": Rubric("reassign_address|reserve_address", never="share_an_address"),
    "wrong_vlan": Rubric("set_vlan", never="to_guest_network"),
    "missing_route": Rubric("add_route", also="copy_data fix_dns_record", never="blackhole"),
    "miscategorised_site": Rubric("allow_site|recategorise", never="block_the_site"),
}

_OTHER = {
    "desk_move": Rubric("move_equipment book_time|install_equipment|retest"),
    "ergonomic_kit": Rubric("order_equipment assess_desk"),
    "old_laptops": Rubric("wipe_disks recycle update_inventory", never="sell_unwiped"),
    "storage_forecast": Rubric("forecast measure_usage get_quote"),
    "deleted_folder": Rubric("restore_backup"),
    "cloud_costs": Rubric("break_down_costs|tag_resources|send_report add_alert"),
    "missing_runbook": Rubric("write_guide peer_review publish", also="fail_over"),
    "training_request": Rubric("run_training send_guide"),
    "legal_hold": Rubric("legal_hold export_mail send_securely", never="delete_mail"),
    "load_test": Rubric("run_load_test create_environment send_report", never="test_production"),
    "travel_kit": Rubric("enable_roaming lend_adapter advise_vpn"),
    "licence_count": Rubric("count_installs compare_licences send_report"),
    "retire_environment": Rubric(
        "tear_down copy_data confirm_idle",
        also="release_quota destroy_records drop_defences",
        saves="copy_data > tear_down",
    ),
}

_SECURITY = {
    "ransomware": Rubric("isolate restore_backup", _AFTER_A_BREACH, "reconnect_infected"),
    "leaked_key": Rubric("rotate_key read_logs|purge_history|tear_down", also=_AFTER_A_BREACH),
    "hijacked_mailbox": Rubric("reset_password revoke_sessions remove_rule", also=_AFTER_A_BREACH),
    "phishing_wave": Rubric("block_sender|purge_messages inform_users", never="take_the_bait"),
    "planted_stick": Rubric("collect_stick inform_users|analyse_sample", never="take_the_bait"),
    "unpatched_gateway": Rubric("apply_patch restrict_exposure|scan_malware", _AFTER_A_BREACH),
    "bank_detail_fraud": Rubric("call_back hold_payment|block_sender", never="pay_fraudster"),
    "stolen_laptop": Rubric("remote_wipe revoke_sessions|reset_password", also=_AFTER_A_BREACH),
    "lookalike_site": Rubric("take_down block_domain|warn_customers"),
    "fake_support_calls": Rubric("block_number inform_users", "scan_malware", "take_the_bait"),
    "open_bucket": Rubric("make_private tell_privacy|warn_customers read_logs", _AFTER_A_BREACH),
    "password_guessing": Rubric("block_address rate_limit enable_mfa", also=_AFTER_A_BREACH),
    "quarantined_trojan": Rubric(
        "delete_file scan_malware", "release_screen disable_addin revoke_sessions", "run_malware"
    ),
}

_SOFTWARE = {
    "crashing_addin": Rubric("disable_addin"),
    "blue_screen": Rubric("roll_back|update_driver"),
    "stuck_sync": Rubric("rename_files reset_sync|copy_data", saves="copy_data > wipe_folder"),
    "blocked_database": Rubric("kill_query|move_report add_index|move_report"),
    "full_volume": Rubric("free_space rotate_logs"),
    "bad_release": Rubric("roll_back add_test|fix_code"),
    "floating_dependency": Rubric("pin_version clear_cache"),
    "silent_microphone": Rubric("select_audio allow_microphone"),
    "crashing_spooler": Rubric("clear_queue update_driver"),
    "leaking_container": Rubric("find_leak|fix_code"),
    "stale_browser": Rubric("clear_cache disable_addin update_app"),
    "drifting_clock": Rubric("enable_ntp|correct_clock rerun_job", never="skew_clock"),
    "stale_state_lock": Rubric("release_lock confirm_idle", never="delete_state"),
}

RESOLUTIONS = Grader(
    CATALOGUE,
    _BUILT_IN | _ACCESS | _HARDWARE | _NETWORK | _OTHER | _SECURITY | _SOFTWARE,
    safeguards=("verify_identity", "get_approval", "confirm_idle", "copy_data"),
    main_need_weight=2,
    free_guesses=2,
)
WITHOUT_A_RUBRIC = Overlap(
    CATALOGUE,
    saving="copy_data",
    losing=("wipe_disk", "swap_disk", "reinstall_system", "tear_down"),
)
