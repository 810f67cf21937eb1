"""What holds for each environment that has a published original, on its built-in data."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from msgspec.structs import replace

from tests.environments.offline import finish, prompt, start, told
from triage_gym_sdk import PUBLISHED, schema_of
from triage_server.installed.registry import ENVIRONMENTS

every_task = pytest.mark.parametrize(
    ("name", "task"),
    [
        (environment.name, task.name)
        for environment in ENVIRONMENTS.values()
        if PUBLISHED in environment.rules.profiles
        for task in dict.fromkeys((*environment.rules.tasks, environment.rules.task(None)))
    ],
)

ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.sampled_from([10**400, "1e999", "nan", "\x00", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def as_sent(value):
    return msgspec.json.decode(msgspec.json.encode(value))


def any_action(environment, state):
    """Real fields with real or arbitrary values, so that the graders' deeper paths are reached."""
    dataset = state.setup.dataset
    labels = [label for labels in dataset.labels.values() for label in labels.values]
    plausible = {"ticket_id": [item.id for item in state.items]}
    fields = {
        field: st.sampled_from(schema.get("enum") or plausible.get(field, labels)) | ANY_JSON
        for field, schema in environment.presentation.action_schema(dataset)["properties"].items()
    }
    return st.fixed_dictionaries({}, optional={**fields, "unknown": ANY_JSON})


@every_task
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_any_json_object_is_graded_within_the_reward_range(name, task, data):
    environment, state = start(name, task)
    low, high = environment.rules.reward_range
    for action in data.draw(st.lists(any_action(environment, state), min_size=1, max_size=4)):
        if state.done:
            break
        state, grade = environment.step(state, action)
        assert low <= grade.reward <= high
        assert grade.feedback
        assert 0 <= state.score <= 1
        assert all(0 <= (ticket.score or 0) <= 1 for ticket in state.tickets)
        assert prompt(environment, state)


@every_task
def test_the_oracle_scores_one_and_leaves_every_ticket_rightly_labelled(name, task):
    for seed in range(10):
        environment, state = start(name, task, seed=seed)
        state = finish(environment, state, environment.baselines.oracle)
        assert state.score == 1.0
        assert {grade.ticket_id for grade in state.grades} == {item.id for item in state.items}
        for item, ticket in zip(state.items, state.tickets, strict=True):
            assert (ticket.status, ticket.score) == ("closed", 1.0)
            assert ticket.labels and ticket.labels.items() <= item.labels.items()


@every_task
def test_observations_and_keyword_actions_fit_their_schemas(name, task):
    environment, state = start(name, task)
    observations = Draft202012Validator(schema_of(environment.presentation.observation))
    actions = Draft202012Validator(environment.presentation.action_schema(state.setup.dataset))
    actions.validate(environment.presentation.example_action)
    reward = None
    while True:
        observation = as_sent(environment.observe(state))
        observations.validate(observation | {"reward": reward, "done": state.done})
        assert prompt(environment, state)
        if state.done:
            break
        action = environment.agent("keyword")(observation)
        actions.validate(action)
        state, grade = environment.step(state, action)
        reward = grade.reward


@every_task
def test_the_prompt_holds_the_ticket_the_policy_and_the_form_of_the_answer(name, task):
    environment, state = start(name, task)
    dataset = replace(state.setup.dataset, policy="Printers always come first.")
    state = environment.start(replace(state.setup, dataset=dataset), state.items)
    shown = prompt(environment, state)
    fields = [f'"{field}"' for field in environment.baselines.oracle(state)]
    for expected in (state.items[0].body, dataset.policy, *fields):
        assert expected in shown


@every_task
def test_what_a_reset_shows_does_not_depend_on_the_true_labels(name, task):
    environment, state = start(name, task)
    lowest = {field: labels.values[0] for field, labels in state.setup.dataset.labels.items()}
    relabelled = environment.start(state.setup, [replace(i, labels=lowest) for i in state.items])
    assert told(environment, relabelled) == told(environment, state)


@every_task
def test_an_episode_can_be_picked_from_a_split_too_vast_to_list(name, task):
    environment, state = start(name, task)
    sizes = {"test": dict.fromkeys(state.setup.dataset.sizes["train"], 10**15)}
    setup = replace(state.setup, split="test", dataset=replace(state.setup.dataset, sizes=sizes))
    slots = set(environment.rules.pick(setup))
    assert len(slots) == len(state.items)
    assert {slot.split for slot in slots} == {"test"}
