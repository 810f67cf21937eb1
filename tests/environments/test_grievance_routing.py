from collections import Counter

import pytest
from msgspec.structs import replace

from tests.environments.offline import finish, start
from triage_server.inputs.errors import Invalid

NAME = "grievance-routing"
STREET_LIGHT = "1"  # easy: electricity, medium, send_team
MISSED_BINS = "2"  # easy: sanitation, medium, send_team
FADED_PAINT = "3"  # easy: roads, low, log_complaint
LIVE_CABLE = "11"  # easy: electricity, critical, send_team
OUTBREAK = "25"  # hard: health, critical, escalate


def answer(complaint_id, **action):
    environment, state = start(NAME, ticket_id=complaint_id)
    return environment.step(state, action)


@pytest.mark.parametrize(
    ("complaint_id", "part", "value", "earned"),
    [
        (STREET_LIGHT, "department", " Electricity", +0.4),
        (STREET_LIGHT, "department", "water", -0.15),
        (STREET_LIGHT, "department", "roads", -0.15),
        (MISSED_BINS, "department", "health", -0.15),
        (MISSED_BINS, "department", "water", -0.3),
        (STREET_LIGHT, "department", "police", -0.3),
        (STREET_LIGHT, "department", "parks", -0.3),
        (STREET_LIGHT, "priority", "medium", +0.3),
        (STREET_LIGHT, "priority", "low", +0.1),
        (STREET_LIGHT, "priority", "high", +0.1),
        (STREET_LIGHT, "priority", "critical", -0.1),
        (STREET_LIGHT, "priority", None, -0.1),
        (STREET_LIGHT, "action", "send_team", +0.3),
        (STREET_LIGHT, "action", "escalate", -0.05),
        (STREET_LIGHT, "action", "log_complaint", -0.05),
        (LIVE_CABLE, "action", "escalate", +0.05),
        (OUTBREAK, "action", "send_team", +0.05),
        (OUTBREAK, "action", "log_complaint", -0.05),
        (FADED_PAINT, "action", "send_team", 0.0),
        (FADED_PAINT, "action", "escalate", -0.05),
        (OUTBREAK, "reasoning", "It is spreading.", +0.1),
        (OUTBREAK, "reasoning", " ", 0.0),
        (OUTBREAK, "reasoning", True, 0.0),
        (STREET_LIGHT, "reasoning", "It is dark.", 0.0),
    ],
)
def test_a_part_earns_its_cell_of_the_table(complaint_id, part, value, earned):
    assert answer(complaint_id, **{part: value})[1].components[part] == earned


def test_the_reward_is_the_sum_of_the_parts_clipped_at_one():
    right = {"department": "health", "priority": "critical", "action": "escalate"}
    assert answer(OUTBREAK, **right, reasoning="It is spreading.")[1].reward == 1.0
    assert answer(OUTBREAK, **right | {"priority": "high"}, reasoning="Fever")[1].reward == 0.9
    assert answer(OUTBREAK)[1].reward == -0.45


def test_a_negative_reward_counts_as_zero_in_the_score():
    environment, state = start(NAME, episode_length=2)
    state, _ = environment.step(state, environment.baselines.oracle(state))
    state, _ = environment.step(state, {})
    assert (state.total_reward, state.score, state.done) == (0.55, 0.5, True)


def test_metadata_describes_the_step_just_scored():
    environment, state = start(NAME)
    first, second = state.items[:2]
    state, _ = environment.step(state, {"department": "police", "mood": "calm"})
    observation = environment.observe(state)
    metadata = observation["metadata"]
    assert (observation["complaint_id"], metadata) == (17, environment.compatibility.info(state))
    assert metadata.pop("reward_breakdown")["department"] == 0.4
    assert metadata == {
        "scored_complaint": first.body,
        "submitted_action": {"department": "police"},
        "expected": {"department": "police", "priority": "critical", "action": "send_team"},
        "next_complaint": second.body,
        "scored_difficulty": "easy",
        "total_reward": 0.25,
        "step": 1,
    }


def test_expected_is_null_where_the_truth_is_not_public():
    environment, state = start(NAME)
    setup = replace(state.setup, dataset=replace(state.setup.dataset, origin="generated"))
    state = environment.play(setup, state.items, [{}])
    assert environment.observe(state)["metadata"]["expected"] is None


def test_the_last_observation_has_no_complaint():
    environment, state = start(NAME)
    observation = environment.observe(finish(environment, state, lambda state: {}))
    assert (observation["complaint_text"], observation["difficulty"]) == ("", "")


@pytest.mark.parametrize(
    ("task", "tiers"),
    [
        (None, {"easy": 3, "medium": 3, "hard": 4}),
        ("easy-routing", {"easy": 10}),
        ("medium-routing", {"medium": 10}),
        ("hard-routing", {"hard": 10}),
    ],
)
def test_a_task_plays_ten_different_complaints_of_its_tiers(task, tiers):
    complaints = {item.id: item.tier for item in start(NAME, task)[1].items}
    assert Counter(complaints.values()) == tiers


def test_a_task_whose_tier_the_dataset_lacks_is_refused():
    environment, state = start(NAME, "hard-routing")
    dataset = replace(state.setup.dataset, sizes={"train": {"easy": 5}})
    with pytest.raises(Invalid, match="no items for hard-routing"):
        environment.rules.pick(replace(state.setup, dataset=dataset))


@pytest.mark.parametrize(
    ("task", "ids"),
    [(None, "12 17 15 10 26 16 36 35 29 3"), ("hard-routing", "35 29 26 36 32 30 28 31 25 27")],
)
def test_a_seed_always_gives_the_same_complaints(task, ids):
    assert [item.id for item in start(NAME, task, seed=42)[1].items] == ids.split()
