import pytest

from tests.environments.offline import finish, start
from triage_gym_sdk.data import Dataset, Item, LabelSet
from triage_gym_sdk.episode import Setup
from triage_server.environments.it_triage.graders import EXPECTED_HOURS
from triage_server.inputs.errors import Invalid
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

IT_TRIAGE = ENVIRONMENTS["it-triage"]
TICKETS = list(read_shipped(IT_TRIAGE).items.values())
PHISHING = "TKT-010"
RIGHT = {
    "priority": "CRITICAL",
    "category": "SECURITY",
    "assigned_team": "SECURITY_OPS",
    "resolution_suggestion": "Reset credentials, revoke sessions, check the audit logs, "
    "tell the CISO and file an incident report.",
    "similar_ticket_ids": ["TKT-011", "TKT-012"],
    "estimated_resolution_hours": 2,
}
HOURS = "estimated_resolution_hours"


def grade(task, ticket_id=PHISHING, **changes):
    environment, state = start("it-triage", task, ticket_id=ticket_id)
    return environment.step(state, RIGHT | changes)[1]


def start_imported(task, labels, item):
    dataset = Dataset(name="own", origin="imported", labels=labels, sizes={"train": {"": 1}})
    return IT_TRIAGE.start(
        Setup(
            task=task, seed=0, dataset=dataset, split="train", profile="published", reward_version=1
        ),
        [item],
    )


@pytest.mark.parametrize(
    ("priority", "reward"), [("CRITICAL", 1.0), ("HIGH", 0.5), ("MEDIUM", 0.2), ("LOW", 0.0)]
)
def test_priority_credit_falls_with_each_level_off(priority, reward):
    assert grade("EASY", priority=priority).reward == reward


@pytest.mark.parametrize(
    ("task", "weights"),
    [
        ("EASY", [1.00]),
        ("MEDIUM", [0.40, 0.35, 0.25]),
        ("HARD", [0.25, 0.20, 0.15, 0.25, 0.10, 0.05]),
    ],
)
def test_a_right_answer_earns_each_fields_weight(task, weights):
    assert grade(task).components == dict(zip(RIGHT, weights, strict=False))
    assert grade(task).reward == 1.0


def test_category_and_team_are_right_or_wrong():
    assert grade("MEDIUM", category="ACCESS").reward == 0.65
    assert grade("MEDIUM", assigned_team="DEVOPS").reward == 0.75


def test_a_resolution_earns_the_share_of_keywords_it_contains():
    earned = grade("HARD", resolution_suggestion="REVOKE her Sessions").components
    assert earned["resolution_suggestion"] == pytest.approx(0.25 * 2 / 7, abs=1e-6)


@pytest.mark.parametrize(
    ("named", "earned"),
    [([], 0.0), (["TKT-005"], 0.0), ([" tkt-011 "], 0.05), ([t.id for t in TICKETS], 0.10)],
)
def test_references_earn_the_share_of_the_right_ones_named(named, earned):
    assert grade("HARD", similar_ticket_ids=named).components["similar_ticket_ids"] == earned


@pytest.mark.parametrize(
    ("ticket_id", "full", "half", "nothing"),
    [
        (PHISHING, [1, 4], [5, 8], [0, 9]),
        ("TKT-001", [2, 12], [1, 13, 24], [25]),
        ("TKT-002", [8, 48], [4, 7, 49, 96], [3, 97]),
        ("TKT-003", [24, 168], [12, 23, 169, 336], [11, 337, 721]),
    ],
)
def test_hours_earn_all_in_range_and_half_within_a_factor_of_two(ticket_id, full, half, nothing):
    for estimates, earned in ((full, 0.05), (half, 0.025), (nothing, 0.0)):
        for hours in estimates:
            assert grade("HARD", ticket_id, **{HOURS: hours}).components[HOURS] == earned


@pytest.mark.parametrize("field", RIGHT)
def test_a_null_field_is_missing_and_costs_five_hundredths(field):
    graded = grade("HARD", **{field: None})
    assert graded.penalties == {f"missing_{field}": 0.05}
    assert graded.reward == pytest.approx(0.95 - grade("HARD").components[field])


@pytest.mark.parametrize(
    ("field", "reward"),
    [("priority", 0.60 - 0.10), ("category", 0.65 - 0.05), ("assigned_team", 0.75 - 0.03)],
)
@pytest.mark.parametrize(("value", "named"), [("soon", '"soon"'), ([1], "[1]"), (True, "true")])
def test_an_invalid_label_is_penalised_and_named(field, reward, value, named):
    graded = grade("MEDIUM", **{field: value})
    assert graded.reward == pytest.approx(reward)
    assert named in graded.feedback


def test_a_reward_is_never_negative():
    assert grade("EASY", priority="soon").reward == 0.0


def test_case_spaces_reasoning_and_unknown_fields_change_nothing():
    assert grade("HARD", priority=" critical\n", reasoning=7, mood="calm").reward == 1.0


@pytest.mark.parametrize(("hours", "earned"), [("2", 0.05), (2.0, 0.05), (2.5, 0), (True, 0)])
def test_hours_are_any_spelling_of_a_whole_number(hours, earned):
    assert grade("HARD", **{HOURS: hours}).components[HOURS] == earned


def test_hard_runs_three_steps_and_scores_their_mean():
    environment, state = start("it-triage", "HARD", ticket_id=PHISHING)
    answers = [RIGHT, {}, RIGHT | {"category": "OTHER"}]
    state = finish(environment, state, lambda state: answers[state.step_count])
    assert (state.step_count, state.score) == (3, 0.6)
    assert environment.observe(state)["cumulative_reward"] == 1.8


def test_weights_are_rescaled_over_the_fields_that_a_dataset_has():
    labels = {"priority": LabelSet(("1", "2", "3"), ordered=True), "category": LabelSet(("a", "b"))}
    item = Item(id="1", body="Help", labels={"priority": "2", "category": "a"})
    state = start_imported("MEDIUM", labels, item)
    assert IT_TRIAGE.step(state, {"priority": 2.0, "category": "a"})[1].reward == 1.0
    partly = IT_TRIAGE.step(state, {"priority": 2, "category": "b"})[1]
    assert partly.reward == pytest.approx(0.40 / 0.75, abs=1e-5)


def test_a_task_with_nothing_to_grade_is_refused():
    item = Item(id="1", body="Help", labels={"category": "a"})
    with pytest.raises(Invalid, match="EASY grades priority"):
        start_imported("EASY", {"category": LabelSet(("a", "b"))}, item)


def test_the_keyword_agent_matches_the_names_of_a_datasets_own_labels():
    labels = {"category": LabelSet(("card_arrival", "lost_or_stolen_card", "exchange_rate"))}
    item = Item(id="1", body="I think my card was stolen", labels={"category": "card_arrival"})
    observation = IT_TRIAGE.observe(start_imported("HARD", labels, item))
    assert IT_TRIAGE.agent("keyword")(observation) == {"category": "lost_or_stolen_card"}


@pytest.mark.parametrize(
    ("seed", "ticket_id"), [(42, "TKT-001"), (43, "TKT-002"), (0, "TKT-004"), (2**40, "TKT-005")]
)
def test_a_seed_always_gives_the_same_ticket(seed, ticket_id):
    assert start("it-triage", "EASY", seed=seed)[1].items[0].id == ticket_id


def test_the_tickets_come_three_to_a_category_with_every_priority():
    categories = ["HARDWARE", "SOFTWARE", "NETWORK", "SECURITY", "ACCESS"]
    assert [t.labels["category"] for t in TICKETS] == [c for c in categories for _ in range(3)]
    assert {t.labels["priority"] for t in TICKETS} == set(EXPECTED_HOURS)


@pytest.mark.parametrize("ticket", TICKETS, ids=lambda ticket: ticket.id)
def test_a_tickets_model_answer_earns_everything(ticket):
    environment, state = start("it-triage", "HARD", ticket_id=ticket.id)
    assert finish(environment, state, environment.baselines.oracle).score == 1.0


def test_neither_count_nor_position_tells_references_from_decoys():
    right_at = []
    for ticket in TICKETS:
        shown = [past["ticket_id"] for past in ticket.context["similar_tickets"]]
        assert len(shown) == 4
        right_at += [shown.index(right) for right in ticket.answer["similar_ticket_ids"]]
    counts = [right_at.count(position) for position in range(4)]
    assert max(counts) - min(counts) <= 1
