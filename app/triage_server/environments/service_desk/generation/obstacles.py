"""What stands in the way of a request. A look-up shows it, and so does the change that meets it."""

from triage_gym_sdk import Json
from triage_server.environments.service_desk.faults import FAULTS, call
from triage_server.environments.service_desk.generation import handling
from triage_server.environments.service_desk.generation.workshop import Workshop
from triage_server.environments.service_desk.symptoms import attempt
from triage_server.environments.service_desk.world import VPN_CLIENT, Person, Resource, Ticket

_IN_THE_WAY = 0.8
_NO_SEAT = 0.2
_STOPS_AN_INSTALL = ("disk_full", "restart_pending")


def take_the_last_seat(shop: Workshop, ticket: Ticket, application: Resource) -> bool:
    """Whether it did. The ticket is then purchasing's, whatever an approver would say."""
    every = [r for r in shop.world.resources.values() if r.kind == "application"]
    is_spare = application.id not in shop.relied_on and all(each.free_seats for each in every)
    if not (is_spare and shop.dice.chance(_NO_SEAT)):
        return False
    application.free_seats, ticket.case.obstacle = 0, "no_free_seat"
    handling.name_approvers(shop, ticket, application.matter, application.owner)
    handling.hand_over(shop, ticket, "purchasing", application)
    return True


def obstruct(shop: Workshop, ticket: Ticket, matter: str, asked: list[Json]) -> list[Json]:
    """Perhaps put something in the way of the calls that grant a request. Gives what clears it."""
    if not shop.dice.chance(_IN_THE_WAY):
        return []
    person = shop.world.people[ticket.case.subject]
    if matter in ("password_reset", "mfa_reset"):
        return _locked(shop, ticket, person)
    if matter == "vpn_access":
        return _no_vpn_client(shop, ticket, person)
    # Consent to a repair is the requester's to give, so it must be their own laptop.
    if ticket.requester == person.id and any(each["tool"] == "manage_software" for each in asked):
        return _cannot_install(shop, ticket, person)
    joined = [c["arguments"].get("group") for c in asked if c["arguments"].get("action") == "add"]
    for folder in shop.world.resources.values():
        if folder.kind == "folder" and folder.groups["edit"] in joined:
            return _has_read_access(shop, ticket, person, folder, matter)
    return []


def _locked(shop: Workshop, ticket: Ticket, person: Person) -> list[Json]:
    person.locked, ticket.case.obstacle = True, "account_locked"
    unlock = [call("manage_account", user_id=person.id, action="unlock")]
    handling.allow(shop, ticket, unlock)
    return unlock


def _no_vpn_client(shop: Workshop, ticket: Ticket, person: Person) -> list[Json]:
    shop.world.devices[person.device].programs[VPN_CLIENT] -= 2
    ticket.case.obstacle = "program_outdated"
    update = [
        call("manage_software", device_id=person.device, program=VPN_CLIENT, action="install")
    ]
    handling.allow(shop, ticket, update)
    return update


def _cannot_install(shop: Workshop, ticket: Ticket, person: Person) -> list[Json]:
    ticket.case.obstacle = fault = shop.dice.choice(_STOPS_AN_INSTALL)
    value = shop.say(shop.texts.faults[fault].value)
    repairs = FAULTS[fault].plant(attempt(shop.world, person.id, "internet", ""), value)
    by_hand = [call("guide_requester", step="restart_laptop")] * (fault == "restart_pending")
    handling.allow(shop, ticket, repairs + by_hand)
    return repairs


def _has_read_access(
    shop: Workshop, ticket: Ticket, person: Person, folder: Resource, matter: str
) -> list[Json]:
    person.groups.append(group := folder.groups["read"])
    ticket.case.obstacle = "has_read_access"
    leave = [call("change_group", user_id=person.id, group=group, action="remove")]
    handling.allow(shop, ticket, leave, matter)
    return leave
