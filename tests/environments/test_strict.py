"""The strict profile's rules, in every environment."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.environments.offline import finish, start
from tests.environments.test_every_environment import any_action, every_task
from triage_gym_sdk.data import Dataset, Item, LabelSet
from triage_gym_sdk.episode import Setup
from triage_server.installed.registry import ENVIRONMENTS

every_dataset = pytest.mark.parametrize("dataset", ["builtin", "generated"])


def strict(name, task=None, **options):
    return start(name, task, profile="strict", **options)


@every_task
@every_dataset
def test_the_oracles_rewards_add_up_to_one(name, task, dataset):
    for seed in range(15):
        environment, state = strict(name, task, dataset=dataset, seed=seed)
        state = finish(environment, state, environment.baselines.oracle)
        assert (state.score, state.total_reward) == (1, 1)
        assert all(ticket.score == 1 for ticket in state.tickets)


@every_task
@every_dataset
def test_doing_nothing_earns_nothing(name, task, dataset):
    environment, state = strict(name, task, dataset=dataset)
    assert finish(environment, state, lambda state: {}).total_reward == 0


@every_task
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_any_actions_are_paid_their_score(name, task, data):
    environment, state = strict(name, task, dataset="generated")
    for action in data.draw(st.lists(any_action(environment, state), min_size=1, max_size=4)):
        if not state.done:
            state, grade = environment.step(state, action)
            assert 0 <= grade.reward <= environment.rules.reward_range[1]
            assert state.total_reward == state.score <= 1


def test_a_short_episode_is_still_worth_one():
    environment, state = strict("email-triage", "task_respond", episode_length=3)
    state = finish(environment, state, environment.baselines.oracle)
    assert [grade.reward for grade in state.grades] == [0.333333, 0.333334, 0.333333]


class TestItTriage:
    def grade(self, **changes):
        environment, state = strict("it-triage", "HARD", ticket_id="TKT-010")
        return environment.step(state, environment.baselines.oracle(state) | changes)[1]

    def test_the_first_answer_stands(self):
        environment, state = strict("it-triage", "HARD")
        assert environment.observe(state)["max_steps"] == 1
        assert environment.step(state, {"priority": "LOW"})[0].done

    def test_a_near_miss_on_priority_costs_it_the_hours(self):
        assert self.grade(priority="HIGH").reward == 0.6

    def test_a_wrong_category_costs_the_references_too(self):
        assert self.grade(category="OTHER").reward == 0.533333

    @pytest.mark.parametrize(
        ("named", "earned"),
        [
            (["TKT-011", "tkt-012"], 0.133333),
            (["TKT-011"], 0.066667),
            (["TKT-011", "TKT-012", "TKT-014"], 0.066667),
            (["TKT-011", "TKT-012", "TKT-014", "TKT-005"], 0),
            ([], 0),
        ],
    )
    def test_a_wrong_reference_cancels_a_right_one(self, named, earned):
        assert self.grade(similar_ticket_ids=named).components["similar_ticket_ids"] == earned

    @pytest.mark.parametrize(("guess", "score"), [("intent_5", 1), ("intent_6", 0)])
    def test_a_dataset_with_only_categories_is_right_or_wrong(self, guess, score):
        labels = {"category": LabelSet(tuple(f"intent_{n}" for n in range(77)))}
        dataset = Dataset(name="bank", origin="imported", labels=labels, sizes={"train": {"": 1}})
        setup = Setup(
            task="MEDIUM",
            seed=0,
            dataset=dataset,
            split="train",
            profile="strict",
            reward_version=1,
        )
        item = Item(id="1", body="Where is my card?", labels={"category": "intent_5"})
        assert ENVIRONMENTS["it-triage"].play(setup, [item], [{"category": guess}]).score == score


class TestSupportWorkflow:
    def play(self, *actions):
        environment, state = strict("support-workflow", "task_easy")
        steps = [{"action_type": k, "ticket_id": "T1", "payload": p} for k, p in actions]
        return environment.play(state.setup, state.items, steps)

    @pytest.mark.parametrize(
        ("kind", "right"), [("categorize", "technical"), ("set_priority", "medium")]
    )
    def test_nothing_tells_a_right_label_from_a_wrong_one_before_the_close(self, kind, right):
        wrong = "billing" if kind == "categorize" else "low"
        one, other = self.play((kind, right)), self.play((kind, wrong))
        assert (one.grades, one.score) == (other.grades, 0)

    def test_closing_pays_once_and_notes_never(self):
        note, close = ("add_note", "looked at it"), ("close", None)
        state = self.play(note, ("categorize", "technical"), note, close, close)
        assert [grade.reward for grade in state.grades] == [0, 0, 0, 0.35, 0]

    def test_closing_a_ticket_untouched_earns_nothing(self):
        assert self.play(("close", None)).score == 0

    def test_an_invalid_label_is_named(self):
        assert '"nonsense" is not valid' in self.play(("categorize", "nonsense")).grades[0].feedback


def test_a_grievance_earns_nothing_for_reasoning_and_is_not_told_what_was_expected():
    environment, state = strict("grievance-routing", "hard-routing")
    state, grade = environment.step(state, {"reasoning": "Because it is urgent."})
    assert (grade.reward, environment.compatibility.info(state)["expected"]) == (0, None)
