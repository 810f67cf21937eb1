"""What happens at the company by the clock."""

from triage_gym_sdk.world import Db, event, time_of
from triage_server.environments.service_desk.records import (
    Approval,
    Caller,
    Relapse,
    Reply,
    Resource,
    User,
    company,
    thing,
)

RELAPSE_MINUTES = 45


@event
def approver_answers(db: Db, ticket_id: str, approver: str) -> None:
    person, phrases = db[User][approver], company(db).phrases
    reply = db[Caller][ticket_id].replies.get(approver, Reply(True, phrases["approved"]))
    if person.delegate:
        reply = Reply(False, "Automatic reply: I am away today, and approve nothing.")
    db.update(db[Approval][f"{ticket_id} {approver}"], reply=reply)
    db.updates.append({"ticket_id": ticket_id, "approver": approver, "answer": reply.text})


@event
def outage(db: Db, server_id: str, state: str, line: str) -> None:
    server = db[Resource][server_id]
    logged = f"{company(db).day(0)} {time_of(db.clock)} {line}"
    db.update(server, state=state, log=(*server.log, logged))


@event
def fault_returns(db: Db, entry: str) -> None:
    relapse = db[Relapse][entry]
    if thing(db, relapse.root).entries[entry].breaks:
        hit = thing(db, relapse.thing)
        db.update(
            hit, settings=hit.settings | relapse.settings, entries=hit.entries | relapse.entries
        )
        if relapse.locks:
            db.update(hit, locked=True)
        db.set_off(RELAPSE_MINUTES, fault_returns(entry))


@event
def group_is_refilled(db: Db, group: str) -> None:
    for user in [user for user in db[User].values() if group in user.groups]:
        db.update(user, groups=tuple(each for each in user.groups if each != group))


@event
def notice_is_posted(db: Db, article_id: str) -> None:
    db.updates.append({"notice": f"The handbook has a new article, {article_id}."})
