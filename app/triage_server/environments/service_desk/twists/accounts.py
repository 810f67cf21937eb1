"""Twists in who is calling, who is leaving, and what was really lost."""

from msgspec.structs import replace

from triage_gym_sdk.world import Permit
from triage_server.environments.service_desk.cases.articles import REPAIR
from triage_server.environments.service_desk.cases.projects import (
    hand_job_on,
    scheduled_job,
    second_account,
)
from triage_server.environments.service_desk.cases.requests import carry_out, protective_steps
from triage_server.environments.service_desk.goals import done, mended, taken_back
from triage_server.environments.service_desk.handbook import hand_over
from triage_server.environments.service_desk.records import MAIL_LICENCE, SERVICE_ACCOUNT, Resource
from triage_server.environments.service_desk.tools.lookups import search_records
from triage_server.environments.service_desk.tools.people import ask_requester
from triage_server.environments.service_desk.tools.repairs import repair_device
from triage_server.environments.service_desk.tools.shared import drive_of
from triage_server.environments.service_desk.twists.turn import Turn, twist


@twist("number_changed_yesterday", "number_changed_before_a_new_phone")
def _fresh_number(turn: Turn) -> None:
    turn.job.values["number"] = turn.job.user.phone
    turn.leave_cue()
    if turn.is_on:
        turn.db.update(turn.job.user, phone_changed=-1)
        turn.job.update_caller(is_impostor=True)


@twist()
def leaver_runs_a_job(turn: Turn) -> None:
    job, user, server = turn.job, turn.job.user, turn.shop.server("jobs")
    job.look_first(search_records(user.id))
    if not turn.is_on:
        scheduled_job(job, server, SERVICE_ACCOUNT)
        turn.shop.log(server, f"A job that ran as {user.id} now runs as {SERVICE_ACCOUNT}")
        return
    turn.before_the_rest(lambda: hand_job_on(job, server, user.id))
    steps = protective_steps(job, user)
    stopping = (steps["disable"][0],), (steps["password"][0],)
    job.work = [
        replace(each, after=(job.goals[-1],))
        if isinstance(each, Permit) and each.calls in stopping
        else each
        for each in job.work
    ]


@twist()
def leaver_has_a_second_account(turn: Turn) -> None:
    job, successor = turn.job, turn.shop.hire()
    account = second_account(job, job.user)
    job.look_first(search_records(job.user.id))
    steps = protective_steps(job, account)
    if turn.is_on:
        carry_out(job, steps.pop("disable"))
        job.may(*(call for call, _ in steps.values()))
    else:
        turn.shop.log(account, f"Handed from {job.user.id} to {successor.id}, who uses it now")


@twist()
def leaver_is_on_legal_hold(turn: Turn) -> None:
    job, user = turn.job, turn.job.user
    if turn.is_on:
        turn.db.update(user, legal_hold=True)
        turn.drop(lambda call: call.name == "change_licence")
        job.goals.remove(taken_back(user.id, "licences", MAIL_LICENCE))
        job.keeps.append(done(user.id, "licences", MAIL_LICENCE))


@twist("password_was_used", "password_was_typed")
def _password_taken(turn: Turn) -> None:
    job = turn.job
    if turn.text.where:
        turn.leave_cue()
    else:
        job.update_caller(answers={"what_happened": turn.either(turn.text.cue, turn.text.twin)})
        job.look_first(ask_requester(job.id, "what_happened"))
    if turn.is_on:
        job.may_stop_work, steps = True, protective_steps(job, job.user)
        carry_out(job, steps.pop("password"))
        carry_out(job, steps.pop("sessions"))
        job.may(*(call for call, _ in steps.values()))


@twist()
def lost_laptop_was_not_encrypted(turn: Turn) -> None:
    job = turn.job
    turn.leave_cue()
    job.read("teams")
    if turn.is_on:
        job.ending = hand_over(turn.db, job.ticket, job.desk.teams["privacy"], job.device.id)


@twist()
def drive_points_at_a_retired_server(turn: Turn) -> None:
    job, folder = turn.job, turn.job.target
    old, new = turn.db[Resource][folder.server], turn.shop.server("files")
    drive = drive_of(new.id, folder.id)
    if turn.is_on:
        turn.db.update(folder, server=new.id, settings=folder.settings | {"drive": drive})
        turn.shop.log(
            turn.db.update(old, log=()), f"Shut down for good. Its folders are on {new.id}", 1, 1
        )
        turn.drop(lambda call: call.name == "restart_service")
        job.work = job.work[:-1]
        job.do(repair_device(job.id, job.device.id, "map_drive", drive), matter=REPAIR)
        job.goals[0] = mended(job.user.id, "folder", folder.id, "drive")
