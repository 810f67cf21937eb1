import pytest
from msgspec.structs import replace

from tests.environments.offline import finish, start

NAME = "support-workflow"
FULL_REPLY = "Sorry! Clear your browser cache, or we can reset your session."
CATEGORY = ("categorize", "technical")
PRIORITY = ("set_priority", "medium")
REPLY = ("respond", FULL_REPLY)
ESCALATE = ("escalate", None)
CLOSE = ("close", None)


def play(ticket_id, *moves):
    """The state after these (action_type, payload) moves, in an episode of one ticket."""
    environment, state = start(NAME, ticket_id=ticket_id)
    for kind, payload in moves:
        action = {"action_type": kind, "ticket_id": ticket_id, "payload": payload}
        state, _ = environment.step(state, action)
    return state


@pytest.mark.parametrize(
    ("ticket_id", "kind", "payload", "reward"),
    [
        ("T1", "categorize", " Technical ", +0.15),
        ("T1", "categorize", "billing", -0.05),
        ("T1", "set_priority", "medium", +0.10),
        ("T1", "set_priority", "high", -0.05),
        ("T1", "respond", "0123456789", +0.08),
        ("T1", "respond", "Sorry, try another browser.", +0.115),
        ("T1", "respond", FULL_REPLY, +0.15),
        ("T6", "respond", FULL_REPLY, -0.03),
        ("T5", "escalate", None, +0.20),
        ("T1", "escalate", None, -0.10),
        ("T1", "add_note", "01234", +0.03),
        ("T1", "add_note", "0123", -0.02),
        ("T1", "NOOP", None, -0.02),
    ],
)
def test_an_action_earns_its_row_of_the_table(ticket_id, kind, payload, reward):
    assert play(ticket_id, (kind, payload)).total_reward == reward


@pytest.mark.parametrize(
    ("moves", "reward"),
    [
        ([CATEGORY, PRIORITY, REPLY], +0.15),
        ([CATEGORY, PRIORITY], +0.08),
        ([CATEGORY, PRIORITY, REPLY, ESCALATE], +0.08),
        ([CATEGORY], +0.02),
        ([CATEGORY, ESCALATE], -0.10),
        ([REPLY], -0.10),
        ([], -0.10),
    ],
)
def test_closing_earns_less_with_each_mistake(moves, reward):
    state = play("T1", *moves, CLOSE)
    assert (state.grades[-1].reward, state.done) == (reward, True)


@pytest.mark.parametrize(
    "move", [("categorize", "billing"), REPLY, ESCALATE, ("add_note", "seen!")]
)
def test_a_rewarded_action_earns_nothing_when_repeated(move):
    first, second = play("T5", move, move).grades
    assert first.reward > 0 == second.reward


def test_a_label_is_paid_once_however_often_it_is_changed():
    wrong = ("categorize", "general")
    state = play("T1", wrong, CATEGORY, wrong, CATEGORY)
    assert [grade.reward for grade in state.grades] == [-0.05, 0.15, -0.05, 0.0]


def test_an_invalid_label_is_named_and_not_set():
    state = play("T1", ("categorize", ["technical"]))
    assert (state.total_reward, state.tickets[0].labels) == (-0.05, {})
    assert '["technical"] is not valid' in state.grades[0].feedback


@pytest.mark.parametrize(
    ("action", "feedback"),
    [
        ({}, "action_type is missing"),
        ({"action_type": "delete", "ticket_id": "T2"}, '"delete" is unknown'),
        ({"action_type": "close", "ticket_id": "T9"}, '"T9" is unknown. Choose from: T1, T2.'),
        ({"action_type": "escalate", "ticket_id": "t1"}, "T1 is already closed"),
        ({"action_type": "respond", "ticket_id": "T2", "payload": "012345678"}, "10 characters"),
    ],
)
def test_an_unusable_action_spends_a_step_and_says_why(action, feedback):
    environment, state = start(NAME)
    state, _ = environment.step(state, {"action_type": "close", "ticket_id": "T1"})
    after, grade = environment.step(state, action)
    assert (grade.reward, after.step_count, after.tickets) == (0.0, 2, state.tickets)
    assert feedback in environment.observe(after)["last_feedback"]


@pytest.mark.parametrize(
    ("ticket_id", "move", "score"),
    [
        ("T5", ("categorize", "billing"), 0.25),
        ("T5", ("set_priority", "high"), 0.20),
        ("T5", ("set_priority", "critical"), 0.10),
        ("T5", ("set_priority", "low"), 0.0),
        ("T5", ("respond", "Sorry: a manager will refund the duplicate."), 0.25),
        ("T5", ("respond", "Sorry, we will refund you."), 0.125),
        ("T5", ESCALATE, 0.20),
        ("T5", CLOSE, 0.10),
        ("T6", ("noop", None), 0.25),
        ("T6", REPLY, 0.0),
        ("T1", ("noop", None), 0.20),
        ("T1", ESCALATE, 0.0),
    ],
)
def test_each_part_adds_its_weight_to_the_score(ticket_id, move, score):
    assert play(ticket_id, move).score == score


def test_the_score_is_the_mean_over_tickets():
    environment, state = start(NAME)
    state, _ = environment.step(state, environment.presentation.example_action)
    assert ([ticket.score for ticket in state.tickets], state.score) == ([0.45, 0.20], 0.325)


def test_an_episode_ends_after_twenty_steps():
    assert finish(*start(NAME), lambda state: {"action_type": "noop"}).step_count == 20


def test_the_observation_follows_what_was_done_to_a_ticket():
    environment, _ = start(NAME)
    moves = [("categorize", "general"), REPLY, ("add_note", "Rang her"), ESCALATE, CLOSE]
    seen = [environment.observe(play("T5", *moves[:count])) for count in (0, 3, 4, 5)]
    assert [
        (o["tickets"][0]["status"], o["pending_count"], o["resolved_count"], o["escalated_count"])
        for o in seen
    ] == [("open", 1, 0, 0), ("in_progress", 1, 0, 0), ("escalated", 1, 0, 1), ("closed", 0, 1, 1)]
    ticket = seen[1]["tickets"][0]
    assert (ticket["category"], ticket["priority"]) == ("general", None)
    assert (ticket["has_response"], ticket["notes"]) == (True, ["Rang her"])


def test_each_task_plays_its_tickets_in_order_whatever_the_seed():
    items = [
        (task, item.id, *item.labels.values(), item.answer["respond"], item.answer["escalate"])
        for seed, task in enumerate(("task_easy", "task_medium", "task_hard"))
        for item in start(NAME, task, seed=seed)[1].items
    ]
    assert items == [
        ("task_easy", "T1", "technical", "medium", True, False),
        ("task_easy", "T2", "billing", "medium", True, False),
        ("task_medium", "T3", "technical", "low", True, False),
        ("task_medium", "T4", "shipping", "high", True, False),
        ("task_medium", "T5", "billing", "high", True, True),
        ("task_hard", "T6", "security", "critical", False, True),
        ("task_hard", "T7", "technical", "critical", True, True),
        ("task_hard", "T8", "billing", "low", True, False),
        ("task_hard", "T9", "security", "critical", False, True),
    ]


def test_a_larger_tier_is_sampled_by_seed():
    environment, state = start(NAME, "task_hard")
    dataset = replace(state.setup.dataset, sizes={"train": {"task_hard": 10**12}})
    one, other = (
        environment.rules.pick(replace(state.setup, dataset=dataset, seed=s)) for s in (1, 2)
    )
    assert len({*one, *other}) == 8


def test_every_action_is_a_tool_that_takes_only_what_it_needs():
    environment, state = start(NAME)
    tools = environment.presentation.tools(state.setup.dataset)
    assert {tool.name: tool.arguments["required"] for tool in tools} == {
        "categorize": ["ticket_id", "payload"],
        "set_priority": ["ticket_id", "payload"],
        "respond": ["ticket_id", "payload"],
        "escalate": ["ticket_id"],
        "add_note": ["ticket_id", "payload"],
        "close": ["ticket_id"],
        "noop": [],
    }
