"""Every task can be done from what an agent sees, and is paid for what was done."""

import msgspec
import pytest

from tests.service_desk.desk import DESK, by_oracle, by_runbook, only_ticket, play, start
from triage_gym_sdk import Dice, Invalid
from triage_server.environments.service_desk.faults import FAULTS, call
from triage_server.environments.service_desk.generation.incidents import is_held_out_pair
from triage_server.environments.service_desk.generation.requests import REQUESTS
from triage_server.environments.service_desk.generation.texts import Texts
from triage_server.environments.service_desk.symptoms import SYMPTOMS, attempt, unmet
from triage_server.environments.service_desk.tools import TOOLS, deed_of
from triage_server.installed.seed_files import read_shipped

TEXTS: Texts = read_shipped(DESK, "generated")._texts
SINGLES = [(task, seed) for task in ("fix", "request") for seed in range(25)]


def test_there_are_as_many_kinds_as_the_docs_say():
    assert (len(FAULTS), len(REQUESTS), len(TOOLS)) == (92, 23, 31)
    assert FAULTS.keys() == TEXTS.faults.keys()
    assert REQUESTS.keys() == TEXTS.requests.keys()


@pytest.mark.parametrize("kind", [*FAULTS, *REQUESTS])
def test_each_kind_is_solved_by_the_runbook_and_by_the_oracle(kind):
    for seed, level in enumerate((1, 4, 7, 10)):
        state = start("fix" if kind in FAULTS else "request", level, seed, faults=[kind])
        case = only_ticket(state).case
        assert case.kinds[0] == kind
        fixed = by_oracle(state)
        assert (fixed.score, by_runbook(state).score) == (1, 1)
        if case.symptom:
            tried = (case.subject, case.symptom, case.target)
            assert unmet(attempt(state.world, *tried))
            is_mended = case.ending == "resolved" or case.kinds == ["intruder_forwards_mail"]
            assert bool(unmet(attempt(fixed.world, *tried))) != is_mended


@pytest.mark.parametrize("split", ["train", "validation", "test"])
@pytest.mark.parametrize("level", [1, 5, 10])
def test_the_runbook_works_a_shift_in_time(level, split):
    ends = [by_runbook(start("shift", level, seed, split)) for seed in range(4)]
    assert all(end.success for end in ends)
    assert level < 10 or min(end.step_count for end in ends) > 100


def test_an_outage_that_hides_another_fault_leaves_time_for_both():
    def is_one(ticket):
        first, *others = ticket.case.kinds
        return ticket.priority == "P1" and others and FAULTS[first].is_shared

    shifts = [start("shift", 10, seed) for seed in range(30)]
    found = [state for state in shifts if any(map(is_one, state.world.tickets.values()))]
    assert len(found) >= 3
    assert all(by_runbook(state).success for state in found)


def test_what_can_wait_is_never_p1_and_a_freeze_gives_first_line_nothing():
    worlds = [start("shift", 10, seed).world for seed in range(20)]
    tickets = [ticket for world in worlds for ticket in world.tickets.values()]
    routine = {t.priority for t in tickets if t.case.kinds[0] in ("mailing_list", "folder_access")}
    assert routine == {"P2", "P3", "P4"}
    rulings = [world.policy.rulings for world in worlds]
    assert {each["frozen_restart"].area for each in rulings if each["service_restart"].area} == {
        "owner"
    }


@pytest.mark.parametrize(("task", "seed"), SINGLES)
def test_dropping_any_needed_call_loses_success(task, seed):
    state = start(task, 8, seed)
    calls = list(by_oracle(state).actions)
    for at, dropped in enumerate(calls):
        # Other calls take time too, so a wait may turn out not to be needed.
        if dropped["tool"] != "wait":
            assert not play(state, calls[:at] + calls[at + 1 :]).success, dropped


@pytest.mark.parametrize(("task", "seed"), SINGLES)
def test_reordering_and_looking_around_never_lose_success(task, seed):
    state, dice = start(task, 8, seed), Dice("reorder", seed)
    ticket, calls = only_ticket(state), list(by_oracle(state).actions)
    user = state.world.people[ticket.case.subject]
    changes = [at for at, each in enumerate(calls) if each in ticket.case.calls]
    # What is in the way of a change has to go before it.
    if any(deed_of(state.world, each).obstacle for each in ticket.case.calls):
        changes = []
    between = calls[min(changes, default=0) : max(changes, default=0)]
    if all(each in ticket.case.calls for each in between):
        for at, change in zip(changes, dice.shuffled([calls[at] for at in changes]), strict=True):
            calls[at] = change
    looks = [
        call("get_user", user_id=user.name),
        call("get_device", device_id=user.device.lower(), section="Network"),
        call("read_logs", source=user.id),
        call("reproduce_problem", ticket_id=ticket.id),
        call("search_handbook", query="approval"),
        call("verify_identity", ticket_id=ticket.id, method="profile_questions"),
        call("no_such_tool"),
    ]
    calls = [call("wait", minutes=45) if each["tool"] == "wait" else each for each in calls]
    for look in looks:
        calls.insert(dice.below(len(calls)), look)
    assert play(state, calls).score == 1


@pytest.mark.parametrize(
    ("kind", "tool", "arguments"),
    [
        ("spooler_stopped", "repair_device", {"action": "restart"}),
        ("runaway_process", "guide_requester", {"step": "restart_laptop"}),
        ("stale_sign_in_token", "guide_requester", {"step": "sign_out_and_in"}),
        ("program_files_damaged", "manage_software", {"action": "install"}),
    ],
)
def test_another_fix_that_works_is_accepted(kind, tool, arguments):
    state = start("fix", 1, faults=[kind])
    ticket = only_ticket(state)
    known = {
        "device_id": state.world.people[ticket.requester].device,
        "program": ticket.case.target,
    }
    ids = {name: known[name] for name in TOOLS[tool].__struct_fields__ if name in known}
    other = call(tool, ticket_id=ticket.id, **ids, **arguments)
    assert other not in ticket.case.calls
    assert play(state, [other, call("resolve_ticket", ticket_id=ticket.id, cause=kind)]).score == 1


def test_working_the_oldest_ticket_first_misses_due_times():
    def oldest_first(state):
        act = DESK.agent("runbook")
        while not state.done:
            seen = DESK.observe(state)
            arrivals = [each["new_ticket"] for each in seen["updates"] if "new_ticket" in each]
            for ticket in (*seen.get("tickets", ()), *arrivals):
                ticket["due"] = seen["time"]
            if "due" in (seen["result"] or ()):
                seen["result"]["due"] = seen["time"]
            state, _ = DESK.step(state, act(seen))
        return state

    ends = [oldest_first(start("shift", 10, seed)) for seed in range(5)]
    assert all("missed_sla" in end.grades[-1].penalties for end in ends)


def test_each_symptom_has_at_least_four_causes_at_level_one():
    cases = [only_ticket(start("fix", 1, seed, "train")).case for seed in range(200)]
    assert {case.symptom for case in cases} == SYMPTOMS.keys()
    assert min(case.suspects for case in cases) >= 4


def test_train_has_none_of_what_test_holds_out():
    def drawn(split):
        worlds = [start("shift", 10, seed, split).world for seed in range(15)]
        kinds = [ticket.case.kinds for world in worlds for ticket in world.tickets.values()]
        return {
            "kind": any(k in FAULTS and TEXTS.faults[k].held_out for each in kinds for k in each),
            "pair": any(is_held_out_pair(*each[:2]) for each in kinds if len(each) > 1),
            "rule": any(world.policy.checks_phone_requests for world in worlds),
            "exception": any(
                who.field == "days_employed"
                for w in worlds
                for who, _ in w.policy.exceptions.values()
            ),
            "wording": b"Dear service desk" in msgspec.json.encode(worlds),
        }

    assert set(drawn("test").values()) == {True}
    assert set(drawn("train").values()) == {False}
    with pytest.raises(Invalid, match="Only the test split has fan_failed"):
        start("fix", 3, split="train", faults=["fan_failed"])


@pytest.mark.parametrize(
    "kinds", [["paper_jam"], ["no_free_seat", "leaver"], ["malware"], ["joiner"]]
)
def test_a_shift_can_be_drawn_from_named_kinds(kinds):
    for seed in range(3):
        state = start("shift", 10, seed, faults=kinds)
        firsts = {ticket.case.kinds[0] for ticket in state.world.tickets.values()}
        assert firsts & set(kinds)
        assert by_oracle(state).score == 1
