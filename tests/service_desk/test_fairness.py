"""Every case can be won from what is shown, and none by its text alone."""

from statistics import fmean

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from tests.service_desk.desk import SCENARIOS, case_of, game, games, score, ticket_of
from triage_gym_sdk.world import Case, Draw, Ticket
from triage_gym_sdk.world.audit.proofs import prove_each, prove_twists
from triage_gym_sdk.world.entries import Closing
from triage_server.environments.service_desk.generation import is_held_out, twists_of

TEXTS = SCENARIOS.files


@pytest.mark.parametrize("task", ["fix", "request", "shift", "project"])
@pytest.mark.parametrize("name", ["solvable", "grounded"])
def test_the_reference_play_wins_at_every_level_from_what_is_shown(task, name):
    seeds = range(1 if task == "shift" else 6)
    draws = [
        Draw(task, level, split, seed)
        for level in range(1, 11)
        for split in ("train", "test")
        for seed in seeds
    ]
    assert prove_each(SCENARIOS, name, draws).fault is None


def test_each_fault_is_won_under_each_of_its_symptoms():
    for kind, fault in TEXTS.faults.items():
        for symptom in fault.symptoms:
            (each,) = games("fix", 4, kind, wanted=lambda g, s=symptom: case_of(g).topic == s)
            assert score(each.played()) == 1, (kind, symptom)


def test_each_of_at_least_40_twists_needs_judgement():
    named = [(task, name) for task in ("fix", "request") for name in twists_of(TEXTS, task, "test")]
    assert len(named) == len(TEXTS.twists) >= 40
    draws = [Draw(task, 6, "test", seed, (name,), True) for task, name in named for seed in (0, 1)]
    assert prove_twists(SCENARIOS, draws).fault is None


def test_a_classifier_on_the_text_can_not_tell_a_twist_from_its_twin():
    drawn = [game(task, 10, seed) for task in ("fix", "request") for seed in range(400)]
    drawn = [each for each in drawn if case_of(each).twist]
    texts = [str(ticket_of(each).in_full) for each in drawn]
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression())
    assert fmean(cross_val_score(model, texts, [case_of(g).is_twisted for g in drawn])) < 0.56


def test_the_top_shift_has_40_tickets_15_twists_and_hours_to_spare():
    for seed in range(3):
        done = game("shift", 10, seed).played()
        cases = done.db[Case].values()
        assert len(cases) == 40 and sum(case.is_twisted for case in cases) >= 15
        assert min(done.db[Ticket][c.id].due - c.at for c in done.db[Closing].values()) > 120


@pytest.mark.parametrize("task", ["fix", "request", "shift", "project"])
@pytest.mark.parametrize("level", [1, 10])
def test_a_third_of_test_is_of_kinds_that_train_never_shows(task, level):
    def held_out(split):
        count = 12 if (task, level) == ("shift", 10) else 250
        cases = [
            c for n in range(count) for c in game(task, level, n, split=split).db[Case].values()
        ]
        return fmean(any(is_held_out(TEXTS, k) for k in (*c.kinds, c.twist) if k) for c in cases)

    assert held_out("train") == 0
    assert held_out("test") >= 1 / 3


def test_a_long_shift_of_one_kind_is_made_and_won():
    assert score(game("shift", 10, 0, "group_is_nested").played()) == 1
