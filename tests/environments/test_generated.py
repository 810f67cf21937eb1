"""What holds for every generator of single tickets, and for IT triage's pairs and policy."""

import re
from collections import Counter, defaultdict
from functools import cache
from hashlib import sha256
from itertools import combinations, pairwise

import msgspec
import pytest

from tests.environments.offline import start
from triage_gym_sdk.data import SPLITS, Item, Slot
from triage_gym_sdk.generation import Shuffle
from triage_server.environments.it_triage.generated.facts import Facts
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

GOLDEN = {
    "it-triage": "f7aed1d4141f36ad",
    "support-workflow": "95312001417801fa",
    "email-triage": "35b3b3a060cc3f22",
    "grievance-routing": "c5c89d00a7d4c36b",
    "smart-inbox": "e6290e89e126e2ae",
}
every_environment = pytest.mark.parametrize("name", GOLDEN)


def source(name="it-triage"):
    return read_shipped(ENVIRONMENTS[name], "generated")


@cache
def sample(name, split):
    tiers = list(source(name).dataset.sizes[split])
    count = 3000 if name == "it-triage" else 900
    return [source(name).item(Slot(split, tiers[at % len(tiers)], at)) for at in range(count)]


def sentences(item):
    parts = re.split(r"(?<=[.!?])\s+|\n", f"{item.title}\n{item.body}".lower())
    return [part for part in parts if len(part.split()) > 3]


def digest(name):
    items = [item for split in SPLITS for item in sample(name, split)[:200]]
    released = [{k: v for k, v in msgspec.to_builtins(i).items() if k != "scene"} for i in items]
    return sha256(msgspec.json.encode(released)).hexdigest()[:16]


@every_environment
def test_a_slot_gives_the_same_item_in_every_release(name):
    assert digest(name) == GOLDEN[name]


@every_environment
def test_items_are_small_plain_json_with_nothing_left_to_fill_in(name):
    labels = source(name).dataset.labels
    for item in (item for split in SPLITS for item in sample(name, split)):
        stored = msgspec.json.encode(item)
        assert len(stored) < 3100
        assert msgspec.json.decode(stored, type=Item) == item
        assert not re.search(r"[{}|]", item.title + item.body)
        assert item.labels.keys() == labels.keys()
        assert all(label in labels[field].values for field, label in item.labels.items())


@every_environment
def test_an_id_leads_back_to_its_slot(name):
    generator = source(name)
    for split, tiers in generator.dataset.sizes.items():
        for tier, size in tiers.items():
            for slot in (Slot(split, tier, 0), Slot(split, tier, size - 1)):
                known = generator.item(slot).id
                assert generator.locate(known) == slot
    for unknown in ("", "TKT-001", known + "0", known[:-7] + "9999999", known + "\n"):
        assert generator.locate(unknown) is None


@every_environment
def test_splits_share_no_problem_and_no_sentence(name):
    problems = [{item.answer["problem"] for item in sample(name, split)} for split in SPLITS]
    wording = [{s for item in sample(name, split) for s in sentences(item)} for split in SPLITS]
    assert sum(map(len, problems)) >= (60 if name == "it-triage" else 20)
    for one, other in (*combinations(problems, 2), *combinations(wording, 2)):
        assert not one & other


@every_environment
def test_the_observation_states_the_policy(name):
    environment, state = start(name, dataset="generated", profile="strict")
    policy = source(name).dataset.policy
    assert policy and policy in environment.observe(state)["task_description"]


@pytest.mark.parametrize("split", SPLITS)
def test_it_labels_are_balanced(split):
    items = sample("it-triage", split)
    for field, labels in source().dataset.labels.items():
        counts = Counter(item.labels[field] for item in items)
        for value in labels.values:
            assert counts[value] / len(items) == pytest.approx(1 / len(labels.values), abs=0.035)


def test_it_tickets_hardly_ever_repeat():
    assert len({item.body for item in sample("it-triage", "train")}) > 2990


@pytest.mark.parametrize(
    ("facts", "priority"),
    [
        (Facts(), "LOW"),
        (Facts(reported_twice=True), "LOW"),
        (Facts(due_soon=True), "MEDIUM"),
        (Facts(work_stopped=True, many_people=True), "HIGH"),
        (Facts(work_stopped=True, many_people=True, due_soon=True), "CRITICAL"),
        (Facts(breach=True), "HIGH"),
        (Facts(breach=True, work_stopped=True, due_soon=True), "CRITICAL"),
    ],
)
def test_priority_follows_the_stated_policy(facts, priority):
    assert facts.priority() == priority


def test_a_third_report_goes_to_management_unless_it_is_security_or_network():
    for item in sample("it-triage", "train"):
        escalates = "reported_twice" in item.answer["facts"]
        exempt = item.labels["category"] in ("SECURITY", "NETWORK")
        assert (item.labels["assigned_team"] == "MANAGEMENT") == (escalates and not exempt)


def test_a_ticket_and_its_twin_differ_in_one_fact_and_one_label():
    for item in sample("it-triage", "test")[:400]:
        twin = source().item(source().locate(item.answer["pair"]))
        assert twin.answer["pair"] == item.id
        assert set(item.answer["facts"]) ^ set(twin.answer["facts"]) == {
            item.answer["pair_differs_in"]
        }
        assert (item.title, item.context) == (twin.title, twin.context)
        assert item.body != twin.body
        assert len(set(sentences(item)) - set(sentences(twin))) <= 2
        assert len(item.labels.items() - twin.labels.items()) == 1


def accuracy_from(clues, labels):
    """Learn the likeliest label for each clue on half of the items, and try it on the rest."""
    half = len(labels) // 2
    seen = defaultdict(Counter)
    for clue, label in zip(clues[:half], labels[:half], strict=True):
        seen[clue][label] += 1
    guesses = {clue: counts.most_common(1)[0][0] for clue, counts in seen.items()}
    tried = list(zip(clues[half:], labels[half:], strict=True))
    return sum(guesses.get(clue) == label for clue, label in tried) / len(tried)


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("field", ["priority", "category", "assigned_team"])
def test_no_id_length_or_order_gives_an_it_label_away(split, field):
    items = sample("it-triage", split)
    labels = [item.labels[field] for item in items]
    chance = 1 / len(set(labels))
    for clues in (
        [int(item.id[4:]) % 12 for item in items],
        [len(item.body) // 50 for item in items],
        [None, *(before for before, _ in pairwise(labels))],
        [item.context["similar_tickets"][0]["title"] for item in items],
    ):
        assert accuracy_from(clues, labels) < chance + 0.05


def test_a_related_ticket_is_as_likely_in_any_place_and_with_any_id():
    places, ranks = Counter(), Counter()
    for item in sample("it-triage", "test"):
        listed = [ticket["ticket_id"] for ticket in item.context["similar_tickets"]]
        assert len(set(listed)) == 8 and item.answer["similar_ticket_ids"]
        for related in item.answer["similar_ticket_ids"]:
            places[listed.index(related)] += 1
            ranks[sorted(listed).index(related)] += 1
    for counts in (places, ranks):
        assert max(counts.values()) / counts.total() < 1 / 8 + 0.025


@pytest.mark.parametrize("size", [1, 2, 97, 100])
def test_a_shuffle_reaches_every_position_and_can_be_undone(size):
    shuffle = Shuffle(size, "key")
    moved = [shuffle.forward(at) for at in range(size)]
    assert sorted(moved) == list(range(size))
    assert [shuffle.backward(at) for at in moved] == list(range(size))
