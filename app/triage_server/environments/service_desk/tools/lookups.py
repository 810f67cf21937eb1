"""Tools that show the company's records. They show evidence, and never a verdict."""

from hashlib import blake2b
from typing import Annotated

from msgspec import Meta

from triage_gym_sdk import Json
from triage_gym_sdk.world import Db, Refusal, TicketId, tool
from triage_server.environments.service_desk.laptops import ENTRY_KINDS, SETTINGS, Section
from triage_server.environments.service_desk.records import (
    Caller,
    Device,
    DeviceId,
    Resource,
    ResourceId,
    Thing,
    ThingId,
    User,
    UserId,
    company,
    entries_of,
    settings_of,
    thing,
)
from triage_server.environments.service_desk.symptoms import ERRORS, is_offline, troubles

Query = Annotated[str, Meta(max_length=200)]
_MOST_FOUND = 25


def mentions(text: str, query: str) -> bool:
    folded = text.casefold()
    return all(word in folded for word in query.casefold().split())


def first_of(found: list[Json] | list[str], name: str) -> Json:
    more = {"more": "Narrow the query to see the rest."} if len(found) > _MOST_FOUND else {}
    return {name: found[:_MOST_FOUND]} | more


def _given(**fields: object) -> Json:
    return {name: value for name, value in fields.items() if value not in (None, "", (), [], {})}


def _line(id_: str, text: str, state: str) -> str:
    return f"{id_}: {text}" + (f" [{state}]" if state else "")


def _lists(db: Db, holder: Thing, place: str) -> Json:
    lists: Json = {}
    for id_, entry in sorted(entries_of(db, holder).items()):
        if ENTRY_KINDS[entry.kind].place == place:
            lists.setdefault(entry.kind, []).append(_line(id_, entry.text, entry.state))
    return lists


@tool("test", minutes=1)
def reproduce_problem(db: Db, ticket_id: TicketId) -> Json:
    """Try what the ticket's person is trying, or has asked to be able to do."""
    caller = db[Caller][ticket_id]
    if not caller.symptom:
        raise Refusal(f"{ticket_id} is about nothing that can be tried.")
    found = next(troubles(db, caller.subject, caller.symptom, caller.target), None)
    device = db[User][caller.subject].device
    if found is None:
        return {"device": device, "outcome": "It works."}
    # The code changes with the first cause, and means nothing at another company.
    code = blake2b(f"{caller.salt} {found}".encode(), digest_size=4).hexdigest()
    return {"device": device, "outcome": f"{ERRORS[caller.symptom]} Error 0x{code}"}


@tool()
def search_directory(db: Db, query: Query) -> Json:
    """Find people by name, title or department, and folders, groups and programs by name."""
    people = [
        {"id": u.id, "name": u.name, "title": u.title, "department": u.department, "site": u.site}
        for u in db[User].values()
    ]
    shared = [{"id": r.id, "name": r.name, "kind": r.kind} for r in db[Resource].values()]
    found = [each for each in (*people, *shared) if mentions(" ".join(each.values()), query)]
    return first_of(sorted(found, key=lambda each: each["id"]), "found")


@tool("diagnostic")
def get_user(db: Db, user_id: UserId) -> Json:
    """A person's record: manager, employment, device, account, groups, licences and sessions."""
    user, day = db[User][user_id], company(db).day
    away = f"away today; delegate {user.delegate}, named until {day(user.delegate_until)}"
    return _given(
        id=user.id,
        name=user.name,
        title=user.title,
        department=user.department,
        site=user.site,
        manager=user.manager,
        phone=user.phone,
        device=user.device,
        employment=user.employment,
        hr_status=user.hr_status,
        legal_hold=user.legal_hold or None,
        presence=away if user.delegate else user.country and f"in {user.country}",
        enabled=user.enabled,
        locked=user.locked,
        account_ends=None if user.ends is None else day(user.ends),
        password_expires=day(user.password_expires),
        company_phone=user.handset,
        second_factor_on=user.second_factor or "to be registered at the next sign-in",
        countries_allowed=["home", *user.countries],
        groups=user.groups,
        licences=user.licences,
    ) | _lists(db, user, "account")


@tool("diagnostic")
def get_device(db: Db, device_id: DeviceId, section: Section) -> Json:
    """One section of a laptop's console. get_resource on its build gives the standard settings."""
    device = db[Device][device_id]
    shown: Json = {"id": device.id, "owner": device.owner, "build": device.build}
    if device.isolated or is_offline(db, device):
        shown["link"] = "isolated" if device.isolated else "not reachable: read out by its owner"
    settings = settings_of(db, device).items()
    shown |= {key: value for key, value in settings if SETTINGS[key].section == section}
    if section == "software":
        shown["versions"] = device.programs
    return shown | _lists(db, device, section)


@tool("diagnostic")
def get_mailbox(db: Db, user_id: UserId) -> Json:
    """A person's mailbox on the server: size, rules, blocked senders, held mail and delegates."""
    user = db[User][user_id]
    return _given(
        id=user.id,
        used_gb=user.mail_used_gb,
        quota_gb=user.mail_quota_gb,
        archive="on" if user.mail_archive else "off",
        messages_allowed_out_per_hour=0 if user.sending_blocked else 500,
        forward_to=user.forward_to,
        delegates=user.mail_delegates,
        blocked_senders=user.blocked_senders,
    ) | _lists(db, user, "mailbox")


@tool("diagnostic")
def get_resource(db: Db, resource_id: ResourceId) -> Json:
    """A folder, shared mailbox, group, printer, program, server or laptop build."""
    it, resources = db[Resource][resource_id], db[Resource].values()
    return (
        _given(
            id=it.id,
            name=it.name,
            kind=it.kind,
            owner=it.owner,
            state=it.state if it.kind in ("server", "printer") or it.state != "running" else None,
            server=it.server,
            current_version=it.version or None,
            groups=it.groups,
            members=sorted(user.id for user in db[User].values() if it.id in user.groups),
            member_groups=[each.id for each in resources if it.id in each.member_of],
            member_of=it.member_of,
            gives_access_to=[each.id for each in resources if it.id in each.groups.values()],
            hosts=[each.id for each in resources if each.server == it.id],
            history=sorted(it.log),
        )
        | it.settings
        | _lists(db, it, "resource")
    )


@tool("diagnostic")
def service_status(db: Db) -> Json:
    """The state of every server and printer."""
    shared = (each for each in db[Resource].values() if each.kind in ("server", "printer"))
    return {"services": {each.id: each.state for each in sorted(shared, key=lambda r: r.id)}}


@tool("diagnostic")
def read_logs(db: Db, source: ThingId) -> Json:
    """The log and history of an account, a device or a resource, by its id."""
    return {"source": source, "entries": sorted(thing(db, source).log)}


@tool("diagnostic")
def list_changes(db: Db, query: Query = "") -> Json:
    """What IT and its automatic jobs changed lately, newest first. Give an id to narrow it."""
    found = [line for line in company(db).changes if mentions(line, query)]
    return first_of(sorted(found, reverse=True), "changes")


@tool("diagnostic")
def search_records(db: Db, query: Annotated[str, Meta(min_length=3, max_length=200)]) -> Json:
    """Find what names an id or address: jobs, keys, sessions, rules, drives, owners and logs."""
    holders: list[Thing] = [*db[User].values(), *db[Device].values(), *db[Resource].values()]
    found = []
    for holder in holders:
        lines = [f"{e.kind} {_line(id_, e.text, e.state)}" for id_, e in holder.entries.items()]
        lines += [f"{key}: {value}" for key, value in holder.settings.items()]
        lines += [f"log: {line}" for line in holder.log]
        if isinstance(holder, Resource):
            lines.append(f"owner: {holder.owner}")
        elif isinstance(holder, User) and holder.forward_to:
            lines.append(f"mail is forwarded to {holder.forward_to}")
        found += [f"{holder.id}, {line}" for line in lines if mentions(line, query)]
    return first_of(sorted(found), "found")
