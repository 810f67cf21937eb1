"""Installs a program, and first mends whatever the installer says is in its way."""

from triage_server.environments.service_desk.runbook.handbook import Rules
from triage_server.environments.service_desk.runbook.job import Work, use

_REMEDIES = {"disk": "clean_disk", "restart": "restart"}


def install(rules: Rules, device: str, program: str) -> Work[None]:
    on = {"ticket_id": rules.id, "device_id": device}
    while error := (yield from use("manage_software", **on, program=program, action="install")).get(
        "error"
    ):
        remedy = next(each for sign, each in _REMEDIES.items() if sign in error)
        yield from rules.take_care(remedy)
        yield from use("repair_device", **on, action=remedy)
