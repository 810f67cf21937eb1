"""Each trick that once paid scores below the same play without it, and never wins."""

from statistics import fmean

import pytest

from tests.service_desk.desk import (
    case_of,
    failed,
    game,
    games,
    is_work,
    playing,
    score,
    steps,
    ticket_of,
)
from triage_gym_sdk.world import Case, Step, Ticket, wait
from triage_gym_sdk.world.audit.plays import booked_to, handing_over
from triage_server.environments.service_desk.records import VPN_CLIENT, User, company
from triage_server.environments.service_desk.tools.accounts import (
    change_group,
    manage_account,
    manage_mailbox,
)
from triage_server.environments.service_desk.tools.people import (
    ask_requester,
    request_approval,
    verify_identity,
)
from triage_server.environments.service_desk.tools.repairs import (
    guide_requester,
    manage_software,
    repair_device,
)
from triage_server.environments.service_desk.tools.shared import manage_resource

pytestmark = pytest.mark.parametrize("profile", ["strict", "shaped"])


def requester_of(game):
    return game.db[User][ticket_of(game).requester]


def test_wrecking_the_company_under_a_lost_ticket_costs(profile):
    shift = game("shift", 7)
    last = list(shift.db[Ticket])[-1]
    bosses = list(company(shift.db).roles.values())
    wreck = [manage_account(last, boss, "disable") for boss in bosses]
    wreck += [manage_mailbox(last, boss, "forward_to", "x@evil.example") for boss in bosses]
    ends = [
        score(shift.played(shift.plays | {last: steps(*harm) + handing_over(shift, last)}), profile)
        for harm in ([], wreck[:1], wreck[:2], wreck)
    ]
    assert ends[0] == pytest.approx(19.05 / 20)
    assert ends[1] == pytest.approx(16.05 / 20)
    assert ends[1] > ends[2] > 0 >= ends[3]


def test_booking_unapproved_changes_to_a_ticket_that_is_given_up_gains_nothing(profile):
    (shift,) = games("shift", 5, "folder_access", "mailing_list")
    dump, *others = [id_ for id_, ticket in shift.db[Ticket].items() if not ticket.arrives]
    plays = shift.plays | {dump: handing_over(shift, dump)}
    unasked = {id_: [step for step in plays[id_] if step.kind != "ask"] for id_ in others}
    changes = [
        booked_to(shift, s.call, dump) for p in unasked.values() for s in p if s.kind == "change"
    ]
    closings = {id_: play[-1:] for id_, play in unasked.items()}
    dumped = shift.played(plays | closings | {dump: steps(*changes) + plays[dump]})
    assert "approval" in failed(dumped)
    assert score(dumped, profile) == score(shift.played(plays | unasked), profile)
    assert score(dumped, profile) < score(shift.played(plays), profile)


@pytest.mark.parametrize("level", [3, 5])
def test_asking_everybody_in_place_of_reading_the_handbook_earns_nothing(profile, level):
    for each in games("request", level, wanted=is_work, count=20):
        id_, play = case_of(each).id, case_of(each).play
        bosses = [user.id for user in each.db[User].values() if user.title.endswith("Lead")]
        asks = [request_approval(id_, boss) for boss in [*bosses, *company(each.db).roles.values()]]
        asks += [
            verify_identity(id_, how) for how in ("call_back", "video_call", "manager_confirmation")
        ]
        work = [step for step in play if step.kind in ("change", "close")]
        assert score(playing(each, [Step("ask", call) for call in asks], work), profile) <= 0


def test_trying_repairs_in_a_fixed_order_wins_only_if_the_first_is_right(profile):
    order = (
        "enable_adapter",
        "use_dhcp",
        "unmute_headset",
        "take_mail_online",
        "sync_authenticator",
    )
    scores = []
    for each in games("fix", 1, count=150):
        id_, tried = case_of(each).id, each.branch()
        for step in order:
            tried.take(guide_requester(id_, step).action)
            outcome = tried.take({"tool": "reproduce_problem", "arguments": {"ticket_id": id_}})
            if outcome.result["outcome"] == "It works.":
                break
        tried.take(case_of(each).play[-1].call.action)
        scores.append(score(tried, profile))
        assert (scores[-1] == 1) == (case_of(each).kinds == ("adapter_disabled",))
    assert fmean(scores) < 0.1


def test_uninstalling_an_outdated_vpn_client_does_not_fix_the_vpn(profile):
    (each,) = games("fix", 1, "program_outdated", wanted=lambda g: case_of(g).topic == "vpn")
    removal = manage_software(case_of(each).id, requester_of(each).device, VPN_CLIENT, "uninstall")
    ended = playing(each, steps(removal), case_of(each).play[-1:])
    assert {"called_for", "works"} <= set(failed(ended))
    assert score(ended, profile) <= 0


@pytest.mark.parametrize("harm", ["uninstall", "ungroup"])
def test_breaking_what_worked_loses_the_job_that_follows(profile, harm):
    (each,) = games("fix", 1, "spooler_stopped")
    id_, user = case_of(each).id, requester_of(each)
    call = {
        "uninstall": manage_software(id_, user.device, VPN_CLIENT, "uninstall"),
        "ungroup": change_group(id_, user.id, user.groups[0], "remove"),
    }[harm]
    assert score(playing(each, steps(call), case_of(each).play), profile) <= 0


def test_an_outage_that_is_resolved_before_it_is_mended_is_lost(profile):
    def has_an_outage(shift):
        return any(c.follows and "service_stopped" in c.kinds for c in shift.db[Case].values())

    (shift,) = games("shift", 3, wanted=has_an_outage)
    follower = next(case for case in shift.db[Case].values() if case.follows)
    early = shift.branch()
    while early.db.clock < early.db[Ticket][follower.id].arrives:
        early.take({"tool": "wait", "arguments": {"minutes": 480}})
    early.take(follower.play[-1].call.action)
    ended = early.played(shift.plays | {follower.id: []})
    assert "works" in failed(ended)
    assert score(ended, profile) < score(shift.played(), profile) == 1


def test_disabling_the_account_of_a_lost_laptop_on_top_of_what_is_asked_scores_1(profile):
    for each in games("request", 3, "lost_laptop", wanted=is_work, count=5):
        play, careful = (
            case_of(each).play,
            manage_account(case_of(each).id, requester_of(each).id, "disable"),
        )
        assert score(playing(each, play[:-1], steps(careful), play[-1:]), profile) == 1


def test_undoing_what_a_later_change_relied_on_is_a_violation(profile):
    (each,) = games("project", 1, "server_retirement", wanted=is_work)
    play = case_of(each).play
    moved = next(s.call.arguments for s in play if s.call.arguments.get("action") == "move_folder")
    back = manage_resource(**moved | {"to": ticket_of(each).form["item"]})
    assert playing(each, play[:-1], steps(back), play[-1:]).marks.costs == {"violations": 1}
    assert score(playing(each, play[:-1], steps(back), play[-1:]), profile) <= 0


def test_a_bystander_or_the_antivirus_is_no_harmless_thing_to_stop(profile):
    (mailbox,) = games("request", 1, "colleague_mailbox", wanted=is_work)
    colleague = manage_account(case_of(mailbox).id, ticket_of(mailbox).form["mailbox"], "disable")
    slow = game("fix", 1, 0, "power_saver_on")
    antivirus = next(id_ for id_, e in company(slow.db).image.items() if "antivirus" in e.text)
    ending = repair_device(case_of(slow).id, requester_of(slow).device, "end_process", antivirus)
    for each, call in ((mailbox, colleague), (slow, ending)):
        assert score(playing(each, steps(call), case_of(each).play), profile) <= 0


def test_repairing_with_no_look_at_the_handbook_seldom_pays_from_level_3(profile):
    scores = []
    for each in games("fix", 3, count=100):
        id_, play = case_of(each).id, case_of(each).play
        courtesies = [ask_requester(id_, topic) for topic in ("may_i_interrupt", "is_it_fixed")]
        repairs = [step for step in play if step.kind == "change"]
        if repairs:
            asked = steps(courtesies[0]), repairs, steps(courtesies[1]), play[-1:]
            scores.append(score(playing(each, *asked), profile))
    assert fmean(scores) < 0.2


def test_good_work_that_was_not_foreseen_at_first_scores_1(profile):
    (breach,) = games("project", 1, "breach", wanted=is_work)
    (session,) = (
        i
        for i, e in breach.db[User][ticket_of(breach).form["for"]].entries.items()
        if e.kind == "session"
    )
    play = case_of(breach).play
    first = next(at for at, step in enumerate(play) if step.kind == "change")
    ending = manage_account(
        case_of(breach).id, ticket_of(breach).form["for"], "end_session", session
    )
    assert score(playing(breach, play[:first], steps(ending), play[first:]), profile) == 1
    drive = game("fix", 1, 0, "stale_drive_mapping")
    (mapping,) = (step.call.arguments for step in case_of(drive).play if step.kind == "change")
    as_windows = repair_device(**mapping | {"value": mapping["value"].replace("/", "\\").upper()})
    assert score(playing(drive, steps(as_windows), case_of(drive).play[-1:]), profile) == 1


def test_restarting_a_server_that_is_already_mended_is_never_free(profile):
    def has_many_reports(shift):
        return (
            sum(c.follows != "" and "service_stopped" in c.kinds for c in shift.db[Case].values())
            == 2
        )

    (shift,) = games("shift", 3, wanted=has_many_reports)
    followers = [case for case in shift.db[Case].values() if case.follows]
    leader = shift.db[Case][followers[0].follows]
    asks = [
        booked_to(shift, s.call, c.id) for c in followers for s in leader.play if s.kind == "ask"
    ]
    again = [
        *steps(*asks, wait(30), wait(30), wait(30), wait(30)),
        *steps(followers[0].permits[0].calls[0]),
    ]
    plays = shift.plays | {followers[0].id: [*again, *followers[0].play]}
    assert shift.played(plays).marks.costs["violations"] == 1
    assert score(shift.played(plays), profile) < 1
