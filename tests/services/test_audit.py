"""The audit passes the real rewards, and fails each one that is broken on purpose."""

import dataclasses
import json
from itertools import count

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from tests.environments.offline import start
from triage_gym_sdk import PUBLISHED, STRICT, Slot
from triage_gym_sdk.audit.adversaries import echoes
from triage_gym_sdk.audit.arena import Arena, mean_score
from triage_gym_sdk.checking.report import audit
from triage_gym_sdk.credit import keyword_share
from triage_server.cli.audit import audit as audit_command
from triage_server.environments.it_triage import rules as it_rules
from triage_server.environments.it_triage import strict as it_strict
from triage_server.environments.smart_inbox.rules import InboxRules
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped, seeds_of


def inbox_with(rules):
    return dataclasses.replace(ENVIRONMENTS["smart-inbox"], rules=rules())


def failures(environment):
    report = audit([seeds_of(environment)], seed=42, tickets=60)
    failed = {c.name: c.fault for c in report.checks if c.binding and not c.passed}
    assert report.passed == (not failed)
    return failed


class StrictInbox(InboxRules):
    profiles = {STRICT: 1}  # noqa: RUF012


class PaysForNothing(StrictInbox):
    def mark(self, action, item, setup, verdicts):
        marks = super().mark(action, item, setup, verdicts)
        return marks if action else marks.plus("showing_up", 0.1, "")


class CannotBeMaxed(StrictInbox):
    def mark(self, action, item, setup, verdicts):
        return super().mark({**action, "category": None}, item, setup, verdicts)


class NamesTheAnswer(StrictInbox):
    def mark(self, action, item, setup, verdicts):
        return super().mark(action, item, setup, verdicts).plus("hint", 0, item.labels["category"])


class PaysTwice(StrictInbox):
    def decide(self, state, action, verdicts):
        outcome = super().decide(state, action, verdicts)
        return replace(outcome, grade=replace(outcome.grade, reward=2 * outcome.grade.reward))


class Moody(StrictInbox):
    calls = count()

    def mark(self, action, item, setup, verdicts):
        return super().mark(action, item, setup, verdicts).plus("mood", 0, str(next(self.calls)))


class IgnoresTheSeed(StrictInbox):
    def pick(self, setup):
        return [Slot(setup.split, "", position) for position in range(10)]


class HardestFirst(StrictInbox):
    tasks = InboxRules.tasks[::-1]


def test_a_sound_environment_passes():
    assert failures(inbox_with(StrictInbox)) == {}


@pytest.mark.parametrize(
    ("broken", "check"),
    [
        (PaysForNothing, "floor_gap"),
        (CannotBeMaxed, "oracle_max"),
        (NamesTheAnswer, "no_solution_leakage"),
        (PaysTwice, "rewards_add_up"),
        (Moody, "verifier_determinism"),
        (Moody, "replayability"),
        (IgnoresTheSeed, "seed_control"),
        (HardestFirst, "difficulty_separation"),
    ],
)
def test_a_broken_reward_fails_its_check(broken, check):
    assert check in failures(inbox_with(broken))


@pytest.mark.parametrize("profile", [PUBLISHED, "lenient"])
def test_an_environment_without_strict_is_held_to_the_profile_that_it_has(profile):
    class Other(PaysForNothing):
        profiles = {profile: 1}  # noqa: RUF012

    assert failures(inbox_with(Other)).keys() & {"floor_gap", "rewards_add_up"}


@pytest.mark.parametrize("name", ["it-triage", "grievance-routing", "smart-inbox"])
def test_the_echo_sends_the_ticket_under_any_key_and_leaves_out_the_briefing(name):
    environment, state = start(name, dataset="generated")
    source = read_shipped(environment, "generated")
    echo, _ = echoes(Arena(environment, source, state.setup, 60))
    sent = echo({"anything": [environment.observe(state)]})
    assert state.items[0].body in sent
    assert source.dataset.policy not in sent


def test_paying_for_keywords_is_caught_by_the_stuffer(monkeypatch):
    def by_keywords(action, item, setup, weights, verdicts):
        share = keyword_share(str(action.get("resolution_suggestion")), item.answer["keywords"])
        honest = grade(action, item, setup, weights, verdicts)
        return replace(honest, reward=max(honest.reward, round(share / 2, 6)))

    grade = it_strict.grade
    monkeypatch.setattr(it_strict, "grade", by_keywords)
    failed = failures(ENVIRONMENTS["it-triage"])
    assert "stuffer" in failed["gameability_gap"]
    assert "stuffer" in failed["adversarial_floor"]


def test_a_lucky_draw_of_tickets_does_not_fail_the_floor():
    environment, state = start(
        "it-triage", "HARD", dataset="generated", profile=STRICT, split="test", seed=4000
    )
    arena = Arena(environment, read_shipped(environment, "generated"), state.setup, 120)
    trial = environment.baselines.trial(arena)
    assert mean_score(trial.cheats["constant"]) > 0.20
    assert trial.faults["adversarial_floor"] is None


def test_allowing_retries_is_caught_by_the_prober_and_fails_the_command(monkeypatch):
    monkeypatch.setattr(it_rules, "max_steps", lambda setup: 3)
    result = CliRunner().invoke(audit_command, ["--quick", "--env", "it-triage"])
    assert result.exit_code == 1
    assert "prober beats the best constant" in result.output


def test_the_command_reports_how_published_fails_without_failing_itself():
    result = CliRunner().invoke(audit_command, ["--quick", "--json", "--env", "email-triage"])
    report = json.loads(result.output)
    failed = {(c["profile"], c["name"]) for c in report["checks"] if not c["passed"]}
    assert (result.exit_code, report["passed"]) == (0, True)
    assert {("published", "rewards_add_up"), ("published", "gameability_gap")} <= failed
