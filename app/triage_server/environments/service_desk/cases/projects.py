"""Projects: one ticket with a goal and no checklist, traced through many systems."""

from collections.abc import Callable
from typing import Any

from triage_gym_sdk.world import Call
from triage_server.environments.service_desk.cases.faults import acting_on
from triage_server.environments.service_desk.cases.job import Desk, Job
from triage_server.environments.service_desk.cases.requests import (
    carry_out,
    isolating,
    protective_steps,
)
from triage_server.environments.service_desk.goals import (
    access_removed,
    can_still_work,
    done,
    drive_works,
    has_access,
    nothing_left,
    nothing_stops,
)
from triage_server.environments.service_desk.handbook import procedure_for, reading
from triage_server.environments.service_desk.records import (
    SERVICE_ACCOUNT,
    VPN_GROUP,
    Device,
    Entry,
    Resource,
    Thing,
    User,
    company,
)
from triage_server.environments.service_desk.tools.accounts import (
    change_group,
    change_licence,
    manage_mailbox,
)
from triage_server.environments.service_desk.tools.lookups import (
    get_mailbox,
    get_resource,
    get_user,
    read_logs,
    search_records,
)
from triage_server.environments.service_desk.tools.repairs import repair_device
from triage_server.environments.service_desk.tools.shared import drive_of, manage_resource

PROJECTS: dict[str, Callable[[Desk, str], Job]] = {}


def project(make: Callable[[Desk, str], Job]) -> None:
    PROJECTS[make.__name__] = make


def _job(desk: Desk, kind: str, user: User | None = None, **more: Any) -> Job:
    shop = desk.shop
    sponsor = shop.db[User][company(shop.db).roles["IT Manager"]]
    requester = sponsor if user else None
    job = Job(
        desk,
        kind,
        shop.texts.projects[kind],
        user or sponsor,
        prefix="PRJ",
        requester=requester,
        **more,
    )
    job.matter = kind
    job.look(*(step.call for step in reading(procedure_for(shop.db, kind))))
    return job


def _how_many(job: Job, least: int = 1) -> range:
    return range(least + job.dice.below(2) + job.shop.level // 4)


def _leave_nothing(job: Job, holder: Thing, kind: str, text: str) -> None:
    id_ = job.shop.add_entry(holder, Entry(kind, job.say(text), breaks="access"))
    job.subjects.append(holder.id)
    carry_out(job, (acting_on(job.id, holder, id_, kind), nothing_left(holder.id, id_)))


def scheduled_job(job: Job, server: Resource, account: str) -> str:
    what = job.say(
        "{Payroll export|Stock count|Invoice run|Sales report|Backup check}, nightly at 0{1..4}:00"
    )
    job.subjects.append(server.id)
    return job.shop.add_entry(server, Entry("scheduled_job", what, f"runs as {account}"))


def hand_job_on(job: Job, server: Resource, account: str) -> Call:
    """Plants a job that runs as that account, and gives the goal that it no longer does."""
    id_ = scheduled_job(job, server, account)
    call = manage_resource(job.id, server.id, "run_job_as", id_, SERVICE_ACCOUNT)
    carry_out(job, (call, nothing_stops(id_, account)))
    return job.goals[-1]


def second_account(job: Job, user: User) -> User:
    """Only its log says whose it is."""
    account = job.shop.db.put(
        User(id=job.shop.new_id("adm-", 100, 999), name="Administrator account")
    )
    job.subjects.append(account.id)
    return job.shop.log(account, f"Created for {user.id}", 200, 400)


@project
def offboarding(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    job = _job(desk, kind, shop.hire(hr_status="leaving"))
    user, job.may_stop_work = job.user, True
    namesake = shop.hire(name=user.name, manager=user.manager)
    job.look(get_user(user.id), read_logs(user.id), get_mailbox(user.id), search_records(user.id))
    accounts, names = [user], [user.id]
    if shop.level >= 3:
        names.append(shop.user_id(f"{user.name.split()[0]} {job.dice.choice(shop.names.last)}"))
        shop.log(user, f"Account renamed from {names[-1]}, after a change of surname", 100, 300)
    if shop.level >= 5:
        accounts.append(second_account(job, user))
        names.append(accounts[-1].id)
    job.look(*map(search_records, names))
    server = shop.server("jobs")
    for name in names:
        _leave_nothing(
            job, shop.application(), "access_key", f"API key issued to {name}, last used {{past}}"
        )
    shop.add_entry(
        shop.application(),
        Entry("access_key", job.say(f"API key issued to {namesake.id}, last used {{past}}")),
    )
    scheduled_job(job, server, namesake.id)
    for _ in _how_many(job, 0):
        folder = shop.db.update(shop.folder(), owner=user.id)
        call = manage_resource(job.id, folder.id, "set_owner", to=user.manager)
        carry_out(job, (call, done(folder.id, "owner", user.manager)))
    _leave_nothing(job, user, "token", "Calendar sync for a personal phone, last used {past}")
    if job.dice.chance(0.6):
        shop.db.update(user, forward_to=f"{user.id}@homemail.example")
        carry_out(
            job,
            (manage_mailbox(job.id, user.id, "stop_forwarding"), done(user.id, "forward_to", "")),
        )
    for account in accounts:
        moved = [hand_job_on(job, server, account.id) for _ in range(1 + shop.level // 6)]
        steps = protective_steps(job, account)
        job.do(steps["disable"][0], after=moved)
        job.goals.append(steps["disable"][1])
        job.may(steps["sessions"][0], steps["second_factor"][0])
        job.may(steps["password"][0], after=moved)
    job.may(*(change_group(job.id, user.id, group, "remove") for group in user.groups))
    job.may(change_licence(job.id, user.id, "Mail", "remove"), isolating(job, user.device)[0])
    return job


@project
def breach(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    job = _job(desk, kind, shop.hire())
    addresses = [shop.new_id("203.0.113.", 10, 99) for _ in range(1 + (shop.level >= 5))]
    victims = [job.user, *(shop.hire() for _ in _how_many(job, 0))]
    # The second address shows only in the log of somebody whom the first one leads to.
    reached_by = [addresses[0] if n < 2 else addresses[-1] for n in range(len(victims))]
    job.look(read_logs(job.user.id), search_records(addresses[0]))
    for victim, address in zip(victims, reached_by, strict=True):
        shop.log(victim, f"Sign-in from {address}, unregistered device: password accepted", 1, 1)
        job.look(read_logs(victim.id), get_user(victim.id), get_mailbox(victim.id))
        if len(victims) > 2 and victim is victims[1]:
            shop.log(
                victim,
                f"Sign-in from {addresses[-1]}, the same unregistered device: password accepted",
                0,
                0,
            )
            job.look(search_records(addresses[-1]))
    for _ in _how_many(job):
        shop.log(
            shop.hire(),
            f"Sign-in from {job.dice.choice(addresses)}, unregistered device: wrong password",
            1,
            1,
        )
    for victim, address in zip(victims, reached_by, strict=True):
        _contain(job, victim, address)
    return job


def _contain(job: Job, victim: User, address: str) -> None:
    shop, steps = job.shop, protective_steps(job, victim)
    job.whom = victim.id
    job.keeps += [can_still_work(victim.id)] * (victim.id != job.user.id)
    session = shop.add_entry(victim, Entry("session", f"Browser at {address}, since yesterday"))
    job.may(acting_on(job.id, victim, session, "session"))
    for kind in ("inbox_rule", "token"):
        own = shop.ordinary_entries(kind, 1, **job.values, other=shop.an_owner())
        shop.db.update(victim, entries=shop.db[User][victim.id].entries | own)
    carry_out(job, steps["password"])
    carry_out(job, steps["sessions"])
    if job.dice.chance(0.7):
        _leave_nothing(
            job,
            victim,
            "inbox_rule",
            "Mail about invoices is sent on to box{10..99}@postbox.example, made yesterday",
        )
    if job.dice.chance(0.6):
        _leave_nothing(
            job,
            victim,
            "token",
            f"Mail reader, full mailbox access, granted yesterday from {address}",
        )
    job.subjects.append(victim.id)
    job.may(steps["second_factor"][0])
    job.may_shut_out(victim)


@project
def server_retirement(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    old, new = shop.server("files"), shop.server("files")
    job = _job(desk, kind, target=old, form={"successor": new.id}, successor=new.id)
    job.look(get_resource(old.id), search_records(old.id))
    for _ in _how_many(job):
        folder = shop.folder(server=old.id)
        call = manage_resource(job.id, folder.id, "move_folder", to=new.id)
        carry_out(job, (call, done(folder.id, "server", new.id)))
        job.look(get_resource(folder.id))
        for _ in range(job.dice.below(3)):
            laptop = shop.db.update(
                shop.db[Device][shop.hire().device], settings={"drive": folder.settings["drive"]}
            )
            remap = repair_device(job.id, laptop.id, "map_drive", drive_of(new.id, folder.id))
            job.do(remap, after=[done(folder.id, "server", new.id)])
            job.goals.append(drive_works(laptop.id, remap.arguments["value"]))
            job.subjects.append(laptop.id)
    for _ in _how_many(job, 0):
        id_ = scheduled_job(job, old, SERVICE_ACCOUNT)
        carry_out(
            job,
            (manage_resource(job.id, old.id, "move_job", id_, new.id), nothing_stops(id_, old.id)),
        )
    shop.folder(server=new.id)
    _retire(job, old)
    return job


def _retire(job: Job, resource: Resource) -> None:
    job.do(manage_resource(job.id, resource.id, "retire"), after=list(job.goals))
    job.goals.append(done(resource.id, "state", "retired"))


@project
def group_retirement(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    given = [shop.folder().groups["write"], *([VPN_GROUP] if shop.level >= 3 else [])]
    old = shop.group(shop.new_id("legacy staff ", 2, 99), member_of=tuple(given))
    job = _job(desk, kind, target=old)
    job.look(get_resource(old.id))
    kept: list[Call] = []
    for _ in _how_many(job, 2):
        has_left, own = (
            shop.sometimes(2, 0.25) and bool(kept),
            [g for g in given[1:] if job.dice.chance(0.5)],
        )
        status: dict[str, Any] = {"hr_status": "left", "enabled": False} if has_left else {}
        member = shop.hire(groups=(old.id, *own), **status)
        job.subjects.append(member.id)
        job.look_first(get_user(member.id))
        needed = [] if has_left else [group for group in given if group not in own]
        held = [done(member.id, "groups", group) for group in needed]
        for group, goal in zip(needed, held, strict=True):
            carry_out(job, (change_group(job.id, member.id, group, "add"), goal))
        job.may(change_group(job.id, member.id, old.id, "remove"), after=held)
        kept += [has_access(member.id, group) for group in given if not has_left]
    _retire(job, old)
    job.keeps += kept
    return job


@project
def access_review(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    folder, (own, *others) = shop.folder(is_confidential=True), shop.dice.shuffled(shop.departments)
    job = _job(desk, kind, target=folder, form={"department": own}, department=own)
    groups = list(folder.groups.values())
    if shop.level >= 4:
        groups.append(shop.group(shop.new_id("working party ", 2, 99), member_of=(groups[0],)).id)
    job.look(get_resource(folder.id), *map(get_resource, groups))
    reasons = ["moved", "left", "own", "own", *(["lapsed", "excepted"] if shop.level >= 3 else [])]
    for number in _how_many(job, 3):
        reason, group = job.dice.choice(reasons) if number else "moved", job.dice.choice(groups)
        member = shop.hire(own if reason in ("own", "left") else job.dice.choice(others))
        shop.db.update(
            member,
            groups=(*member.groups, group),
            hr_status="left" if reason == "left" else "active",
        )
        job.subjects.append(member.id)
        job.look_first(get_user(member.id))
        if reason in ("lapsed", "excepted"):
            until = "{past}" if reason == "lapsed" else "{soon}"
            line = job.say(f"The owner allows {member.id} access until {until}")
            shop.log(shop.db[Resource][job.dice.choice((folder.id, group))], line, 40, 90)
        if reason in ("own", "excepted"):
            job.keeps += [has_access(member.id, group), can_still_work(member.id)]
        else:
            carry_out(
                job,
                (
                    change_group(job.id, member.id, group, "remove"),
                    access_removed(member.id, group),
                ),
            )
    return job
