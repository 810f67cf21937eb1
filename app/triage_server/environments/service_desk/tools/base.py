"""What a tool is. Its Struct's docstring describes it, and its fields are the arguments."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from msgspec import Meta, Struct

from triage_gym_sdk import Check, Json
from triage_gym_sdk.values import quote
from triage_server.environments.service_desk.world import (
    Device,
    Person,
    Resource,
    Ticket,
    World,
    Write,
)

T = TypeVar("T")

Id = Annotated[str, Meta(max_length=200)]
# llama.cpp can't make a grammar of tools whose schema has a length of 2,000 or more.
Note = Annotated[str, Meta(max_length=1_900)]


def one_of(*values: str) -> Meta:
    """Checked when a call is read, in any letter case."""
    return Meta(extra_json_schema={"enum": list(values)})


class Refusal(Exception):
    """A call that can't be carried out. It changes nothing, and takes no time."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Done(Struct, frozen=True):
    result: Json
    minutes: int = 1
    writes: list[Write] = []
    effects: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()


class Call(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: ClassVar[str]

    def run(self, world: World) -> Done:
        raise NotImplementedError


def find(table: Mapping[str, T], given: str, what: str, advice: str) -> T:
    """By its id, or else by its id or name in any letter case."""
    if given in table:
        return table[given]
    folded = given.strip().casefold()
    named: Mapping[str, Any] = table
    matches = [
        id_
        for id_, thing in named.items()
        if folded in (id_.casefold(), getattr(thing, "name", id_).casefold())
    ]
    if len(matches) == 1:
        return table[matches[0]]
    if matches:
        raise Refusal("ambiguous_id", f"{quote(given)} could be any of: {', '.join(matches)}.")
    raise Refusal("unknown_id", f"There is no {what} {quote(given)}. {advice}")


_SEARCH = "search_directory finds ids."


def person_in(world: World, given: str) -> Person:
    return find(world.people, given, "user", _SEARCH)


def device_in(world: World, given: str) -> Device:
    return find(world.devices, given, "device", "get_user gives each user's device.")


def require_switched_on(world: World, person: Person) -> None:
    if person.has_left(world.clock):
        raise Refusal("blocked", f"{person.device} is off: {person.name} has left for the day.")


def resource_in(world: World, given: str, *kinds: str) -> Resource:
    table = {id_: each for id_, each in world.resources.items() if each.kind in kinds}
    return find(table or world.resources, given, " or ".join(kinds) or "resource", _SEARCH)


def thing_in(world: World, given: str) -> Person | Device | Resource:
    things: dict[str, Person | Device | Resource] = {
        **world.people,
        **world.devices,
        **world.resources,
    }
    return find(things, given, "user, device or resource", _SEARCH)


def arrived(world: World) -> dict[str, Ticket]:
    return {id_: ticket for id_, ticket in world.tickets.items() if ticket.arrives <= world.clock}


def ticket_in(world: World, given: str) -> Ticket:
    return find(arrived(world), given, "ticket", "list_tickets shows the queue.")


def open_ticket(world: World, given: str) -> Ticket:
    ticket = ticket_in(world, given)
    if ticket.ending:
        raise Refusal("ticket_closed", f"{ticket.id} is already {ticket.ending}.")
    return ticket
