"""What the changing tools share: acting on one line of a list."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_gym_sdk.values import quote
from triage_gym_sdk.world import Db, Refusal
from triage_server.environments.service_desk.laptops import ENTRY_KIND_OF, ENTRY_KINDS
from triage_server.environments.service_desk.records import Thing, entries_of

Value = Annotated[str, Meta(max_length=200)]
DONE: Json = {"status": "done"}
"""A change answers alike whether or not it was needed."""


def required(value: str, action: str, what: str) -> str:
    if not value.strip():
        raise Refusal(f"{action} needs `value`: {what}.", "bad_arguments")
    return value.strip()


def entry_named(db: Db, holder: Thing, kind: str, action: str, value: str) -> str:
    what = kind.replace("_", " ")
    given = required(value, action, f"the id of a {what}").partition(":")[0].upper()
    entry = entries_of(db, holder).get(given)
    if entry is None or entry.kind != kind:
        raise Refusal(f"{holder.id} has no {what} with the id {quote(value)}.", "unknown_id")
    return given


def act_on_entry(db: Db, holder: Thing, action: str, value: str) -> Json:
    kind = ENTRY_KIND_OF[action]
    id_, becomes = entry_named(db, holder, kind, action, value), ENTRY_KINDS[kind].becomes
    if (entry := entries_of(db, holder)[id_]).state != becomes:
        db.update(holder, entries=holder.entries | {id_: replace(entry, state=becomes, breaks="")})
    return DONE


def with_member(members: tuple[str, ...], member: str, is_in: bool) -> tuple[str, ...]:
    if is_in:
        return members if member in members else (*members, member)
    return tuple(each for each in members if each != member)
