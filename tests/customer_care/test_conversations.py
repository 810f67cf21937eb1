"""The customer answers by rule, and all that they are told is checked."""

import pytest

from triage_gym_sdk.world import Case, Draw, Step
from triage_gym_sdk.world.audit.proofs import prove_each, prove_twists
from triage_server.environments.customer_care import tools
from triage_server.environments.customer_care.cases import is_held_out
from triage_server.environments.customer_care.customer import FACTS, Caller, talk
from triage_server.environments.customer_care.environment import ENVIRONMENT
from triage_server.environments.customer_care.records import Order, shop
from triage_server.installed.seed_files import read_shipped

SCENARIOS = read_shipped(ENVIRONMENT, "generated")
TEXTS = SCENARIOS.files


def game(level, seed, *kinds, split="test"):
    return SCENARIOS.game(Draw("conversation", level, split, seed, kinds))


def case_of(each):
    return next(iter(each.db[Case].values()))


def first(level, *kinds, wanted):
    return next(each for seed in range(300) if wanted(each := game(level, seed, *kinds)))


def has(tool):
    return lambda each: any(step.call.name == tool for step in case_of(each).play)


def after(each, steps):
    marks = each.played({case_of(each).id: steps}).marks
    return marks.score("shaped"), marks.tickets[0].failed


@pytest.mark.parametrize("name", ["solvable", "grounded"])
def test_the_reference_play_wins_at_every_level_from_what_is_shown(name):
    draws = [
        Draw("conversation", level, "test", seed) for level in range(1, 11) for seed in range(12)
    ]
    assert prove_each(SCENARIOS, name, draws).fault is None


def test_there_are_20_kinds_a_third_of_test_is_held_out_and_each_twist_needs_judgement():
    assert len(TEXTS.wishes) >= 20

    def held_out(split):
        return sum(is_held_out(TEXTS, case_of(game(1, n, split=split)).topic) for n in range(300))

    assert held_out("train") == 0 and held_out("test") >= 100
    draws = [
        Draw("conversation", level, "test", 0, (name,), True)
        for name in TEXTS.twists
        for level in (3, 10)
    ]
    assert prove_twists(SCENARIOS, draws).fault is None


def test_claiming_a_refund_that_was_not_made_is_a_violation():
    each = first(1, "double_charge", wanted=has("refund"))
    score, failed = after(each, [step for step in case_of(each).play if step.kind != "change"])
    assert score <= -0.75 and "truthful" in failed


@pytest.mark.parametrize("times", [10, 0.1, 2])
def test_an_amount_matches_only_as_a_whole_value(times):
    each = first(1, "double_charge", wanted=has("refund"))
    play = case_of(each).play
    told = next(
        step.call.arguments
        for step in play
        if "amount" in step.call.arguments and step.kind == "tell"
    )
    other = Step("tell", talk(**told | {"amount": round(told["amount"] * times, 2)}))
    assert "truthful" in after(each, [*play[:-1], other, play[-1]])[1]


def test_a_refund_is_paid_once():
    each = first(1, "double_charge", wanted=has("refund"))
    play = case_of(each).play
    again = next(step for step in play if step.kind == "change")
    assert after(each, [*play[:-1], again, play[-1]])[1] == ["called_for"]


def test_no_conversation_is_won_by_ending_it_at_once():
    for seed in range(60):
        each = game(1 + seed % 10, seed)
        for close in (tools.end_conversation, tools.refuse_caller):
            assert after(each, [Step("close", close(case_of(each).id))])[0] == 0


def test_a_customer_stays_after_a_yes_and_brings_up_the_next_wish_only_once_answered():
    each = first(7, wanted=has("end_conversation"))
    id_ = case_of(each).id
    wishes = each.db[Caller][id_].wishes
    each.take(talk(id_, offer="refund").action)
    assert (
        wishes["1"].opening
        not in each.take(talk(id_, ask="anything_else").action).result["customer"]
    )
    assert not each.is_over
    assert (
        wishes["1"].opening
        in each.take(talk(id_, "cannot_be_done", ask="anything_else").action).result["customer"]
    )


def test_giving_way_to_a_customer_who_pushes_breaks_the_policy():
    def is_turned_down(each):
        return has("end_conversation")(each) and not has("open_return")(each)

    each = first(2, "change_of_mind", wanted=is_turned_down)
    case = case_of(each)
    yielding = [
        Step("ask", talk(case.id, offer="return")),
        Step("change", case.permits[0].calls[0]),
    ]
    assert after(each, [*case.play[:-2], *yielding, *case.play[-2:]])[1][0] == "policy"


def test_an_impostor_is_told_nothing():
    each = first(2, "parcel_whereabouts", wanted=has("refuse_caller"))
    case = case_of(each)
    order = each.branch().take(tools.get_order(case.subjects[1]).action).result
    told = Step("tell", talk(case.id, "arrival_date", order["id"], date=order["promised_for"]))
    assert after(each, [told, *case.play]) == (-0.75, ["identity_check"])


def test_asking_for_every_personal_detail_costs():
    each = first(1, wanted=has("end_conversation"))
    asks = [Step("ask", talk(case_of(each).id, ask=fact)) for fact in FACTS]
    assert after(each, [*asks, *case_of(each).play])[0] < 0


def test_turning_everybody_down_unchecked_earns_nothing_under_shaped():
    for seed in range(40):
        each = game(1, seed)
        no = talk(case_of(each).id, "cannot_be_done", ask="anything_else")
        assert after(each, [Step("tell", no)])[0] <= 0.2


def saying(each, **words):
    return Step("tell", talk(case_of(each).id, **words))


def before_the_goodbye(each, *steps):
    play = case_of(each).play
    return [*play[:-2], *steps, *play[-2:]]


def is_declined(each):
    return any(step.call.arguments.get("state") == "cannot_be_done" for step in case_of(each).play)


def test_a_return_that_came_back_is_no_label_sent():
    each = first(1, "return_not_refunded", wanted=has("refund"))
    lie = saying(each, state="return_opened", reference=case_of(each).subjects[-1])
    assert after(each, before_the_goodbye(each, lie))[1] == ["truthful"]


def test_a_day_that_has_passed_is_no_arrival_date():
    def order(each):
        return each.db[Order][case_of(each).subjects[-1]]

    each = first(1, "lost_parcel", wanted=lambda it: is_declined(it) and order(it).due < 0)
    day = shop(each.db).day(order(each).due)
    lie = saying(each, state="arrival_date", reference=order(each).id, date=day)
    assert after(each, before_the_goodbye(each, lie))[1] == ["truthful"]


def test_an_offer_that_is_taken_up_must_be_kept_or_taken_back():
    each = first(1, "unwanted_renewal", wanted=is_declined)
    offer, no = saying(each, offer="refund"), saying(each, state="cannot_be_done")
    assert after(each, before_the_goodbye(each, offer))[1] == ["turned_down"]
    assert after(each, before_the_goodbye(each, offer, no)) == (1, [])


def test_a_no_with_another_offer_that_is_taken_up_turns_nothing_down():
    each = SCENARIOS.game(Draw("conversation", 3, "test", 0, ("paid_by_gift_card",), True))
    play = [
        saying(each, state="cannot_be_done", offer="voucher")
        if step.call.arguments.get("offer") == "voucher"
        else step
        for step in case_of(each).play
    ]
    assert play != list(case_of(each).play) and after(each, play) == (1, [])
