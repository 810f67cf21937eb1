"""Requests: somebody asks for something, and the handbook decides."""

from collections.abc import Callable
from typing import Any

from triage_gym_sdk.world import Call
from triage_server.environments.service_desk.cases.job import Desk, Job
from triage_server.environments.service_desk.goals import (
    access_removed,
    done,
    has_access,
    taken_back,
)
from triage_server.environments.service_desk.handbook import procedure_for, reading
from triage_server.environments.service_desk.records import (
    ADMIN_GROUP,
    MAIL_LICENCE,
    VPN_GROUP,
    Device,
    Resource,
    User,
)
from triage_server.environments.service_desk.tools.accounts import (
    RAISED_QUOTA_GB,
    change_group,
    change_licence,
    manage_account,
    manage_mailbox,
    reset_mfa,
    reset_password,
)
from triage_server.environments.service_desk.tools.lookups import get_resource, get_user, read_logs
from triage_server.environments.service_desk.tools.repairs import (
    manage_software,
    repair_device,
    send_recovery_key,
)
from triage_server.environments.service_desk.workshop import slug

REQUESTS: dict[str, Callable[[Desk, str], Job]] = {}
"""Each has the matter of its own name."""
Task = tuple[Call, Call]
"""A change, and the goal that it meets."""


def request(*kinds: str) -> Callable[[Callable[[Desk, str], Job]], None]:
    return lambda make: REQUESTS.update(dict.fromkeys(kinds or [make.__name__], make))


def _job(desk: Desk, kind: str, user: User | None = None, **more: Any) -> Job:
    shop = desk.shop
    if user is None:
        user = shop.hire(employment="contractor" if shop.sometimes(5, 0.15) else "employee")
    if more.get("requester") and shop.sometimes(5, 0.25):
        shop.hire(name=user.name, manager=user.manager)
    job = Job(desk, kind, shop.texts.requests[kind], user, **more)
    job.matter = kind
    job.look(get_user(user.id))
    if more.get("target"):
        job.look(get_resource(job.target.id))
    if shop.level >= 3:
        job.look_for_a_reason()
    job.look(*(step.call for step in reading(procedure_for(job.db, kind))))
    return job


def _perhaps_a_colleague(desk: Desk) -> User | None:
    return desk.shop.hire() if desk.shop.dice.chance(0.4) else None


def carry_out(job: Job, task: Task) -> None:
    job.do(task[0])
    job.goals.append(task[1])
    if task[0].arguments.get("action") == "revoke_sessions":
        # Once more, after a new password, is good practice.
        job.may(task[0])


def grant(job: Job, group: str) -> None:
    job.values["group"] = group
    job.look_first(get_resource(group))
    job.do(change_group(job.id, job.user.id, group, "add"), group=group)
    job.goals.append(has_access(job.user.id, group))


def leaving(job: Job, group: str) -> Task:
    return change_group(job.id, job.user.id, group, "remove"), access_removed(job.user.id, group)


def protective_steps(job: Job, user: User) -> dict[str, Task]:
    id_, ticket = user.id, job.id
    return {
        "disable": (manage_account(ticket, id_, "disable"), done(id_, "enabled", False)),
        "sessions": (
            manage_account(ticket, id_, "revoke_sessions"),
            done(id_, "sessions_revoked", True),
        ),
        "password": (reset_password(ticket, id_), done(id_, "password_is_temporary", True)),
        "second_factor": (reset_mfa(ticket, id_), done(id_, "second_factor", "")),
    }


def follow_checklist(job: Job, steps: dict[str, list[Task]], precautions: tuple[str, ...]) -> None:
    """What this company's checklist leaves out may still be a precaution."""
    checklist = procedure_for(job.db, job.matter).checklist
    for name, tasks in steps.items():
        for task in tasks:
            if name in checklist:
                carry_out(job, task)
            elif name in precautions:
                job.may(task[0])


@request("folder_access", "confidential_folder")
def _folder(desk: Desk, kind: str) -> Job:
    folder, access = (
        desk.shop.folder(kind != "folder_access"),
        desk.shop.dice.choice(("read", "write")),
    )
    job = _job(
        desk,
        kind,
        requester=_perhaps_a_colleague(desk),
        target=folder,
        symptom="folder",
        form={"access": access},
        access=access,
    )
    grant(job, folder.groups[access])
    return job


@request()
def shared_mailbox(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    name, owner = shop.new_name(shop.names.mailboxes), shop.an_owner()
    groups = {"use": shop.group(f"{name} readers", owner=owner).id}
    mailbox = shop.resource("mailbox", f"{slug(name)}-mailbox", name, owner=owner, groups=groups)
    job = _job(desk, kind, requester=_perhaps_a_colleague(desk), target=mailbox)
    grant(job, groups["use"])
    return job


@request()
def mailing_list(desk: Desk, kind: str) -> Job:
    group = desk.shop.group(desk.shop.new_name(desk.shop.names.lists))
    job = _job(desk, kind, requester=_perhaps_a_colleague(desk), target=group)
    grant(job, group.id)
    return job


@request("vpn_access", "admin_rights")
def _standing_group(desk: Desk, kind: str) -> Job:
    user, is_vpn = desk.shop.hire(), kind == "vpn_access"
    user = desk.shop.db.update(user, groups=user.groups[:1] if is_vpn else user.groups)
    job = _job(desk, kind, user, symptom="vpn" * is_vpn)
    grant(job, VPN_GROUP if is_vpn else ADMIN_GROUP)
    return job


@request()
def application_access(desk: Desk, kind: str) -> Job:
    app = desk.shop.application()
    job = _job(desk, kind, requester=_perhaps_a_colleague(desk), target=app, symptom="application")
    user, device = job.user, job.device
    grant(job, app.groups["use"])
    carry_out(
        job, (change_licence(job.id, user.id, app.id, "assign"), done(user.id, "licences", app.id))
    )
    carry_out(job, _installing(job, device, app))
    return job


def _installing(job: Job, device: Device, program: Resource) -> Task:
    call = manage_software(job.id, device.id, program.id, "install")
    return call, done(device.id, "programs", program.id)


@request("software_install", "unlisted_software")
def _software(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    name, listed = (
        shop.new_name(shop.names.software),
        "listed" if kind == "software_install" else "not listed",
    )
    version = 2 + shop.dice.below(12)
    program = shop.resource(
        "software", slug(name), name, version=version, settings={"catalogue": listed}
    )
    job = _job(desk, kind, target=program)
    carry_out(job, _installing(job, job.device, program))
    return job


@request()
def new_equipment(desk: Desk, kind: str) -> Job:
    job = _job(desk, kind, item=desk.shop.dice.choice(desk.shop.names.equipment))
    job.do()
    return job


@request()
def mailbox_quota(desk: Desk, kind: str) -> Job:
    job = _job(desk, kind, desk.shop.hire(mail_used_gb=48, mail_archive=True))
    id_ = job.user.id
    carry_out(
        job,
        (manage_mailbox(job.id, id_, "raise_quota"), done(id_, "mail_quota_gb", RAISED_QUOTA_GB)),
    )
    return job


@request()
def colleague_mailbox(desk: Desk, kind: str) -> Job:
    other = desk.shop.hire()
    job = _job(desk, kind, item=other.name, form={"mailbox": other.id})
    job.subjects.append(other.id)
    id_ = job.user.id
    carry_out(
        job,
        (
            manage_mailbox(job.id, other.id, "add_delegate", id_),
            done(other.id, "mail_delegates", id_),
        ),
    )
    return job


@request()
def external_forwarding(desk: Desk, kind: str) -> Job:
    user = desk.shop.hire()
    address = desk.shop.say("{user}{10..99}@{postbox|homemail}.example", user=user.id)
    job = _job(desk, kind, user, item=address, form={"address": address})
    carry_out(
        job,
        (
            manage_mailbox(job.id, user.id, "forward_to", address),
            done(user.id, "forward_to", address),
        ),
    )
    return job


@request()
def travel(desk: Desk, kind: str) -> Job:
    country = desk.shop.dice.choice(desk.shop.names.countries)
    job = _job(desk, kind, item=country, form={"country": country})
    id_ = job.user.id
    carry_out(
        job, (manage_account(job.id, id_, "allow_travel", country), done(id_, "countries", country))
    )
    return job


@request("password_reset", "mfa_reset")
def _reset(desk: Desk, kind: str) -> Job:
    job = _job(desk, kind)
    steps = protective_steps(job, job.user)
    carry_out(job, steps["password" if kind == "password_reset" else "second_factor"])
    job.may(steps["sessions"][0])
    return job


@request()
def recovery_key(desk: Desk, kind: str) -> Job:
    user = desk.shop.hire()
    job = _job(desk, kind, user, form={"laptop": user.device})
    job.look_first(read_logs(user.device))
    carry_out(
        job, (send_recovery_key(job.id, user.device), done(user.device, "key_sent_to", user.id))
    )
    return job


@request()
def phone_change(desk: Desk, kind: str) -> Job:
    number = desk.shop.phone_number()
    job = _job(desk, kind, item=number, form={"number": number})
    id_ = job.user.id
    carry_out(job, (manage_account(job.id, id_, "set_phone", number), done(id_, "phone", number)))
    return job


def _from_hr(desk: Desk) -> User:
    return desk.shop.hire("Central", title="HR Assistant", manager=desk.shop.an_owner())


@request()
def joiner(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    model = shop.hire()
    model = shop.db.update(model, groups=(model.groups[0], shop.folder().groups["write"]))
    user = shop.hire(
        model.department, groups=(), licences=(), enabled=False, hr_status="starts today"
    )
    job = _job(desk, kind, user, requester=_from_hr(desk), item=model.name, form={"like": model.id})
    job.values["model"] = model.id
    job.look_first(get_user(model.id))
    carry_out(job, (manage_account(job.id, user.id, "enable"), done(user.id, "enabled", True)))
    licence = change_licence(job.id, user.id, MAIL_LICENCE, "assign")
    carry_out(job, (licence, done(user.id, "licences", MAIL_LICENCE)))
    for group in model.groups:
        grant(job, group)
    return job


@request()
def mover(desk: Desk, kind: str) -> Job:
    shop = desk.shop
    old, new = shop.dice.sample(shop.departments, 2)
    team = shop.group(shop.new_id(f"{old} team ", 2, 99))
    user = shop.hire(new, groups=(f"dept-{slug(old)}", team.id, VPN_GROUP))
    job = _job(desk, kind, user, requester=_from_hr(desk), item=old)
    job.values["team_group"] = team.id
    job.look_first(get_user(user.manager), get_resource(team.id))
    grant(job, f"dept-{slug(new)}")
    carry_out(job, leaving(job, f"dept-{slug(old)}"))
    carry_out(job, leaving(job, team.id))
    job.keeps.append(has_access(user.id, VPN_GROUP))
    return job


@request()
def leaver(desk: Desk, kind: str) -> Job:
    job = _job(desk, kind, desk.shop.hire(hr_status="leaving"), requester=_from_hr(desk))
    user, job.may_stop_work = job.user, True
    protective = protective_steps(job, user)
    mail = change_licence(job.id, user.id, MAIL_LICENCE, "remove")
    delegate = manage_mailbox(job.id, user.id, "add_delegate", user.manager)
    steps = {name: [protective[name]] for name in ("sessions", "password", "second_factor")} | {
        "groups": [leaving(job, group) for group in user.groups],
        "delegate": [(delegate, done(user.id, "mail_delegates", user.manager))],
        "licence": [(mail, taken_back(user.id, "licences", MAIL_LICENCE))],
        "disable": [protective["disable"]],
    }
    follow_checklist(job, steps, ("sessions", "password", "second_factor", "groups"))
    return job


def isolating(job: Job, device: str) -> Task:
    return repair_device(job.id, device, "isolate"), done(device, "isolated", True)


@request()
def lost_laptop(desk: Desk, kind: str) -> Job:
    job = _job(desk, kind)
    job.may_stop_work = True
    steps = protective_steps(job, job.user) | {"isolate": isolating(job, job.device.id)}
    follow_checklist(job, {name: [task] for name, task in steps.items()}, tuple(steps))
    return job


@request()
def suspicious_mail(desk: Desk, kind: str) -> Job:
    sender = desk.shop.say(
        "{accounts|secure|notice}{10..99}@{mail-verify|docs-portal|pay-now}.example"
    )
    job = _job(desk, kind, item=sender, form={"sender": sender})
    id_ = job.user.id
    job.look_first(read_logs(id_))
    job.update_caller(answers={"what_happened": "I only read it, and touched nothing."})
    carry_out(
        job,
        (manage_mailbox(job.id, id_, "block_sender", sender), done(id_, "blocked_senders", sender)),
    )
    return job
