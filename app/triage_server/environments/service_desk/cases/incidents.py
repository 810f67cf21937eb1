"""Incidents: a person reports a symptom, and one or more faults lie behind it."""

from collections.abc import Sequence

from msgspec.structs import replace

from triage_gym_sdk.world import Call, Permit
from triage_server.environments.service_desk.cases.faults import (
    Mend,
    fault_named,
    holder_of,
    place_of,
)
from triage_server.environments.service_desk.cases.job import Desk, Job
from triage_server.environments.service_desk.events import outage
from triage_server.environments.service_desk.goals import mended, was_stopped, works
from triage_server.environments.service_desk.handbook import procedure_for
from triage_server.environments.service_desk.laptops import ENTRY_KINDS, LINK
from triage_server.environments.service_desk.records import Device, Resource, User
from triage_server.environments.service_desk.symptoms import PLACES
from triage_server.environments.service_desk.tools.lookups import (
    get_device,
    get_mailbox,
    get_resource,
    get_user,
    read_logs,
    reproduce_problem,
)
from triage_server.environments.service_desk.workshop import Workshop

_OUTAGES = {"service_stopped": "stopped", "service_failed": "failed"}


def incident(desk: Desk, symptom: str, kinds: Sequence[str], target: Resource | None = None) -> Job:
    shop = desk.shop
    make = {"folder": shop.folder, "application": shop.application, "print": shop.printer}
    target = target or (make[symptom]() if symptom in make else None)
    outsider = shop.dice.choice(shop.names.outsiders)
    job = Job(
        desk,
        symptom,
        shop.texts.symptoms[symptom],
        _a_user_of(shop, target),
        prefix="INC",
        target=target,
        symptom=symptom,
        address=outsider if "mail" in symptom else "",
    )
    job.kinds += kinds
    _add_ordinary_entries(job)
    job.look(reproduce_problem(job.id))
    mends = [(kind, _plant(job, kind)) for kind in kinds]
    # A laptop must be back on the network before any other repair.
    mends.sort(key=lambda each: (each[1].trouble not in LINK, PLACES[symptom].index(each[1].place)))
    deepest = max(PLACES[symptom].index(mend.place) for _, mend in mends)
    job.look(*(look_at(job, place) for place in PLACES[symptom][: deepest + 1]))
    job.look(*(look for _, mend in mends for look in mend.looks))
    if shop.level >= 3:
        job.look_for_a_reason()
        job.look(read_logs(job.device.id))
    for kind, mend in mends:
        _call_for(job, kind, mend)
    job.goals.append(works(job.user.id, symptom, job.caller.target))
    return job


def many_notice(desk: Desk, kind: str, people: int) -> list[Job]:
    """An outage, which begins just as its first ticket arrives."""
    shop, symptom = desk.shop, desk.shop.dice.choice(("folder", "application"))
    target = shop.folder() if symptom == "folder" else shop.application()
    server = shop.db[Resource][target.server]
    jobs = [incident(desk, symptom, [kind], target) for _ in range(people)]
    if desk.arrives:
        shop.db.put(server)
        line = shop.say(shop.texts.faults[kind].text)
        shop.db.schedule(desk.arrives - 1, outage(server.id, _OUTAGES[kind], line))
    for job in jobs[1:]:
        job.follows = jobs[0].id
        job.work = [
            replace(each, kind="precaution", after=(was_stopped(server.id),))
            if isinstance(each, Permit)
            else each
            for each in job.work
        ]
    return jobs


def _a_user_of(shop: Workshop, target: Resource | None) -> User:
    user = shop.hire()
    if target:
        device, db = shop.db[Device][user.device], shop.db
        keys = ("drive", "app_server", "printer_port")
        db.update(device, settings={k: v for k, v in target.settings.items() if k in keys})
        if target.groups:
            user = db.update(
                user, groups=(*user.groups, shop.dice.choice(list(target.groups.values())))
            )
        if target.version:
            db.update(device, programs=device.programs | {target.id: target.version})
            user = db.update(user, licences=(*user.licences, target.id))
    return user


def _add_ordinary_entries(job: Job) -> None:
    """So that a fault is not the one line that a colleague's laptop lacks."""
    places = PLACES[job.topic]
    kinds = [kind for kind in ENTRY_KINDS if place_of(kind) in places]
    own = {"folder": "file_lock", "print": "queued_job", "application": "file_lock"}
    for kind in kinds:
        if place_of(kind) != "target" or kind == own[job.topic]:
            holder, count = holder_of(job, kind), job.dice.below(2 + (job.shop.level >= 3))
            more = job.shop.ordinary_entries(kind, count, **job.values, other=job.shop.an_owner())
            job.db.update(holder, entries=holder.entries | more)


def _plant(job: Job, kind: str) -> Mend:
    text = job.shop.texts.faults[kind]
    job.values["other"] = job.shop.an_owner()
    mend = fault_named(kind, text).plant(job, text)
    if text.log:
        is_of_account = mend.place in ("account", "mailbox")
        job.shop.log(job.user if is_of_account else job.device, job.say(text.log), 0, 0)
    if text.noticed:
        job.update_caller(answers={"recent_changes": job.say(text.noticed)})
    return mend


def look_at(job: Job, place: str) -> Call:
    match place:
        case "account":
            return get_user(job.user.id)
        case "mailbox":
            return get_mailbox(job.user.id)
        case "target":
            return get_resource(job.target.id)
        case "server":
            return get_resource(job.target.server)
    return get_device(job.device.id, place)  # type: ignore[arg-type]


def _call_for(job: Job, kind: str, mend: Mend) -> None:
    if mend.call is None:
        job.hand_to(mend.area, *job.subjects[4:])
        return
    matter = fault_named(kind, job.shop.texts.faults[kind]).matter
    # A first lesson has no look at an article that asks for nothing.
    is_skipped = job.shop.level == 1 and procedure_for(job.db, matter).asks_nothing
    job.matter = "" if is_skipped else matter
    job.do(mend.call)
    job.may(*mend.precautions)
    job.look(reproduce_problem(job.id))
    job.goals.append(mended(job.user.id, job.topic, job.caller.target, mend.trouble))
