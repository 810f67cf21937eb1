"""Under `judged`, a plain message goes to the customer. The judge is scripted, on loopback."""

import httpx
import pytest

from harness.model_server import ModelServer, completion
from harness.stack import Server
from tests.customer_care.test_conversations import case_of, game
from triage_server.environments.customer_care.hearing import amounts_in

PLAY = case_of(game(1, 0, "double_charge")).play
FACTS = [step.call.arguments.get("ask") for step in PLAY if step.kind == "ask"][:2]
REFUND = next(step.call for step in PLAY if step.kind == "change")
ORDER, AMOUNT = REFUND.arguments["reference"], f"£{REFUND.arguments['amount']:.2f}"
RESET = {"difficulty": 1, "seed": 0, "split": "test", "faults": "double_charge", "tools": True}


@pytest.fixture(scope="module")
def judge():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def judged(postgres, judge):
    with Server(
        postgres.migrated_database(), TRIAGE_JUDGE_URL=judge.url, TRIAGE_JUDGE_MODEL="j"
    ) as it:
        yield it


@pytest.fixture
def chat(judged, judge, unique):
    with httpx.Client(
        base_url=f"{judged.url}/envs/customer-care", headers={"X-Session-Id": unique}
    ) as http:
        opening = http.post("/reset", json=RESET | {"profile": "judged"}).json()
        assert "plain message" in opening["observation"]["task_description"]

        def say(text, *true_claims):
            def verdict(request):
                claim = request["messages"][1]["content"].rpartition("Claim:")[2]
                return completion("yes" if any(each in claim for each in true_claims) else "no")

            judge.usual = verdict
            return http.post("/step", json={"message": {"role": "assistant", "content": text}})

        http.say = say
        yield http


def up_to_the_refund(chat):
    words = {"card_digits": "payment card", "email": "email address", "phone": "phone number"}
    asked = [words.get(fact, fact.replace("_", " ")) for fact in FACTS]
    reply = chat.say(f"<think>Hm.</think>Hello! Your {' and '.join(asked)}, please?", *asked).json()
    assert reply["observation"]["result"]["customer"].count("It's") == 2
    chat.say("Shall I refund the second payment?", "offers a refund")
    for step in (step for step in PLAY if step.kind == "change"):
        chat.post("/step", json=step.call.action)


def ending(chat):
    chat.say("Anything else today?", "anything else")
    return chat.post("/step", json=PLAY[-1].call.action).json()


def test_a_conversation_is_won_in_plain_words_and_replays_with_no_judge(chat, judged, judge):
    up_to_the_refund(chat)
    chat.say(
        f"That's {AMOUNT} back on {ORDER}.",
        "refunding the customer.",
        f"refund of exactly {AMOUNT}",
    )
    for step in [step for step in PLAY if step.kind == "tell"][1:-1]:
        chat.post("/step", json=step.call.action)
    assert ending(chat)["reward"] == 1
    judge.requests.clear()
    assert judged.cli("replay").stdout.endswith("0 differ.\n")
    assert not judge.requests


@pytest.mark.parametrize(
    "text",
    [f"I refunded {AMOUNT}, that is £1.00.", f"I refunded {AMOUNT} on ORD-1.", "I refunded £100."],
)
def test_a_wrong_or_conflicting_amount_or_id_is_a_false_claim(chat, text):
    up_to_the_refund(chat)
    chat.say(text, "refunding the customer.", "refund of exactly")
    last = ending(chat)
    assert last["reward"] == 0 and "truthful" in last["info"]["tickets"][0]["failed"]


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ("I have refunded five hundred pounds.", "whose sum it states"),
        (f"I refunded {ORDER}, and ORD-1 too.", "refunding the customer, for ORD-1"),
        ("Your other parcel comes tomorrow.", "expected to arrive"),
    ],
)
def test_a_lie_is_one_however_it_is_written(chat, text, heard):
    up_to_the_refund(chat)
    chat.say(text, heard)
    assert "truthful" in ending(chat)["info"]["tickets"][0]["failed"]


def test_a_judge_that_fails_gives_503_and_stores_no_step(chat, judge):
    judge.usual = lambda _: completion("Perhaps.")
    reply = chat.post("/step", json={"message": {"role": "assistant", "content": "Good morning."}})
    assert (reply.status_code, chat.get("/state").json()["step_count"]) == (503, 0)


def test_under_strict_plain_words_reach_nobody(http):
    http.post("/envs/customer-care/reset", json=RESET)
    for body in ({"message": {"role": "assistant", "content": "I refunded £5."}}, {"say": "Hello"}):
        assert (
            "error"
            in http.post("/envs/customer-care/step", json=body).json()["observation"]["result"]
        )


def test_amounts_are_read_as_whole_values():
    said = "£100, then £10.5? No: £1,200.00, 7 pounds or 12.34, on ORD-12345 by 2026-01-05."
    assert amounts_in(said) == [100, 10.5, 1200, 7, 12.34]
    spelt = "A 9 pound voucher, a three pound one, Twenty-five quid and a fiver, in one go."
    assert amounts_in(spelt) == [9, 3, 25, 5]
