import pytest

from tests.environments.offline import start
from triage_server.inputs.errors import Invalid

NAME = "email-triage"
# E001 is urgent, for billing, and its keywords are sorry, refund, duplicate and today.
RIGHT = {"urgency": "urgent", "department": "billing"}
WRONG = {"urgency": "normal", "department": "returns"}
BARE_RESPONSE = 0.10 + 0.05  # a response at all, with no placeholder


def answer(task, action):
    environment, state = start(NAME, task, ticket_id="E001")
    return environment.step(state, action)


@pytest.mark.parametrize(
    ("task", "action", "reward"),
    [
        ("task_classify", {"urgency": " URGENT "}, 1.0),
        ("task_classify", {"urgency": "normal"}, 0.0),
        ("task_classify", RIGHT, 0.95),
        ("task_classify", {"urgency": "urgent", "response": "Hello"}, 0.95),
        ("task_classify", RIGHT | {"response": "Hello"}, 0.95),
        ("task_classify", {"urgency": "urgent", "response": None, "reasoning": "Rent"}, 1.0),
        ("task_classify", WRONG, 0.0),
        ("task_route", RIGHT, 1.0),
        ("task_route", RIGHT | {"urgency": "low"}, 0.5),
        ("task_route", RIGHT | {"department": "general"}, 0.5),
        ("task_route", RIGHT | {"response": "Hello"}, 0.95),
        ("task_route", RIGHT | {"response": ""}, 1.0),
        ("task_respond", {"urgency": "urgent"}, 0.25),
        ("task_respond", {"department": "billing"}, 0.25),
    ],
)
def test_labels_earn_their_weights_and_unneeded_fields_cost(task, action, reward):
    assert answer(task, action)[1].reward == reward


@pytest.mark.parametrize(
    ("response", "reward"),
    [
        ("  ", 0.0),
        (["Hello"], 0.0),
        ("Dear [Customer Name]", 0.10),
        ("Dear {{name}}", 0.10),
        ("Dear <first name>", 0.10),
        ("Write to <help@example.com>", BARE_RESPONSE),
        ("word " * 49, BARE_RESPONSE),
        ("word " * 50, BARE_RESPONSE + 0.05),
        ("word " * 99, BARE_RESPONSE + 0.05),
        ("word " * 100, BARE_RESPONSE + 0.10),
        ("SORRY", BARE_RESPONSE + 0.10),
        ("sorry refund", BARE_RESPONSE + 0.10),
        ("sorry refund duplicate", BARE_RESPONSE + 0.20),
        ("sorry refund duplicate today", BARE_RESPONSE + 0.30),
        ("Done. Best regards, Ann", BARE_RESPONSE + 0.05),
        ("Done.\nThanks,\nAnn", BARE_RESPONSE + 0.05),
        ("Thank you for writing.", BARE_RESPONSE),
    ],
)
def test_a_response_earns_each_check_that_it_meets(response, reward):
    assert answer("task_respond", {"response": response})[1].reward == pytest.approx(reward)


def test_parts_that_add_up_to_more_than_one_are_clamped():
    response = "sorry refund duplicate today " * 25 + "Sincerely, Ann"
    state, _ = answer("task_respond", RIGHT | {"response": response})
    assert start(NAME)[0].compatibility.info(state) == {
        "total": 1.0,
        "urgency_score": 0.25,
        "department_score": 0.25,
        "response_score": 0.60,
        "details": "All correct.",
    }


def test_feedback_names_an_invalid_value_but_not_the_truth():
    _, grade = answer("task_route", {"urgency": {"level": 1}, "department": "returns"})
    assert grade.feedback == 'urgency {"level": 1} is not valid. department is wrong.'


def test_the_score_is_the_running_mean():
    environment, state = start(NAME, episode_length=3)
    state, _ = environment.step(state, environment.baselines.oracle(state))
    state, _ = environment.step(state, {})
    observation = environment.observe(state)
    assert (observation["score"], observation["reward"], observation["done"]) == (0.5, 0.0, False)


@pytest.mark.parametrize("episode_length", [None, 20, 10**9])
def test_an_episode_holds_each_of_the_twenty_emails_once(episode_length):
    _, state = start(NAME, episode_length=episode_length)
    assert sorted(item.id for item in state.items) == [f"E{n:03}" for n in range(1, 21)]


def test_a_seed_always_gives_the_same_order():
    _, state = start(NAME, seed=42, episode_length=5)
    assert [item.id for item in state.items] == ["E012", "E006", "E011", "E019", "E013"]
    assert start(NAME, seed=43, episode_length=5)[1].items != state.items


def test_an_empty_episode_is_refused():
    with pytest.raises(Invalid, match="episode_length"):
        start(NAME, episode_length=0)
