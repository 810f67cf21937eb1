"""What each kind of change and ending comes to."""

import pytest

from tests.service_desk.desk import (
    DESK,
    case_of,
    failed,
    game,
    games,
    is_work,
    playing,
    runbook,
    score,
    start,
    steps,
    ticket_of,
)
from triage_gym_sdk import Dice
from triage_gym_sdk.world import Draft, Step, wait
from triage_gym_sdk.world.audit.plays import handing_over
from triage_gym_sdk.world.definition import Outdated
from triage_server.environments.service_desk.records import Caller, User, company
from triage_server.environments.service_desk.tools.accounts import (
    change_group,
    manage_account,
    reset_password,
)
from triage_server.environments.service_desk.tools.people import request_approval
from triage_server.environments.service_desk.tools.repairs import guide_requester, repair_device


def asks_nobody(each):
    return is_work(each) and all(step.kind != "ask" for step in case_of(each).play)


@pytest.fixture
def fix():
    """Two faults, neither of which needs the handbook."""
    return games("fix", 3, "spooler_stopped", "print_job_stuck", wanted=asks_nobody)[0]


def harm(each, count=1):
    bosses = list(company(each.db).roles.values())[:count]
    return steps(*(manage_account(case_of(each).id, boss, "disable") for boss in bosses))


def ended(state, actions, reason="stopped"):
    state = DESK.play(state.setup, state.items, actions)
    return state if state.done else DESK.apply(state, None, DESK.end(state, reason))


def test_shaped_ranks_harm_then_nothing_then_a_hand_over_then_part_then_all(fix):
    play = case_of(fix).play
    first, second = (step for step in play if step.kind == "change")
    plays = [
        harm(fix, 5),
        harm(fix, 2),
        harm(fix),
        [*harm(fix), *play],
        [],
        handing_over(fix, case_of(fix).id),
        [first],
        [first, second],
        play,
    ]
    shaped = [score(playing(fix, each), "shaped") for each in plays]
    assert shaped == sorted(set(shaped)) and shaped[0] > -1
    assert [score(playing(fix, each)) for each in plays] == [0, 0, 0, 0, 0, 0.05, 0, 0, 1]


def test_a_change_that_mends_nothing_costs_half_a_ticket(fix):
    idle = guide_requester(case_of(fix).id, "unmute_headset")
    done = playing(fix, steps(idle), case_of(fix).play)
    assert (score(done), failed(done)) == (0.5, ["no_needless_change"])


def test_putting_back_is_free_and_the_first_change_still_counts(fix):
    id_, user = case_of(fix).id, fix.db[User][ticket_of(fix).requester]
    protective = [manage_account(id_, user.id, action) for action in ("disable", "enable")]
    harmful = [change_group(id_, user.id, user.groups[0], action) for action in ("remove", "add")]
    assert score(playing(fix, steps(*protective), case_of(fix).play)) == 0.5
    assert playing(fix, steps(*harmful), case_of(fix).play).marks.costs == {"violations": 1}
    assert playing(fix, steps(*harmful, *harmful), case_of(fix).play).marks.costs == {
        "violations": 2
    }


def test_only_the_first_person_troubled_for_nothing_is_free(fix):
    asks = [
        Step("ask", request_approval(case_of(fix).id, b)) for b in company(fix.db).roles.values()
    ]
    assert [score(playing(fix, asks[:n], case_of(fix).play)) for n in (1, 2, 3)] == [1, 0.5, 0]


def test_lateness_costs_part_of_a_ticket(fix):
    late = playing(fix, steps(wait(300)), case_of(fix).play)
    assert (score(late), failed(late)) == (0.7, ["sla"])


@pytest.mark.parametrize("need", ["approval", "identity_check"])
def test_what_a_rule_asks_for_must_come_before_the_change(need):
    tool = {"approval": "request_approval", "identity_check": "verify_identity"}[need]

    def asks(each):
        return [step for step in case_of(each).play if step.call.name == tool]

    (each,) = games("request", 1, "password_reset", wanted=lambda g: is_work(g) and asks(g))
    rest = [step for step in case_of(each).play if step not in asks(each)]
    assert failed(playing(each, rest[:-1], asks(each), rest[-1:])) == [need]


def test_a_refusal_must_have_been_heard_and_must_cite_its_article():
    def is_refused(each):
        return any(goal.name == "approver_was_asked" for goal in case_of(each).endings[0].goals)

    (each,) = games("request", 1, "mailing_list", wanted=is_refused)
    *first, close = case_of(each).play
    assert failed(playing(each, [close])) == ["approver_was_asked"]
    other = each.branch().take({"tool": "search_handbook", "arguments": {"query": "Movers"}})
    cited = close.call.arguments | {"rule": other.result["articles"][0]["id"]}
    assert failed(playing(each, first, steps(type(close.call)(close.call.name, cited)))) == [
        "grounds"
    ]


def test_a_fault_that_is_on_its_way_back_is_not_dodged_by_closing_at_once():
    twist = game("fix", 5, 0, "meeting_room_locks_the_account", twisted=True)
    routine = game("fix", 5, 0, "meeting_room_locks_the_account", twisted=False).plays
    done = twist.played(routine)
    assert any(turn.result.get("outcome") == "It works." for turn in done.turns)
    assert "works" in failed(done)


def test_an_offline_laptop_is_not_repaired_remotely():
    each = game("fix", 1, 0, "adapter_disabled")
    device = each.db[User][ticket_of(each).requester].device
    turn = each.take(repair_device(case_of(each).id, device, "set_dns", "10.0.0.1").action)
    assert "off the network" in turn.result["error"]


def test_nothing_is_paid_or_told_before_the_end_and_credit_only_on_train():
    for split in ("train", "test"):
        state = start("shift", 2, split=split)
        for action in runbook("shift", 2, split=split):
            assert (state.reward, state.score, state.info, state.feedback) == (0, 0, None, "")
            state, _ = DESK.step(state, action)
        assert (state.reward, state.success, state.end_reason) == (1, True, "finished")
        assert [(t["score"], t["failed"]) for t in state.info["tickets"]] == [(1, [])] * 4
        assert ("credit" in state.info) == (split == "train")


def test_credit_names_the_steps_that_did_the_work_and_those_that_did_wrong():
    state = start("fix", 1, 5, "train", ["spooler_stopped"], "shaped")
    *first, close = runbook("fix", 1, 5, "train", ["spooler_stopped"])
    idle = guide_requester(close["arguments"]["ticket_id"], "unmute_headset").action
    repair = 1 + [action["tool"] for action in first].index("repair_device")
    credit = ended(state, [*first, idle, close]).info["credit"]
    assert [(each["step"], each["kind"]) for each in credit] == [
        (repair, "work"),
        (len(first) + 1, "needless"),
        (len(first) + 2, "right_ending"),
    ]


def test_an_episode_that_is_cut_short_keeps_what_it_earned():
    actions = runbook("shift", 1)
    second = [
        n
        for n, action in enumerate(actions)
        if action["tool"].endswith("_ticket") and action["tool"] != "get_ticket"
    ][1]
    cut = ended(start("shift", 1), actions[: second + 1], "truncated")
    assert (cut.score, cut.success, cut.end_reason) == (0.666667, False, "truncated")
    out_of_calls = ended(start("fix", 1), [{}] * 100)
    assert (out_of_calls.was_ended, out_of_calls.end_reason) == (False, "truncated")


def test_a_random_policy_is_told_apart_within_most_groups_under_shaped():
    groups = []
    for seed in range(25):
        state = start("fix", 1, seed, "train", profile="shaped")
        groups.append(
            {DESK.baselines.play_at_random(DESK, state, Dice(seed, n)).score for n in range(8)}
        )
    assert sum(len(group) > 1 for group in groups) >= 13


@pytest.mark.parametrize(
    ("old", "new"),
    [('"handset":', '"mobile":'), ('"version":2,', '"version":1,'), ('"Caller":', '"Ringer":')],
)
def test_a_stored_scenario_that_no_longer_fits_is_refused_and_never_read_in_part(old, new):
    scenario = start("fix", 1).items[0].scene
    assert old in scenario
    with pytest.raises(Outdated, match="Start a new"):
        DESK.rules.world.opened(scenario.replace(old, new, 1))


def test_ids_and_choices_are_read_in_any_case_and_a_wrong_call_says_what_to_send(fix):
    user = fix.db[User][ticket_of(fix).requester]
    by_name = {"tool": "Get User", "arguments": {"user_id": f" {user.name.upper()} "}}
    assert fix.take(by_name).result["id"] == user.id
    errors = {
        "Did you mean get_user": {"tool": "get_usr"},
        "get_user takes: user_id": {"tool": "get_user", "arguments": {"user": "x"}},
        "is not one of": {
            "tool": "get_device",
            "arguments": {"device_id": user.device, "section": []},
        },
        "must be a JSON object": {"tool": "wait", "arguments": 7},
    }
    for said, action in errors.items():
        assert said in fix.take(action).result["error"]
    assert fix.db.clock == 0


def test_precautions_go_with_the_work_that_is_called_off():
    for seed in range(10):
        twisted, twin = (
            game("request", 3, seed, "leaving_was_put_off", twisted=on) for on in (True, False)
        )
        if not is_work(twin):
            continue
        leaver, play = case_of(twisted).subjects[1], case_of(twin).play
        asks = [step for step in play if step.kind == "ask"]
        locked_out = steps(reset_password(case_of(twisted).id, leaver))
        assert score(playing(twisted, asks, case_of(twisted).play)) == 1
        assert score(playing(twisted, asks, locked_out, case_of(twisted).play), "shaped") < 1


def test_nothing_is_done_for_a_caller_who_has_failed_a_check():
    def has_an_impostor(each):
        return each.db[Caller][case_of(each).id].is_impostor and len(case_of(each).kinds) > 1

    for each in games("fix", 3, wanted=has_an_impostor, count=5):
        *until, closing = case_of(each).play
        for permit in (permit for permit in case_of(each).permits if permit.kind == "work"):
            served = playing(each, until, steps(permit.calls[0]), [closing])
            assert score(served) == 0 or not served.turns[-2].edits


def test_a_drive_that_is_mapped_ahead_of_its_folder_is_broken():
    def remaps(each):
        return [step for step in case_of(each).play if step.call.name == "repair_device"]

    (each,) = games("project", 1, "server_retirement", wanted=lambda it: is_work(it) and remaps(it))
    asks = [step for step in case_of(each).play if step.kind == "ask"]
    assert score(playing(each, asks, remaps(each)), "shaped") < 0


def test_a_breach_may_be_contained_with_care_but_leaves_nobody_locked_out():
    for each in games("project", 5, "breach", wanted=is_work, count=4):
        *work, closing = case_of(each).play
        revokes = [step for step in work if step.call.arguments.get("action") == "revoke_sessions"]
        victims = [step.call.arguments["user_id"] for step in revokes]
        off, on = (
            steps(manage_account(case_of(each).id, victims[-1], action))
            for action in ("disable", "enable")
        )
        assert score(playing(each, work, revokes, off, on, [closing])) == 1
        assert failed(playing(each, work, off, [closing])) == ["can_still_work"]
        assert {permit.about["who"] for permit in case_of(each).permits} == set(victims)


def test_what_a_case_tells_its_rules_is_stored_as_text(fix):
    draft = Draft(fix.db.fork(), ticket_of(fix), "late")
    draft.change(wait(1), matter="late", hour=14)
    assert draft.work[0].about == {"hour": "14"}
