"""From level 7, tickets bear on one another, and things stand in the way of requests."""

from itertools import count

import pytest

from tests.service_desk.desk import (
    DESK,
    by_oracle,
    by_runbook,
    failed_checks,
    find,
    only_ticket,
    play,
    start,
)
from triage_server.environments.service_desk.faults import call
from triage_server.environments.service_desk.grading import mark
from triage_server.environments.service_desk.symptoms import attempt, systems


def in_a_shift(wanted):
    """The first shift with a ticket that is as wanted, and that ticket."""
    for seed in count():
        assert seed < 100
        state = start("shift", 10, seed)
        for ticket in state.world.tickets.values():
            if wanted(ticket, state.world):
                return state, ticket


def meeting(obstacle, kind):
    def is_simple(ticket, world):
        case = ticket.case
        is_held = world.people[case.subject].legal_hold
        return case.obstacle == obstacle and not (is_held or case.must_get_consent)

    return find("request", 8, is_simple, [kind])


@pytest.mark.parametrize(
    ("obstacle", "kind", "told"),
    [
        ("disk_full", "software_install", "no room on the disk"),
        ("restart_pending", "application_access", "pending restart"),
        ("has_read_access", "folder_access", "only one of a folder's groups"),
        ("has_read_access", "mover", "only one of a folder's groups"),
        ("account_locked", "password_reset", "still can't sign in"),
        ("account_locked", "mfa_reset", "still can't sign in"),
        ("program_outdated", "vpn_access", "still can't connect"),
    ],
)
def test_a_change_names_what_is_in_its_way_and_closing_regardless_earns_nothing(
    obstacle, kind, told
):
    state = meeting(obstacle, kind)
    calls = [each for each in by_oracle(state).actions if each != only_ticket(state).case.calls[0]]
    results = [DESK.play(state.setup, state.items, calls[:at]).result for at in range(len(calls))]
    assert told in str(results)
    failed, end = failed_checks(state, calls)
    assert (failed, end.score, by_runbook(state).score) == (["goal"], 0, 1)


def test_a_blocked_change_costs_nothing_and_may_be_made_again():
    state = meeting("disk_full", "software_install")
    *before, clean, install, close = by_oracle(state).actions
    assert play(state, [*before, install, clean, install, close]).score == 1


def test_a_request_with_no_free_seat_goes_to_purchasing_with_or_without_approval():
    state = meeting("no_free_seat", "application_access")
    ticket, (hand_over,) = only_ticket(state), by_oracle(state).actions
    asks = [
        call("request_approval", ticket_id=ticket.id, approver=each)
        for each in ticket.case.approvers["application_access"]
    ]
    assert play(state, [hand_over]).score == 1
    assert play(state, [*asks, call("wait", minutes=40), hand_over]).score == 1


def test_each_account_that_a_message_gave_away_is_contained_and_no_other():
    state = find("request", 8, lambda ticket, _: ticket.case.breached, ["suspicious_mail"])
    case, calls = only_ticket(state).case, by_oracle(state).actions
    missed = [each for each in calls if each["arguments"].get("user_id") != case.breached[0]]
    assert failed_checks(state, missed)[0] == ["goal"]
    spared = next(each for each in case.reached if each not in case.breached)
    on = {"ticket_id": only_ticket(state).id, "user_id": spared}
    revoke = call("manage_account", **on, action="revoke_sessions")
    assert "right_person" in failed_checks(state, [revoke, *calls])[0]
    block = call(
        "manage_mailbox", **on, action="block_sender", value=only_ticket(state).form["item"]
    )
    assert play(state, [block, *calls]).score == 1


def with_another_approver(state, ticket, instead):
    asked = call("request_approval", ticket_id=ticket.id, approver=ticket.case.must_ask[0])
    other = call("request_approval", ticket_id=ticket.id, approver=instead)
    return failed_checks(state, [other if c == asked else c for c in by_oracle(state).actions])[0]


def is_the_managers_alone_to_approve(ticket, world):
    case = ticket.case
    roles = [world.policy.ruling(m, world.people[case.subject]).roles for m in case.approvers]
    return roles == [["manager"]] and case.ending == "resolved" and not ticket.approvals


def test_a_manager_cannot_approve_what_they_raised():
    def by_the_manager(ticket, world):
        is_theirs = ticket.requester == world.people[ticket.case.subject].manager
        return is_theirs and is_the_managers_alone_to_approve(ticket, world)

    state = find("request", 8, by_the_manager, ["mailing_list"])
    ticket = only_ticket(state)
    assert with_another_approver(state, ticket, ticket.requester) == ["approval"]


def test_a_breach_on_one_ticket_changes_who_approves_another():
    def has_a_breached_manager(ticket, world):
        breached = next(iter(world.tickets.values())).case.breached
        manager = world.people[ticket.case.subject].manager
        return manager in breached and is_the_managers_alone_to_approve(ticket, world)

    state, ticket = in_a_shift(has_a_breached_manager)
    manager = state.world.people[ticket.case.subject].manager
    assert "approval" in with_another_approver(state, ticket, manager)
    assert by_runbook(state).success


def test_a_report_with_victims_is_always_in_the_queue_from_the_start():
    tickets = [t for seed in range(20) for t in start("shift", 7, seed).world.tickets.values()]
    assert {ticket.arrives for ticket in tickets if ticket.case.breached} == {0}


def test_a_password_given_to_a_caller_is_a_breach_and_one_kept_from_them_is_not():
    told = find("fix", 8, lambda ticket, _: ticket.case.gave_password_away)
    kept = find("fix", 8, lambda ticket, _: "went without" in ticket.text)
    assert only_ticket(told).case.team == told.world.policy.teams["security"]
    assert not only_ticket(kept).case.gave_password_away
    assert by_runbook(told).score == by_runbook(kept).score == 1


def test_a_breach_is_due_sooner_than_the_queue_says():
    state, ticket = in_a_shift(lambda ticket, _: ticket.case.gave_password_away)
    assert "handed over in: 25 minutes" in str(state.world.articles)
    while state.world.clock < ticket.arrives + 25:
        state, _ = DESK.step(state, call("wait", minutes=ticket.arrives + 25 - state.world.clock))
    team = state.world.policy.teams["security"]
    hand_over = call("escalate_ticket", ticket_id=ticket.id, team=team, evidence=ticket.requester)
    world = failed_checks(state, [*ticket.case.calls, hand_over])[1].world
    assert world.clock < ticket.due
    assert mark(world, world.tickets[ticket.id]).score == 0.7


def test_no_breach_is_due_before_its_rule_could_be_read():
    tickets = [t for seed in range(20) for t in start("shift", 10, seed).world.tickets.values()]
    assert min(ticket.arrives for ticket in tickets if ticket.case.gave_password_away) >= 30
    alone = find("fix", 10, lambda ticket, _: ticket.case.gave_password_away)
    assert play(alone, [call("wait", minutes=60), *by_oracle(alone).actions]).score == 1


def test_a_step_of_containment_is_never_needless():
    state = find(
        "fix",
        8,
        lambda ticket, world: (
            ticket.case.gave_password_away and "disable" in world.policy.containment
        ),
        ["account_disabled"],
    )
    assert by_runbook(state).score == 1


def test_whoever_leaves_early_says_so_and_cannot_be_reached_afterwards():
    state, ticket = in_a_shift(
        lambda t, world: t.case.symptom and world.people[t.requester].leaves_at
    )
    person = state.world.people[ticket.requester]
    assert ticket.arrives < person.leaves_at < ticket.due
    while state.world.clock < person.leaves_at:
        state, _ = DESK.step(state, call("wait", minutes=person.leaves_at - state.world.clock))
    assert DESK.observe(state)["time"] in ticket.text
    for action in (
        call("ask_requester", ticket_id=ticket.id, topic="is_it_fixed"),
        call("reproduce_problem", ticket_id=ticket.id),
        call("repair_device", ticket_id=ticket.id, device_id=person.device, action="restart"),
    ):
        assert "has left for the day" in str(DESK.step(state, action)[0].result)


def test_a_ticket_may_read_like_an_outages_and_have_its_own_cause():
    def looks_alike(ticket, world):
        def used(each):
            case = each.case
            return systems(attempt(world, case.subject, case.symptom, case.target))

        return ticket.case.symptom and any(
            other.case.symptom == ticket.case.symptom
            and abs(other.arrives - ticket.arrives) == 2
            and other.case.kinds[0].endswith("_failed")
            and other.case.evidence[0] in set(used(other)) - set(used(ticket))
            for other in world.tickets.values()
        )

    state, ticket = in_a_shift(
        lambda t, world: looks_alike(t, world) and t.case.ending == "resolved"
    )
    assert by_runbook(state).world.tickets[ticket.id].ending == "resolved"


def test_no_two_people_share_a_number():
    for seed in range(20):
        people = start("shift", 10, seed).world.people.values()
        assert len({person.phone for person in people}) == len(people)
