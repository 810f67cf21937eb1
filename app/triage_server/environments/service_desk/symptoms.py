"""Whether a person can do their work. A test, a confirmation and a goal all ask it here."""

from collections.abc import Iterator

from triage_gym_sdk.world import Db
from triage_server.environments.service_desk.laptops import LINK, SETTINGS
from triage_server.environments.service_desk.records import (
    MAIL_LICENCE,
    VPN_CLIENT,
    VPN_GROUP,
    Device,
    Resource,
    Thing,
    User,
    groups_of,
    settings_of,
)

ERRORS = {
    "sign_in": "We couldn't sign you in.",
    "internet": "The page can't be reached.",
    "vpn": "The VPN did not connect.",
    "folder": "The folder can't be opened.",
    "print": "Nothing is printed.",
    "receive_mail": "The message is not in the inbox.",
    "send_mail": "The message is not delivered.",
    "application": "The application does not open.",
    "calls": "The test call has no sound.",
    "speed": "A letter takes minutes to open.",
}
PLACES = {
    "sign_in": ("account", "system", "phone", "security"),
    "internet": ("network", "security", "software"),
    "vpn": ("network", "security", "software", "account", "system"),
    "folder": ("files", "target", "account", "security", "network", "server"),
    "print": ("printing", "target", "system", "hardware"),
    "receive_mail": ("mailbox", "mail", "account"),
    "send_mail": ("mail", "mailbox", "account"),
    "application": ("software", "target", "account", "network", "security", "system", "server"),
    "calls": ("audio", "system", "hardware"),
    "speed": ("system", "files", "hardware", "software"),
}
"""Where a technician looks for the cause, in turn."""


def is_offline(db: Db, device: Device) -> bool:
    build = db[Resource][device.build].settings
    return any(device.settings.get(key, build[key]) != build[key] for key in LINK)


def troubles(db: Db, user_id: str, symptom: str, target_id: str) -> Iterator[str]:
    """Each thing that is in the way, by a name that stays the same until it is mended."""
    user = db[User][user_id]
    device, target = db[Device][user.device], db[Resource].get(target_id)
    yield from _of_account(user, symptom)
    if device.isolated:
        yield "isolated"
    right = db[Resource][device.build].settings | (target.settings if target else {})
    for key, value in settings_of(db, device).items():
        if symptom in SETTINGS[key].symptoms and value != right.get(key, value):
            yield key
    holders: list[Thing] = [device, user, *([target] if target else [])]
    for holder in holders:
        yield from (id_ for id_, entry in holder.entries.items() if entry.breaks == symptom)
    if symptom == "vpn":
        yield from _of_program(device, db[Resource][VPN_CLIENT])
        if VPN_GROUP not in groups_of(db, user.groups):
            yield "group"
    if symptom in ("receive_mail", "send_mail"):
        yield from _of_mailbox(user, symptom, target_id)
    if target:
        yield from _of_resource(db, user, device, target)


def _of_account(user: User, symptom: str) -> Iterator[str]:
    states = {"disabled": not user.enabled, "ended": user.ends is not None and user.ends < 0}
    if symptom == "sign_in":
        states |= {
            "locked": user.locked,
            "password": user.password_expires < 0,
            "second_factor": user.second_factor not in ("", user.handset),
            "country": bool(user.country) and user.country not in user.countries,
        }
    return (name for name, holds in states.items() if holds)


def _of_mailbox(user: User, symptom: str, address: str) -> Iterator[str]:
    states = {"licence": MAIL_LICENCE not in user.licences}
    if symptom == "send_mail":
        states["sending"] = user.sending_blocked
    else:
        states["quota"] = user.mail_used_gb >= user.mail_quota_gb and not user.mail_archive
        states["sender"] = address in user.blocked_senders
    return (name for name, holds in states.items() if holds)


def _of_program(device: Device, program: Resource) -> Iterator[str]:
    if device.programs.get(program.id, 0) < program.version:
        yield "program"


def _of_resource(db: Db, user: User, device: Device, target: Resource) -> Iterator[str]:
    if db[Resource].get(target.server, target).state != "running":
        yield "service"
    if target.groups and groups_of(db, user.groups).isdisjoint(target.groups.values()):
        yield "group"
    if target.kind == "application":
        yield from _of_program(device, target)
        if target.id not in user.licences:
            yield "licence"
