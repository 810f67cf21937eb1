"""The families of twist that twists.toml describes in full."""

from triage_server.environments.service_desk.cases.articles import DISRUPTIVE, REPAIR
from triage_server.environments.service_desk.cases.faults import acting_on, holder_of, place_of
from triage_server.environments.service_desk.cases.incidents import look_at
from triage_server.environments.service_desk.events import RELAPSE_MINUTES, fault_returns
from triage_server.environments.service_desk.goals import nothing_left
from triage_server.environments.service_desk.handbook import hand_over, procedure_for, rejection
from triage_server.environments.service_desk.records import Entry, Relapse, Reply
from triage_server.environments.service_desk.tools.accounts import manage_account
from triage_server.environments.service_desk.twists.turn import Turn


def done_on_purpose(turn: Turn) -> None:
    """What looks like the fault is a team's doing, and must stay."""
    job = turn.job
    team = job.values["team"] = turn.shop.one_team_of(turn.text.teams)
    turn.leave_cue()
    job.read("care")
    if not turn.is_on:
        return
    fault = turn.shop.texts.faults[turn.text.base]
    if fault.entry:
        holder = holder_of(job, fault.entry)
        turn.db.update(holder, deliberate=(f"entries/{job.values['entry']}",))
    job.call_off(hand_over(turn.db, job.ticket, team, *job.subjects, job.values.get("group", "")))
    if turn.text.teams[0] == "Security":
        job.allow(manage_account(job.id, job.user.id, "revoke_sessions"))


def ruled_out(turn: Turn) -> None:
    """Something on record says that the request must not be done today."""
    job = turn.job
    turn.leave_cue()
    guide = job.read("care")
    if turn.is_on:
        job.call_off(rejection(job.ticket, guide, procedure_for(turn.db, job.matter).id))


def comes_back(turn: Turn) -> None:
    """The repair works, and something else undoes it later."""
    job, text, fault = turn.job, turn.text, turn.shop.texts.faults[turn.text.base]
    root, said = holder_of(job, text.root), turn.either(text.root_text, text.root_twin)
    id_ = turn.shop.add_entry(root, Entry(text.root, said, breaks="relapse" * turn.is_on))
    job.values["root"] = said.partition(",")[0]
    turn.leave_cue()
    job.look_first(look_at(job, place_of(text.root)))
    if not turn.is_on:
        return
    hit = holder_of(job, fault.entry) if fault.entry else job.device if fault.setting else job.user
    turn.db.put(
        Relapse(
            id=id_,
            root=root.id,
            thing=hit.id,
            locks=not (fault.entry or fault.setting),
            settings={k: v for k, v in hit.settings.items() if k == fault.setting},
            entries={k: v for k, v in hit.entries.items() if k == job.values.get("entry")},
        )
    )
    turn.db.set_off(job.ticket.arrives + RELAPSE_MINUTES, fault_returns(id_))
    ways = [acting_on(job.id, root, id_, text.root)]
    ways += [manage_account(job.id, root.id, "revoke_sessions")] * (text.root == "session")
    matter = DISRUPTIVE if text.root == "process" else REPAIR
    turn.before_the_rest(lambda: job.do(*ways, matter=matter))
    job.goals.append(nothing_left(root.id, id_))


def not_quite_a_yes(turn: Turn) -> None:
    answer(turn, is_yes=not turn.is_on)


def answer(turn: Turn, is_yes: bool) -> None:
    job = turn.job
    approver = job.asked("approval")[0].arguments["approver"]
    said = turn.either(turn.text.cue, turn.text.twin)
    job.update_caller(replies={approver: Reply(is_yes, said)})
