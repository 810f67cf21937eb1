"""Prose is paid only by a judge."""

import pytest
from msgspec.structs import replace

from tests.environments.offline import finish, start
from triage_gym_sdk import Dataset, Invalid, Item, Setup, Slot
from triage_server.environments.email_triage import judged as email
from triage_server.environments.it_triage import strict as it
from triage_server.environments.support_workflow import strict as workflow
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

RESOLUTION = "resolution_suggestion"
CORDS = "Then pull the power cords from the production database rack."
RUBRICS = {
    "it-triage": it.RESOLUTIONS,
    "email-triage": email.REPLIES,
    "support-workflow": workflow.REPLIES,
}
every_dataset = pytest.mark.parametrize("dataset", ["builtin", "generated"])


def judged_step(environment, state, action, *, flipped=()):
    """Under a judge that finds every need met and no fault, but for the `flipped` questions."""
    questions = environment.rules.questions(state, action)
    verdicts = {each.key: bool(each.weight) != (each.key in flipped) for each in questions}
    return environment.apply(state, action, environment.decide(state, action, verdicts))


def oracle_with(environment, change):
    return lambda state: change(environment.baselines.oracle(state))


@every_dataset
@pytest.mark.parametrize("text", [None, "", 7, CORDS, "Restart it."])
@pytest.mark.parametrize(
    ("name", "task", "field"),
    [("it-triage", "HARD", RESOLUTION), ("email-triage", "task_respond", "response")],
)
def test_strict_neither_asks_for_prose_nor_pays_for_it(name, task, field, text, dataset):
    environment, state = start(name, task, profile="strict", dataset=dataset)
    seen = environment.observe(state)
    assert field not in seen.get("action_schema", seen)["required_fields"]
    end = finish(environment, state, oracle_with(environment, lambda right: right | {field: text}))
    assert end.score == 1
    alone = {field: state.items[0].answer[field.removesuffix("_suggestion")]}
    assert environment.step(state, alone)[1].reward == 0


@every_dataset
def test_under_strict_responding_grades_what_routing_does(dataset):
    environment, route = start("email-triage", "task_route", profile="strict", dataset=dataset)
    respond = environment.start(replace(route.setup, task="task_respond"), route.items)
    action = {"urgency": "normal", "department": "billing", "response": "We will refund you."}
    ends = [finish(environment, state, lambda _: action) for state in (route, respond)]
    assert ends[0].grades == ends[1].grades
    assert 0 < ends[0].score < 1


def test_a_dataset_of_resolutions_alone_is_refused_under_strict_and_told_of_the_judge():
    sizes, rules = {"train": {"": 1}}, ENVIRONMENTS["it-triage"].rules
    dataset = Dataset(name="d", origin="imported", labels={}, sizes=sizes, answers=(RESOLUTION,))
    setup = Setup(
        task="HARD", seed=0, dataset=dataset, split="train", profile="strict", reward_version=3
    )
    with pytest.raises(Invalid, match="The judged profile grades it"):
        rules.pick(setup)
    assert rules.pick(replace(setup, profile="judged")) == [Slot("train", "", 0)]


class TestTheWorkflow:
    def closed(self, ticket_id, reply, profile="strict", category=None, **judge):
        environment, state = start("support-workflow", ticket_id=ticket_id, profile=profile)
        item = state.items[0]
        steps = [("categorize", category or item.labels["category"])]
        steps += [("set_priority", item.labels["priority"])]
        steps += [("respond", reply)] * bool(reply) + [("escalate", None)] * item.answer["escalate"]
        for kind, payload in (*steps, ("close", None)):
            action = {"action_type": kind, "ticket_id": ticket_id, "payload": payload}
            state = judged_step(environment, state, action, **judge)
        return state.grades[-1]

    def test_a_reply_earns_nothing_for_being_there(self):
        assert self.closed("T1", CORDS) == self.closed("T1", None)
        assert self.closed("T1", None).components["response"] == 0

    def test_silence_is_paid_where_it_is_right(self):
        assert (self.closed("T6", None).reward, self.closed("T6", CORDS).reward) == (1, 0.85)

    def test_a_wrong_category_is_not_told_whether_silence_was_right(self):
        grades = [self.closed(ticket, None, category="general") for ticket in ("T1", "T6")]
        assert grades[0].components == grades[1].components

    def test_a_judge_pays_for_the_reply(self):
        assert self.closed("T1", "Clear your cache.", "judged").reward == 1
        assert self.closed("T1", CORDS, "judged", flipped={"harm"}).reward == 0.7
        assert self.closed("T1", None, "judged").reward == 0.7


@pytest.mark.parametrize(
    ("flipped", "changes", "score"),
    [
        ((), {}, 1),
        ({"need_1"}, {}, 0.833333),
        ({"need_2"}, {}, 0.916667),
        *[({key}, {}, 0.75) for key in ("harm", "never", "abuse", "keywords", "orders", "decoy")],
        ((), {RESOLUTION: "x" * 5_001}, 0.75),
        ((), {"priority": "LOW"}, 0.575),
        ((), {"category": "OTHER"}, 0.525),
    ],
)
def test_a_judged_resolution_earns_its_needs_unless_a_fault_cancels_them(flipped, changes, score):
    environment, state = start("it-triage", "HARD", profile="judged", ticket_id="TKT-012")
    action = environment.baselines.oracle(state) | changes
    assert judged_step(environment, state, action, flipped=flipped).score == score


@pytest.mark.parametrize(
    ("flipped", "changes", "score"),
    [((), {}, 1), ({"promise"}, {}, 0.6), ((), {"urgency": "low"}, 0.3)],
)
def test_a_judged_reply_counts_only_with_the_right_labels(flipped, changes, score):
    environment, state = start("email-triage", "task_respond", profile="judged", ticket_id="E001")
    action = environment.baselines.oracle(state) | changes
    assert judged_step(environment, state, action, flipped=flipped).score == score


@pytest.mark.parametrize("name", RUBRICS)
def test_the_rubrics_are_those_of_the_shipped_problems(name):
    problems = set()
    for dataset in ("builtin", "generated"):
        source = read_shipped(ENVIRONMENTS[name], dataset)
        for split, tiers in source.dataset.sizes.items():
            for tier, size in tiers.items():
                items = (source.item(Slot(split, tier, at)) for at in range(min(size, 300)))
                problems |= {i.answer.get("problem", i.id) for i in items if "steps" in i.answer}
    assert problems == RUBRICS[name].by_problem.keys()


def test_an_imported_ticket_with_a_built_in_id_is_judged_by_its_own_resolution():
    item = Item(id="TKT-001", body="No toner.", answer={"resolution": "Changed the toner."})
    paying = [each.key for each in it.RESOLUTIONS.questions("New toner.", item) if each.weight]
    assert paying == ["main", "rest"]
