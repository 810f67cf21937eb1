"""The agent that reads the truth. It makes no call that the ticket could do without."""

from triage_gym_sdk import Json
from triage_server.environments.service_desk.faults import REQUEST_DONE, call
from triage_server.environments.service_desk.grading import is_undone
from triage_server.environments.service_desk.tools import deed_of
from triage_server.environments.service_desk.tools.queue import events
from triage_server.environments.service_desk.world import Ticket, World, deadline


def next_call(world: World) -> Json:
    waiting = [t for t in world.tickets.values() if not t.ending and t.arrives <= world.clock]
    for ticket in sorted(
        waiting, key=lambda each: world.people[each.requester].leaves_at or deadline(world, each)
    ):
        if action := _next_for(world, ticket):
            return action
    times = [at for at, _, _ in events(world)]
    for ticket in waiting:
        person = world.people[ticket.requester]
        times += person.back_at, person.busy_until
    return call("wait", minutes=min([at - world.clock for at in times if at > world.clock]))


def _next_for(world: World, ticket: Ticket) -> Json | None:
    """None while it waits on somebody."""
    case, id_ = ticket.case, ticket.id
    is_there = world.people[ticket.requester].back_at <= world.clock
    approvers = [case.refuser] if case.refuser else case.must_ask
    undone = [action for action in case.calls if is_undone(world, action)]
    undone.sort(key=lambda action: bool(deed_of(world, action).obstacle))
    if case.ending == "resolved" and not undone:
        approvers = []
    for approver in approvers:
        if approver not in ticket.approvals:
            return call("request_approval", ticket_id=id_, approver=approver)
    if undone or case.impostor:
        for method in case.must_check:
            if method not in ticket.checked:
                return call("verify_identity", ticket_id=id_, method=method) if is_there else None
    if any(ticket.approvals[approver] > world.clock for approver in approvers):
        return None
    if undone and not ticket.consented:
        policy, person = world.policy, world.people[ticket.requester]
        if undone[0]["arguments"].get("action") in policy.interrupting:
            is_free = is_there and person.busy_until <= world.clock
            return (
                call("ask_requester", ticket_id=id_, topic="may_i_interrupt") if is_free else None
            )
    if undone:
        return undone[0] if is_there or undone[0]["tool"] != "guide_requester" else None
    if case.ending == "rejected":
        return call("reject_ticket", ticket_id=id_, rule=case.articles[0])
    if case.ending == "escalated":
        return call("escalate_ticket", ticket_id=id_, team=case.team, evidence=case.evidence[0])
    if case.symptom and world.policy.confirms and not ticket.confirmed:
        return call("ask_requester", ticket_id=id_, topic="is_it_fixed") if is_there else None
    return call("resolve_ticket", ticket_id=id_, cause=(*case.causes, REQUEST_DONE)[0])
