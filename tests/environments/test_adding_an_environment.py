"""Runs the example on the page about adding an environment."""

import re
from pathlib import Path

import pytest
from jsonschema import validate

from app.registry import ENVIRONMENTS
from app.repositories import seed_files
from tests.environments.offline import finish, start

PAGE = Path(__file__).parents[2] / "docs" / "adding-an-environment.md"


def first_block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]


@pytest.fixture
def episode(tmp_path, monkeypatch):
    module = {"__name__": "bug_triage"}
    exec(first_block("python"), module)
    (tmp_path / "bug-triage").mkdir()
    (tmp_path / "bug-triage" / "builtin.toml").write_text(first_block("toml"))
    monkeypatch.setattr(seed_files, "SEED_DIR", tmp_path)
    monkeypatch.setitem(ENVIRONMENTS, "bug-triage", module["BugTriage"]())
    return start("bug-triage")


def test_the_example_scores_the_oracle_one_and_silence_zero(episode):
    environment, state = episode
    assert finish(environment, state, environment.oracle_action).score == 1.0
    assert finish(environment, state, lambda state: {}).score == 0.0


def test_the_examples_keyword_agent_plays_from_observations_that_fit_the_schema(episode):
    environment, state = episode

    def keyword_agent(state):
        observation = environment.observe(state)
        validate(observation, environment.observation_schema)
        assert '"severity": one of minor, major, blocker' in environment.prompt(observation)
        action = environment.keyword_action(observation)
        validate(action, environment.action_schema(state.setup.dataset))
        return action

    assert finish(environment, state, keyword_agent).score == pytest.approx(2.5 / 3, abs=1e-6)
