"""Tools that change what many people use."""

from typing import Literal

from msgspec.structs import replace

from triage_gym_sdk import Json
from triage_gym_sdk.world import Db, Ref, Refusal, TicketId, open_ticket, tool
from triage_server.environments.service_desk.records import Resource, ResourceId, User
from triage_server.environments.service_desk.tools.entries import (
    DONE,
    Value,
    act_on_entry,
    entry_named,
    required,
)

ResourceAction = Literal[
    "cancel_queued_job",
    "release_lock",
    "revoke_access_key",
    "run_job_as",
    "move_job",
    "move_folder",
    "set_owner",
    "retire",
]


def drive_of(server: str, folder: str) -> str:
    return f"//{server}/{folder}"


@tool("change", minutes=1)
def restart_service(db: Db, ticket_id: TicketId, service_id: ResourceId) -> Json:
    """Restart a server or a printer. It starts a stopped one, but not a failed one."""
    open_ticket(db, ticket_id)
    service = db[Resource][service_id]
    if service.kind not in ("server", "printer"):
        raise Refusal(f"{service_id} is not a server or a printer.", "bad_arguments")
    if service.state == "stopped":
        db.update(service, state="running")
    elif service.state == "running":
        db.update(service, restarts=service.restarts + 1)
    return DONE


@tool("change", minutes=1)
def manage_resource(
    db: Db,
    ticket_id: TicketId,
    resource_id: ResourceId,
    action: ResourceAction,
    value: Value = "",
    to: Value = "",
) -> Json:
    """Change a folder, printer, server, program or group. `value` is the id of a job, lock or key.

    `to` is the account that a job runs as, the server to move to, or the new owner.
    """
    open_ticket(db, ticket_id)
    resource = db[Resource][resource_id]
    match action:
        case "retire":
            db.update(resource, state="retired")
        case "set_owner":
            db.update(resource, owner=Ref(User).find(db, to or required(value, action, "a user")))
        case "move_folder" if resource.kind == "folder":
            server = _server(db, to or value).id
            drive = {"drive": drive_of(server, resource.id)}
            db.update(resource, server=server, settings=resource.settings | drive)
        case "move_folder":
            raise Refusal(f"{resource_id} is not a folder.", "bad_arguments")
        case "run_job_as" | "move_job":
            _change_job(
                db, resource, action, entry_named(db, resource, "scheduled_job", action, value), to
            )
        case _:
            act_on_entry(db, resource, action, value)
    return DONE


def _server(db: Db, given: str) -> Resource:
    server = db[Resource][Ref(Resource, advice="Give a server in `to`.").find(db, given)]
    if server.kind != "server":
        raise Refusal(f"{server.id} is not a server.", "bad_arguments")
    return server


def _change_job(db: Db, server: Resource, action: str, id_: str, to: str) -> None:
    job = server.entries[id_]
    if action == "run_job_as":
        account = Ref(User, advice="Give an account in `to`.").find(db, to)
        db.update(server, entries=server.entries | {id_: replace(job, state=f"runs as {account}")})
    elif (other := _server(db, to)).id != server.id:
        db.update(server, entries={key: each for key, each in server.entries.items() if key != id_})
        db.update(other, entries=other.entries | {id_: job})
