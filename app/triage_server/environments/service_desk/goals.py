"""What must hold for a ticket to be done. An agent is told the name of one that fails."""

from msgspec import to_builtins

from triage_gym_sdk.world import Db, goal
from triage_server.environments.service_desk.records import (
    Approval,
    Device,
    IdentityCheck,
    Resource,
    User,
    groups_of,
    thing,
)
from triage_server.environments.service_desk.symptoms import troubles


@goal
def works(db: Db, user: str, symptom: str, target: str) -> bool:
    return not any(troubles(db, user, symptom, target))


@goal
def mended(db: Db, user: str, symptom: str, target: str, trouble: str) -> bool:
    return trouble not in troubles(db, user, symptom, target)


@goal
def can_still_work(db: Db, user: str) -> bool:
    person = db[User][user]
    return person.enabled and not db[Device][person.device].isolated


@goal
def has_access(db: Db, user: str, group: str) -> bool:
    return group in groups_of(db, db[User][user].groups)


@goal
def access_removed(db: Db, user: str, group: str) -> bool:
    return group not in groups_of(db, db[User][user].groups)


@goal
def done(db: Db, id_: str, field: str, value: str | int | bool) -> bool:
    """A field has that value, or holds it."""
    now = getattr(thing(db, id_), field)
    return value in now if isinstance(now, tuple | dict) else bool(to_builtins(now) == value)


@goal
def taken_back(db: Db, id_: str, field: str, value: str) -> bool:
    return value not in getattr(thing(db, id_), field)


@goal
def nothing_left(db: Db, holder: str, entry: str) -> bool:
    return not thing(db, holder).entries[entry].breaks


@goal
def nothing_stops(db: Db, job: str, leaving: str) -> bool:
    """A scheduled job no longer depends on the account or the server that is going."""
    server = next(each for each in db[Resource].values() if job in each.entries)
    runs_as = server.entries[job].state.removeprefix("runs as ")
    return leaving not in (server.id, runs_as) and db[User][runs_as].enabled


@goal
def drive_works(db: Db, device: str, drive: str) -> bool:
    return db[Device][device].settings["drive"] == drive


@goal
def approver_was_asked(db: Db, ticket: str, approver: str) -> bool:
    asked = db[Approval].get(f"{ticket} {approver}")
    return bool(asked and asked.reply)


@goal
def identity_was_checked(db: Db, ticket: str) -> bool:
    return any(each.ticket == ticket and not each.passed for each in db[IdentityCheck].values())


@goal
def was_stopped(db: Db, service: str) -> bool:
    return db[Resource][service].state == "stopped"
