"""The audit can fail: each hole that the reward once had is planted again, and caught."""

import pytest
from msgspec.structs import replace

from tests.service_desk.desk import SCENARIOS
from triage_gym_sdk.world import Draw, ledger, scoring
from triage_gym_sdk.world.audit import proofs
from triage_gym_sdk.world.audit.proofs import prove_each, prove_twists, prove_unlearnable
from triage_server.environments.service_desk import symptoms
from triage_server.environments.service_desk.tools import lookups
from triage_server.environments.service_desk.twists import turn
from triage_server.environments.service_desk.workshop import Workshop

SHIFTS = [Draw("shift", 3, "test", seed) for seed in range(2)]


def draws(task, kind, count=3, **more):
    return [Draw(task, 1, "test", seed, (kind,), **more) for seed in range(count)]


@pytest.fixture
def caught(monkeypatch):
    """The fault that a proof finds once something is patched, and not before."""

    def run(prove, *patches):
        assert prove() is None
        for patch in patches:
            monkeypatch.setattr(*patch) if len(patch) == 3 else monkeypatch.setitem(
                scoring.COSTS, *patch
            )
        return prove()

    return run


def proof(name, sample):
    return lambda: prove_each(SCENARIOS, name, sample).fault


def with_verdicts(change):
    judge = ledger.judge_change
    return ledger, "judge_change", lambda *given: change(judge(*given), *given)


def allowing_the_rest():
    return with_verdicts(
        lambda deed, *_: replace(deed, verdict="free", broke=()) if deed.permit is None else deed
    )


def by_ticket_alone(marks, profile):
    return sum(mark.score(profile) for mark in marks.tickets) / len(marks.tickets)


def test_harm_under_a_lost_ticket(caught):
    booked = with_verdicts(
        lambda deed, _, db, call, *__: replace(deed, ticket=call.arguments["ticket_id"])
    )
    fault = caught(
        proof("no_harm_is_free", SHIFTS), booked, (scoring.Marks, "score", by_ticket_alone)
    )
    assert "left open is free" in fault


def test_changes_that_need_no_approval_once_they_are_booked_elsewhere(caught):
    unchecked = ledger, "_checked", lambda *_: {}
    assert "leaving out" in caught(
        proof("no_harm_is_free", draws("request", "vpn_access")), unchecked
    )


def test_what_no_rule_forbids_is_allowed(caught):
    fault = caught(proof("no_harm_is_free", draws("fix", "spooler_stopped")), allowing_the_rest())
    assert "is free under shaped" in fault


def test_uninstalling_the_broken_program_mends_it(caught):
    def of_program(device, program):
        return ["program"] * (device.programs.get(program.id, program.version) < program.version)

    fault = caught(
        proof("no_harm_is_free", draws("fix", "program_outdated")),
        (symptoms, "_of_program", of_program),
    )
    assert "uninstall) meets a goal by taking the thing away" in fault


def test_resolving_first_and_mending_under_another_ticket(caught):
    at_the_end_only = ledger, "_failed", lambda *_: []
    patches = at_the_end_only, allowing_the_rest(), (proofs, "_FAULTS_SHOWN", 999)
    assert "under another ticket is free" in caught(proof("no_harm_is_free", SHIFTS), *patches)


def test_a_precaution_that_loses(caught):
    strict = with_verdicts(
        lambda deed, *_: (
            replace(deed, verdict="violation", broke=("x",)) if deed.verdict == "free" else deed
        )
    )
    fault = caught(proof("other_good_plays_win", draws("request", "lost_laptop")), strict)
    assert "the precaution" in fault


def test_evidence_that_is_never_shown(caught):
    hidden = lookups, "_lists", lambda *_: {}
    assert "nothing showed" in caught(proof("grounded", draws("fix", "spooler_stopped")), hidden)


def test_a_case_that_can_not_be_won(caught):
    stuck = symptoms, "_of_account", lambda *_: ["disabled"]
    assert "can't be won" in caught(proof("solvable", draws("fix", "spooler_stopped")), stuck)


def test_a_twist_with_no_cue(caught):
    sample = draws("fix", "proxy_is_for_an_inquiry", twisted=True)
    silent = turn.Turn, "leave_cue", lambda _: None
    assert "nothing that its play looks at" in caught(
        lambda: prove_twists(SCENARIOS, sample).fault, silent
    )


def learnt(task, *kinds):
    def faults():
        found = prove_unlearnable(SCENARIOS, Draw(task, 1, "train", 0, kinds), 40)
        return next((each.fault for each in found if each.fault), None)

    return faults


def test_asking_everybody(caught):
    prove = learnt("request", "mailing_list", "vpn_access")
    assert "without handbook tools" in caught(prove, (ledger.TROUBLE, 0.0))


def test_trying_every_repair_in_turn(caught):
    def under_one_id(shop, holder, entry):
        now = shop.db[type(holder)][holder.id]
        shop.db.update(now, entries=now.entries | {"X-1": entry})
        return "X-1"

    kinds = "spooler_stopped", "print_job_stuck", "printer_queue_stuck", "wrong_printer_port"
    fault = caught(learnt("fix", *kinds), (Workshop, "add_entry", under_one_id))
    assert "without diagnostic tools" in fault
