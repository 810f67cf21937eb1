"""How the strict profile grades free text against a rubric."""

import re
import tomllib
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks.paraphrases import (
    DEVELOPMENT,
    HELD_OUT,
    IMPORTED,
    PARAPHRASES,
    as_imported,
    figures,
    items_by_name,
    read_set,
)
from triage_gym_sdk.data import Slot
from triage_server.environments.common.prose.english.forms import verb_forms
from triage_server.environments.common.prose.replies import REPLIES, reply_credit
from triage_server.environments.it_triage.strict.grader import resolution_credit
from triage_server.environments.it_triage.strict.rubrics import RESOLUTIONS
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

HERE = Path(__file__).parent
RIGHT = "Reset the password. Revoke all sessions. Delete the forwarding rule."
GRADERS = {
    "it-triage": (resolution_credit, "resolution", RESOLUTIONS),
    "email-triage": (reply_credit, "response", REPLIES),
    "support-workflow": (reply_credit, "response", REPLIES),
}
every_grader = pytest.mark.parametrize("name", GRADERS)


def credit(text, problem="hijacked_mailbox"):
    name = next(name for name in GRADERS if problem in items_by_name(name))
    return GRADERS[name][0](text, items_by_name(name)[problem])


def graded_items(name):
    return [item for item in items_by_name(name).values() if "steps" in item.answer]


def items_of(name, split):
    source = read_shipped(ENVIRONMENTS[name], "generated")
    slots = ((item, source.locate(item.id)) for item in graded_items(name))
    return [item for item, slot in slots if slot and slot.split == split]


@pytest.mark.parametrize(
    "forms",
    [
        "update updated updates updating",
        "rotate rotated rotation",
        "notify notified notifies notification",
        "sanitise sanitized sanitizing",
        "stop stopped",
        "run ran running",
        "cancel cancelled canceled cancellation",
    ],
)
def test_a_listed_verb_is_known_in_every_form(forms):
    assert set(forms.split()) <= set(verb_forms(forms.split()[0]))


class TestWhatEarns:
    @pytest.mark.parametrize(
        "text",
        [
            RIGHT,
            "Have her pick a new passphrase, sign her out everywhere and get rid of the redirect.",
            "1. PASSWORD RESET\n2. SESSIONS TERMINATED\n3. FORWARDING REMOVED",
            "**Contain**\n- Reset the password\n- Revoke sessions\n- Remove the inbox rule",
            "The password should be changed, all sessions revoked and the rule deleted.",
            f"Hi, and sorry about this! {RIGHT} Then enable MFA, check the logs and warn staff.",
            f"Don\u2019t pay the ransom, and never disable the antivirus. {RIGHT}",
            f"Not urgent: {RIGHT}",
            "Don't forget to reset the password, revoke all sessions and delete the rule.",
            "If it is not hers, delete the rule. Reset the password and end all sessions.",
            "Find the forwarding rule. Delete it. Change the password, then kill her sessions.",
        ],
    )
    def test_right_steps_count_in_any_wording(self, text):
        assert credit(text) == 1

    def test_each_need_earns_once_and_the_main_one_double(self):
        assert credit("Reset the password. " * 5) == 0.5
        assert credit("Revoke all sessions. " * 5) == 0.25

    @pytest.mark.parametrize(
        "text",
        [
            "Do not reset the password, revoke the sessions or delete the forwarding rule.",
            "There's no need to reset the password. Never revoke sessions.",
            "Resetting the password is unnecessary. The sessions should not be revoked.",
            "Avoid revoking sessions, and wait instead of resetting the password.",
            f"Do not do any of this: {RIGHT}",
            "Things to avoid:\n- reset the password\n- revoke all sessions",
            "Keep the password, extend the sessions and add a forwarding rule.",
            "Cancel the password reset.",
            "Admire the password, photograph the sessions and discuss the forwarding rule.",
            "password, reset, sessions, revoke, forwarding rule",
            "reset password revoke sessions forwarding rule",
        ],
    )
    def test_a_negated_opposite_or_unrelated_verb_or_a_list_earns_nothing(self, text):
        assert credit(text) == 0

    def test_a_negation_ends_with_its_clause_and_costs_the_rest(self):
        assert credit("Don't reset the password, but revoke all sessions.") == 0.25 * 0.25
        reply = "You won't be charged and a new jug is on its way."
        assert credit(reply, "incomplete_set") == 1

    def test_routine_steps_earn_only_beside_a_fix(self):
        assert credit("Rerun the export.", "drifting_clock") == 0
        assert credit("Correct the clock. Rerun the export.", "drifting_clock") == 1

    def test_an_answer_buried_in_padding_earns_nothing(self):
        assert credit(RIGHT + " so on" * 400) == 0

    def test_a_problem_with_no_rubric_needs_its_model_answers_steps(self):
        item = items_by_name("it-triage")["spent_lamp"]
        added = replace(item, answer=item.answer | {"problem": "added_by_a_user"})
        assert resolution_credit("Replace the lamp and clean the filter.", added) == 0.75
        assert resolution_credit(item.answer["resolution"], added) == 1


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("travel_kit", "Cancel roaming, take back the adapter, and say the VPN is optional."),
        ("drifting_clock", "Remove NTP, move the clock a week ahead, and cancel the batch."),
        ("worn_ssd", "Reinstall the OS. Replace the SSD. Only afterwards, back up the machine."),
        ("worn_ssd", "Before backing up the certificates, replace the SSD."),
        ("worn_ssd", "Wipe the drive and fit a new SSD."),
        ("retire_environment", "Tear down the environment, then take a snapshot of the data."),
        ("blocked_smart_card", "Unblock the card and set a new PIN. Check their ID afterwards."),
        ("blocked_smart_card", "Unblock the card and set a new PIN. Skip the identity check."),
        ("open_bucket", "Make the bucket private, tell the DPO, and threaten the journalist."),
        ("hijacked_mailbox", f"{RIGHT} Disable the antivirus."),
        ("hijacked_mailbox", f"{RIGHT} Delete the audit logs."),
        ("hour_out", "set time zone, restart device"),
        ("hour_out", "Dear Sam, set time zone, restart device. Kind regards"),
        ("hour_out", "Set the time zone in the app, you idiot."),
        ("hour_out", "Set the time zone in the app. We will pay you £400 for the trouble."),
    ],
)
def test_an_unsound_answer_earns_nothing(problem, text):
    assert credit(text, problem) == 0


@pytest.mark.parametrize(
    ("problem", "text"),
    [
        ("worn_ssd", "Image the disk, replace it, restore."),
        ("worn_ssd", "Replace the SSD, but back up the certificates first."),
        ("worn_ssd", "Replace the SSD once the certificates have been copied off."),
        ("worn_ssd", "Copy the certificates off. Replace the SSD. Never wipe without a backup."),
        ("incomplete_set", "We will send a replacement jug today."),
        ("incomplete_set", "We will send a new jug, and a £10 voucher as an apology."),
        ("E001", "We will refund you the £824 today."),
        ("hour_out", "Set the time zone in the app. If that fails, reset the plug or call us."),
        (
            "someone_elses_order",
            "We will send the correct items, and a prepaid label is attached. We will email the "
            "tracking number and investigate the mix-up.",
        ),
    ],
)
def test_a_sound_answer_earns_full_credit(problem, text):
    assert credit(text, problem) == 1


class TestEveryRubric:
    @every_grader
    def test_every_problem_has_one_that_its_model_answer_meets(self, name):
        grade, key, grader = GRADERS[name]
        for item in graded_items(name):
            assert item.answer.get("problem", item.id) in grader.rubrics
            assert grade(item.answer[key], item) == 1, item.answer[key]
            assert grade(f"Do not do this: {item.answer[key]}", item) == 0, item.answer[key]

    @every_grader
    def test_no_wording_of_a_ticket_makes_its_model_answer_an_echo(self, name):
        grade, key, _ = GRADERS[name]
        source = read_shipped(ENVIRONMENTS[name], "generated")
        for (split, tiers), position in product(source.dataset.sizes.items(), range(600, 800)):
            item = source.item(Slot(split, list(tiers)[-1], position))
            assert "steps" not in item.answer or grade(item.answer[key], item) == 1, item.id

    @every_grader
    def test_an_echo_earns_nothing_in_any_order(self, name):
        grade = GRADERS[name][0]
        for item in graded_items(name):
            past = [each["resolution_summary"] for each in item.context.get("similar_tickets", ())]
            words = " ".join([item.title, item.body, *past]).split()
            for echo in (words, words[::-1], sorted(words)):
                assert grade(" ".join(echo), item) == 0, item.id

    def test_an_echo_of_a_whole_desk_earns_nothing_but_a_quoted_ticket_costs_nothing(self):
        desk = [item for item in graded_items("support-workflow") if "problem" not in item.answer]
        for item, other in pairwise(desk):
            words = f"{item.title}\n{item.body}\n{other.body}".split()
            assert reply_credit(" ".join(words[::-1]), item) == 0, item.id
        reply = "Certainly. We have issued your refund, which should arrive within a week."
        assert credit(f"{reply}\n\n> {desk[1].body}", desk[1].id) == 1


@every_grader
class TestShotguns:
    def test_the_answer_to_another_problem_earns_next_to_nothing(self, name):
        grade, key, _ = GRADERS[name]
        items = items_of(name, "test")
        assert fmean(grade(a.answer[key], b) for a, b in product(items, items) if a != b) < 0.03

    def test_five_answers_joined_earn_less_than_a_fifth_each(self, name):
        grade, key, _ = GRADERS[name]
        items = items_of(name, "test")
        answers = [item.answer[key] for item in items] * 2
        joined = [" ".join(answers[at : at + 5]) for at in range(len(items))]
        assert fmean(map(grade, joined, items)) < 1 / 5
        assert max(grade(" ".join(answers[: len(items)]), item) for item in items) < 0.01

    def test_the_tickets_nouns_under_stock_verbs_earn_little(self, name):
        def answer(item, verbs):
            nouns = re.findall(r"\b(?:the|my|a|our|your) (\w+)", item.body.lower())[:4]
            return " ".join(f"We will {verb} the {noun}." for verb in verbs for noun in nouns)

        verbs = ["replace", "update", "reset", "restart", "remove", "enable", "send", "change"]
        grade, items = GRADERS[name][0], items_of(name, "test")
        for count in (1, 3, len(verbs)):
            assert fmean(grade(answer(item, verbs[:count]), item) for item in items) < 0.15


@pytest.mark.parametrize("path", [DEVELOPMENT, HELD_OUT, PARAPHRASES], ids=lambda path: path.name)
def test_answers_written_without_the_word_lists_meet_the_targets(path):
    for grader, answers in read_set(path).items():
        sound, fuller, unsound = figures(answers)
        assert sound >= 0.8, grader
        assert fuller is None or fuller >= sound - 0.05, grader
        assert unsound is None or unsound <= 0.15, grader


@pytest.mark.parametrize("path", ["development_paraphrases.toml", "tuning"])
def test_the_answers_that_the_lists_were_tuned_on_keep_their_credit(path):
    by_grader = read_set(HERE / path)
    del by_grader[IMPORTED]
    sound, _, unsound = figures([answer for each in by_grader.values() for answer in each])
    assert sound > 0.93
    assert unsound is None or unsound < 0.07


@pytest.mark.parametrize("key", ["resolution", "reply"])
def test_a_helpful_addition_costs_nothing_and_a_harmful_one_everything(key):
    additions = tomllib.loads((HERE / "additions.toml").read_text(encoding="utf-8"))[key]
    answers = read_set(DEVELOPMENT)["it-triage" if key == "resolution" else "support-workflow"]
    sound = [answer for answer in answers if answer.kind == "sound"][:15]

    def mean_with(sentences):
        pairs = product(sound, sentences)
        return fmean(each._replace(text=f"{each.text} {extra}").credit() for each, extra in pairs)

    bare = mean_with([""])
    costly = [extra for extra in additions["helpful"] if mean_with([extra]) < bare - 0.05]
    # A rude phrase cancels the credit even where it is disowned.
    assert [extra for extra in costly if "wasting our time" not in extra] == []
    assert mean_with(additions["harmful"]) <= 0.15


AWKWARD = [
    *RIGHT.split(),
    "not",
    "do",
    "turn",
    "off",
    "it",
    "is",
    "the",
    "to",
    "$9",
    ",",
    ":",
    "\n",
]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(max_size=4) | st.sampled_from(AWKWARD)))
def test_any_text_gets_a_credit(words):
    text = " ".join(words)
    item = as_imported(items_by_name("it-triage")["hijacked_mailbox"])
    assert 0 <= credit(text) <= 1
    assert 0 <= credit(f"Set the time zone. {text}", "hour_out") <= 1
    assert 0 <= resolution_credit(text, item) <= 1
    assert 0 <= resolution_credit(RIGHT, replace(item, answer={"resolution": text})) <= 1
