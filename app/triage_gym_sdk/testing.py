"""What every environment must keep to, as tests. Subclass `Conformance` in a file for pytest."""

import warnings
from importlib.metadata import entry_points
from pathlib import Path
from typing import ClassVar

import msgspec

from triage_gym_sdk.checking.golden import check_golden
from triage_gym_sdk.checking.report import audit
from triage_gym_sdk.checking.samples import odd_action, starts
from triage_gym_sdk.dice import Dice
from triage_gym_sdk.environment import ENTRY_POINTS, NAME, Environment
from triage_gym_sdk.prompts import check_prompt
from triage_gym_sdk.schemas import schema_of
from triage_gym_sdk.seeds import Seeds

_ODD_ACTIONS = 40


class Conformance:
    environment: ClassVar[Environment]
    golden: ClassVar[Path]
    """A JSON file to commit. What a new version gives is recorded there when it is first seen."""
    audited_tickets: ClassVar[int] = 120

    @property
    def seeds(self) -> Seeds:
        return Seeds(self.environment)

    def test_it_is_installed(self) -> None:
        name = self.environment.name
        assert NAME.fullmatch(name), "Its name must be in lower case, with hyphens."
        found = entry_points(group=ENTRY_POINTS, name=name)
        assert found, "No entry point has its name. Install it: pip install -e ."
        for entry in found:
            assert entry.load() is self.environment, f"{entry.value} has that name."

    def test_any_json_object_is_graded_within_the_reward_range(self) -> None:
        environment, dice = self.environment, Dice("conformance")
        low, high = environment.rules.reward_range
        for start in starts(self.seeds):
            state = start
            for _ in range(_ODD_ACTIONS):
                state = start if state.done else state
                action = odd_action(environment, state, dice)
                state, grade = environment.step(state, action)
                assert low <= grade.reward <= high, f"{action} earned {grade.reward}"
                assert state.setup.lowest_score <= state.score <= 1, f"{action}: {state.score}"
                msgspec.json.encode(environment.observe(state))

    def test_each_observation_has_its_declared_shape_and_fills_the_prompt(self) -> None:
        environment, presentation = self.environment, self.environment.presentation
        schema_of(presentation.observation)
        msgspec.convert(presentation.example_action, presentation.action)
        for state in starts(self.seeds):
            presentation.tools(state.setup.dataset)
            check_prompt(presentation, environment.observe(state))
            while not state.done:
                state, _ = environment.step(state, environment.baselines.oracle(state))
                sent = msgspec.json.encode(environment.observe(state))
                msgspec.json.decode(sent, type=presentation.observation)
            check_prompt(presentation, environment.observe(state))

    def test_the_audit_passes(self) -> None:
        report = audit([self.seeds], seed=42, tickets=self.audited_tickets)
        faults = [f"{c.task}, {c.name}: {c.fault}" for c in report.checks if c.binding and c.fault]
        assert not faults, "\n".join(faults)

    def test_nothing_changes_without_a_new_version(self) -> None:
        faults, recorded = check_golden(self.seeds, self.golden)
        assert not faults, "\n".join(faults)
        if recorded:
            warnings.warn(f"Recorded {'; '.join(recorded)}. Commit {self.golden}.", stacklevel=1)
