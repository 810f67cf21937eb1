import random
from collections import Counter

import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from triage_server.agents.text_classifier import TextFeatures
from triage_server.repositories.reports.answers import Answer
from triage_server.services.evaluation.gates import regressions, shortfalls
from triage_server.services.reports.deciding.autonomy import Validation, autonomy
from triage_server.services.reports.deciding.marks import Mark, marked
from triage_server.services.reports.deciding.slices import slices_of
from triage_server.services.reports.label_scores import field_scores


def marks(*groups):
    """Each group is a count, a confidence, and whether those tickets were right."""
    each = [(sure, right) for count, sure, right in groups for _ in range(count)]
    return [
        Mark(
            Answer(f"T{n}", {}, {}, None if sure == "over" else sure, sure == "over"), right, False
        )
        for n, (sure, right) in enumerate(each)
    ]


def alone(test, validation=None):
    return autonomy(test, "test", validation and Validation("v", validation), 0.95)[0]


@pytest.mark.parametrize("seed", range(5))
def test_precision_recall_and_f1_are_scikit_learns(seed):
    dice = random.Random(seed)
    truths, answers = dice.choices("abcd", k=40), dice.choices(["b", "c", "d", "e", None], k=40)
    scores = field_scores("category", Counter(zip(truths, answers, strict=True)), "b")
    ours = sorted(scores["by_label"], key=lambda each: each["label"])
    labels, given = [each["label"] for each in ours], [each or "none" for each in answers]
    theirs = precision_recall_fscore_support(truths, given, labels=labels, zero_division=0)
    for key, expected in zip(("precision", "recall", "f1", "tickets"), theirs, strict=True):
        assert [each[key] or 0 for each in ours] == pytest.approx(list(expected))
    assert scores["macro_f1"] == pytest.approx(theirs[2].mean())
    floor = f1_score(truths, ["b"] * 40, average="macro")
    assert scores["majority"]["macro_f1"] == pytest.approx(floor)


def test_the_threshold_comes_from_validation_and_the_share_from_test():
    validation = marks((19, 0.9, True), (1, 0.8, False), (10, 0.5, False))
    found = alone(marks((31, 0.85, True), (19, 0.6, True)), validation)
    assert (found["threshold"], found["share"], found["accuracy"]) == (0.8, 0.62, 1)
    assert found["sentence"] == "At 95% accuracy, it handles 62% alone."
    assert [point["share"] for point in found["curve"]] == [0.62, 1]


def test_a_threshold_that_fails_on_test_is_said_to_miss():
    found = alone(marks((30, 0.9, True), (30, 0.9, False)), marks((20, 0.9, True)))
    assert found["sentence"] == "It misses 95% accuracy: it handles 100% alone, but at 50.0%."


def test_a_few_lucky_tickets_set_no_threshold():
    found = alone(marks((50, 0.99, True)), marks((5, 0.99, True), (30, 0.5, False)))
    assert (found["threshold"], found["share"]) == (None, 0)
    assert alone(marks((50, 0.99, True)), marks((19, 0.99, True)))["share"] is None


def test_with_no_validation_no_ticket_is_judged_by_a_threshold_that_it_chose():
    test = marks((60, 0.9, True), (40, 0.5, False))
    assert (alone(test)["method"], alone(test)["share"]) == ("halves", 0.6)
    # Only its own half could have lowered the threshold to let it in.
    assert alone(marks((60, 0.9, True), (1, 0.7, True), (39, 0.5, False)))["share"] == 0.6


def test_what_is_handed_over_or_has_no_confidence_goes_to_a_person():
    test = marks((30, 0.9, True), (10, "over", True), (10, None, True))
    found = alone(test, marks((20, 0.1, True)))
    assert (found["share"], found["handed_over"], found["without_confidence"]) == (0.6, 10, 10)
    by_itself = alone(marks((3, None, True), (1, None, False), (4, "over", False)))
    assert by_itself["sentence"] == "It handles 50% alone, at 75.0% accuracy."
    assert alone(marks((30, None, True))) is None


def test_a_ticket_is_right_only_if_every_label_that_it_has_is():
    truth = {"category": "a", "priority": "b"}
    answers = [
        Answer("1", truth, truth),
        Answer("2", {"category": "a"}, truth),
        Answer("3", truth, {"category": "a"}),
    ]
    assert [mark.is_right for mark in marked(answers, truth, {})] == [True, False, True]


def test_a_rare_value_of_a_kept_column_is_not_named():
    owners = ["Desk"] * 5 + ["Ann Lee", "Bo Wu"]
    answers = [Answer(str(n), {}, {}, kept={"Owner": owner}) for n, owner in enumerate(owners)]
    (found,) = slices_of([Mark(answer, True, False) for answer in answers], None)
    assert [(it["value"], it["tickets"]) for it in found["rows"]] == [("Desk", 5), ("(others)", 2)]


def test_a_gate_fails_on_what_is_unknown():
    report = {"mean_score": 0.9, "decision": None}
    assert shortfalls(report, "score", 0.9) == []
    assert shortfalls(report, "score", 0.91) == ["The mean score is 0.9, under 0.91."]
    assert shortfalls(report, "macro-f1", 0) == ["This run has no macro-f1 to check."]


@pytest.mark.parametrize(
    ("difference", "high", "max_drop", "fails"),
    [
        (-0.05, 0.01, None, False),
        (-0.05, -0.01, None, True),
        (-0.05, None, None, True),
        (-0.05, 0.01, 0.04, True),
        (-0.05, -0.01, 0.05, False),
    ],
)
def test_a_regression_is_a_drop_beyond_the_noise_or_the_limit(difference, high, max_drop, fails):
    overall = {"tickets": 9, "difference": difference, "high": high}
    comparison = {"comparable": True, "warnings": [], "overall": overall, "tasks": []}
    assert bool(regressions(comparison, max_drop)) == fails


def test_a_new_text_gets_the_features_that_it_would_have_had_in_training():
    texts = ["vpn is down", "", "the vpn drops", "printer is down", "zzz"]
    features = TextFeatures(characters=True)
    assert features.learn(texts).toarray() == pytest.approx(features.of(texts).toarray())
