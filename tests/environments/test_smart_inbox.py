import pytest

from tests.environments.offline import finish, start
from triage_gym_sdk.data import Slot
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

NAME = "smart-inbox"
EMAILS = read_shipped(ENVIRONMENTS[NAME])
HIGH = "M73232"  # technical, high, escalate
MEDIUM = "M80786"  # billing, medium, refund
LOW = "M84835"  # spam, low, ignore


def answer(task, email_id, **action):
    environment, state = start(NAME, task, ticket_id=email_id)
    return environment.step(state, action)


@pytest.mark.parametrize(
    ("email_id", "part", "value", "earned"),
    [
        (HIGH, "category", "Technical ", +2),
        (HIGH, "category", "spam", -2),
        (HIGH, "category", None, -2),
        (HIGH, "urgency", "high", +3),
        (HIGH, "urgency", "medium", -3),
        (MEDIUM, "urgency", "medium", +1),
        (MEDIUM, "urgency", "high", -1),
        (LOW, "urgency", "low", +1),
        (LOW, "urgency", 1, -1),
        (MEDIUM, "action", "refund", +2),
        (MEDIUM, "action", "escalate", -1),
    ],
)
def test_a_part_earns_its_cell_of_the_table(email_id, part, value, earned):
    assert answer("hard", email_id, **{part: value})[1].components[part] == earned


@pytest.mark.parametrize(("task", "reward"), [("easy", 2), ("medium", 5), ("hard", 7)])
def test_a_task_grades_only_its_own_parts(task, reward):
    _, grade = answer(task, HIGH, category="technical", urgency="high", action="escalate")
    assert grade.reward == reward


def test_the_score_places_the_total_between_the_least_and_the_most_possible():
    environment, state = start(NAME)
    emails = [EMAILS.item(EMAILS.locate(email_id)) for email_id in (HIGH, LOW)]
    state = environment.play(state.setup, emails, [{"urgency": "high"}, {"category": "spam"}])
    info = environment.compatibility.info(state)
    assert info["total_reward"] == 0
    assert info["final_score"] == pytest.approx((0 + 10) / (12 + 10), abs=1e-6)


def test_the_inbox_empties_in_ten_steps_and_only_then_gives_a_final_score():
    environment, state = start(NAME)
    assert (
        environment.compatibility.state_fields(state, environment.observe(state))["state"][
            "left_in_inbox"
        ]
        == 10
    )
    state, _ = environment.step(state, {})
    assert list(environment.compatibility.info(state)) == ["details"]
    state = finish(environment, state, lambda state: {})
    assert (state.step_count, environment.compatibility.info(state)["final_score"]) == (10, 0.0)
    assert environment.compatibility.reply_fields(state, environment.observe(state)) == {
        "state": {"done": True, "email": None, "left_in_inbox": 0}
    }


def test_a_seed_always_gives_the_same_emails():
    emails = start(NAME, seed=42)[1].items
    assert [email.id for email in emails[:4]] == ["M69691", "M64740", "M73232", "M43223"]
    assert (emails[1].title, emails[1].body) == (
        "Price of the Starter plan",
        "Good morning,\n\nWe have 40 people on the Starter plan. Would paying yearly work out "
        "cheaper?\n\nSorry to add to your pile.\nBen Carrow",
    )


def test_generated_emails_are_complete_varied_and_use_every_label():
    emails = [EMAILS.item(Slot("train", "", position)) for position in range(2000)]
    assert not any("{" in email.title + email.body for email in emails)
    assert len({email.body for email in emails}) > 1900
    for field, labels in EMAILS.dataset.labels.items():
        assert {email.labels[field] for email in emails} == set(labels.values)


@pytest.mark.parametrize("email_id", ["M100000", "M1", "E001", ""])
def test_an_id_outside_the_dataset_is_not_found(email_id):
    assert EMAILS.locate(email_id) is None
