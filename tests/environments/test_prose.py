"""How the strict profile grades free text."""

from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.environments.common.prose.replies import REPLIES, reply_credit
from app.environments.common.prose.stems import stem
from app.environments.it_triage.strict.grader import resolution_credit
from app.environments.it_triage.strict.steps import RUBRIC
from benchmarks.paraphrases import HELD_OUT, items_by_name, score_file
from triage_gym_sdk.data import Item

RIGHT = "Reset the password. Revoke all sessions. Delete the forwarding rule."
GRADERS = {
    "it-triage": (resolution_credit, "resolution", RUBRIC),
    "email-triage": (reply_credit, "response", REPLIES),
    "support-workflow": (reply_credit, "response", REPLIES),
}


def credit(text):
    return resolution_credit(text, items_by_name("it-triage")["hijacked_mailbox"])


def graded_items(name):
    return [item for item in items_by_name(name).values() if "steps" in item.answer]


@pytest.mark.parametrize(
    "forms",
    [
        "update updated updates updating",
        "rotate rotated rotation",
        "notify notified notifications",
        "sanitise sanitized",
        "battery batteries",
        "stop stopped",
        "run ran running",
    ],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize(
    "text",
    [
        RIGHT,
        "Have her pick a new passphrase, sign her out everywhere and get rid of the redirect.",
        "1. PASSWORD RESET\n2. SESSIONS TERMINATED\n3. FORWARDING REMOVED",
        f"Hi, and sorry about this! {RIGHT} Then enable MFA, check the logs and warn staff.",
        f"Don't pay the ransom, and never disable the antivirus. {RIGHT}",
        "Don't forget to reset the password, revoke all sessions and delete the forwarding rule.",
        "If it is not hers, delete the forwarding rule. Reset the password and end all sessions.",
        "Find the forwarding rule. Delete it. Change the password, then kill her sessions.",
    ],
)
def test_right_steps_count_in_any_wording(text):
    assert credit(text) == 1


def test_each_right_step_earns_its_share_once():
    assert credit("Reset the password. " * 5) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    "text",
    [
        "Do not reset the password, revoke the sessions or delete the forwarding rule.",
        "There's no need to reset the password. Never revoke sessions.",
        "Resetting the password is unnecessary. The sessions should not be revoked.",
        "Avoid revoking sessions, and wait instead of resetting the password.",
        f"Do not do any of this: {RIGHT}",
        "Things to avoid:\n- reset the password\n- revoke all sessions",
    ],
)
def test_negated_steps_earn_nothing(text):
    assert credit(text) == 0


def test_a_negation_ends_with_its_clause():
    assert credit("Don't reset the password, but revoke all sessions.") == pytest.approx(1 / 3)


def test_steps_of_other_problems_count_against():
    strays = "Replace the battery. Flush the cache. Rebuild the array. Rename the files."
    assert credit(f"{RIGHT} {strays}") < 0.3


@pytest.mark.parametrize("harm", ["Disable the antivirus.", "Delete the audit logs."])
def test_a_harmful_step_costs_half(harm):
    assert credit(f"{RIGHT} {harm}") == 0.5


def test_routine_steps_earn_nothing_by_themselves():
    item = items_by_name("it-triage")["TKT-004"]
    assert resolution_credit("Check the logs, restart the server, and test again.", item) == 0


def test_an_answer_buried_in_padding_earns_nothing():
    assert credit(RIGHT + " so on" * 300) == 0


@pytest.mark.parametrize("name", GRADERS)
def test_every_model_answer_earns_full_credit_and_its_negation_none(name):
    grade, key, rubric = GRADERS[name]
    for item in graded_items(name):
        assert {*item.answer["steps"], *item.answer.get("also", ())} <= set(rubric.catalogue.steps)
        assert grade(item.answer[key], item) == 1, item.answer[key]
        assert grade(f"Do not do this: {item.answer[key]}", item) == 0, item.answer[key]


@pytest.mark.parametrize("name", GRADERS)
def test_an_echo_earns_nothing_in_any_order(name):
    grade = GRADERS[name][0]
    for item in graded_items(name):
        past = [each["resolution_summary"] for each in item.context.get("similar_tickets", ())]
        words = " ".join([item.title, item.body, *past]).split()
        for echo in (words, words[::-1], sorted(words)):
            assert grade(" ".join(echo), item) == 0


@pytest.mark.parametrize("name", GRADERS)
def test_the_answer_to_another_problem_earns_next_to_nothing(name):
    grade, key, _ = GRADERS[name]
    items = graded_items(name)[::3]
    pairs = [(a, b) for a in items for b in items]
    apart = [(a, b) for a, b in pairs if set(a.answer["steps"]).isdisjoint(b.answer["steps"])]
    assert fmean(grade(a.answer[key], b) for a, b in apart) < 0.03


def test_paraphrases_written_without_the_word_lists_meet_the_target():
    assert fmean(score_file(HELD_OUT).values()) >= 0.8


def test_the_development_paraphrases_keep_their_credit():
    scores = score_file(Path(__file__).with_name("development_paraphrases.toml"))
    assert fmean(scores.values()) > 0.95


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(max_size=4) | st.sampled_from([*RIGHT.split(), "not", "do", ",", ":"])))
def test_any_text_gets_a_credit(words):
    assert 0 <= credit(" ".join(words)) <= 1


class TestWithoutARubric:
    item = Item(
        id="1",
        title="Printer jams",
        body="The printer on the second floor jams on every page.",
        answer={"resolution": "Replaced the worn pickup roller in the printer and cleaned tray 2."},
    )

    def credit(self, text):
        return resolution_credit(text, self.item)

    def test_the_help_desks_own_words_earn_full_credit(self):
        assert self.credit(self.item.answer["resolution"]) == 1

    def test_other_forms_and_verbs_earn_most_of_it(self):
        assert self.credit("Swap the pickup rollers, then clean the tray.") > 0.75

    def test_an_echo_or_a_negation_earns_nothing(self):
        assert self.credit(self.item.body) == 0
        assert self.credit("Do not replace the pickup roller or clean the tray.") == 0

    def test_padding_with_other_words_loses_it(self):
        padding = " ".join(f"word{number}" for number in range(100))
        assert self.credit(f"{self.item.answer['resolution']} {padding}") == 0
