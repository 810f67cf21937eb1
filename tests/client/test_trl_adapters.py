"""What the adapters do when called as TRL calls them. tests_integrations/ has the real trainer."""

import json
import pickle
import subprocess
import sys

import pytest

from harness.model_server import HARD_ANSWER
from harness.proxy import FaultyProxy
from triage_gym import Client, LocalClient, TriageGymWarning, Unavailable
from triage_gym.integrations.trl import (
    TriageEnvironment,
    environment_factory,
    environment_rows,
    prompt_rows,
    reward_function,
)

# The first built-in ticket of seed 42 is HIGH.
RIGHT = '{"priority": "HIGH"}'


@pytest.fixture
def client(server, unique):
    with Client(server.url, run=unique) as connected:
        yield connected


def test_rows_hold_the_servers_prompt_and_stay_out_of_the_run(client, http, server, unique):
    (reset,) = client.tasks("EASY", limit=1)
    shown = http.post("/reset", json=reset | {"prompt": True}).json()["metadata"]["messages"]
    assert prompt_rows(client, [reset]) == [reset | {"prompt": shown}]
    assert server.sql("SELECT 1 FROM analytics.episodes WHERE run = $1", unique) == []


def test_each_completion_is_paid_in_an_episode_of_its_own(client, server, unique):
    completions = [RIGHT, [{"role": "assistant", "content": RIGHT}], "Hm.", [{"role": "assistant"}]]
    columns = {"task": ["EASY"] * 4, "seed": [42] * 4, "trainer_state": object()}
    assert reward_function(client)(completions=completions, **columns) == [1, 1, 0, 0]
    rows = server.sql("SELECT completion FROM analytics.steps WHERE run = $1", unique)
    assert sorted(row["completion"] for row in rows) == ["", "Hm.", RIGHT, RIGHT]


def test_rows_that_name_no_ticket_are_refused(client):
    with pytest.raises(ValueError, match="seed or a ticket_id"):
        reward_function(client)(completions=[RIGHT], task=["EASY"])


@pytest.mark.parametrize("answer", [RIGHT, json.loads(RIGHT)])
def test_the_environment_pays_the_score_once_it_is_over(client, answer):
    environment, bystander = TriageEnvironment(client), TriageEnvironment(client)
    prompt = environment.reset(task="EASY", seed=42, prompt=[{"role": "user", "content": ""}])
    assert prompt == bystander.reset(task="EASY", seed=42)
    assert environment.act(answer) == environment.act("again") == "The episode is over."
    with pytest.warns(TriageGymWarning):
        assert (environment.get_reward(), bystander.get_reward()) == (1, 0)


def test_a_rollout_that_is_cut_short_is_truncated_and_keeps_what_it_earned(client):
    environment = TriageEnvironment(client)
    environment.reset(task="HARD", seed=42)
    environment.act(HARD_ANSWER)
    with pytest.warns(TriageGymWarning, match="max_completion_length"):
        assert environment.get_reward() == environment.get_reward() == client.state()["score"] > 0
    assert client.state()["end_reason"] == "truncated"


def test_an_outage_is_never_a_score(server):
    with FaultyProxy(f"{server.url}/") as proxy, Client(proxy.url, retry_for=0) as client:
        environment = TriageEnvironment(client)
        environment.reset(task="EASY", seed=42)
        proxy.hang()
        proxy.refuse()
        with pytest.raises(Unavailable):
            environment.act(RIGHT)
        with pytest.raises(Unavailable):
            environment.get_reward()


@pytest.mark.parametrize("is_local", [False, True])
def test_the_adapters_work_in_another_process(client, is_local):
    client = LocalClient() if is_local else client
    code = """
import pickle, sys
factory, reward = pickle.load(sys.stdin.buffer)
environment = factory()
environment.reset(task="EASY", seed=42)
environment.triage(priority="HIGH")
print(environment.get_reward(), reward(completions=["Hm."], task=["EASY"], seed=[42]))
"""
    sent = pickle.dumps((environment_factory(client), reward_function(client)))
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True)
    assert done.stdout.strip() == b"1.0 [0.0]", done.stderr


def test_a_row_keeps_its_options_and_a_tools_arguments_are_never_controls(server):
    with Client(server.url, "service-desk") as desk:
        (row,) = environment_rows(desk, desk.tasks("fix", limit=1, difficulty=2))
        other, environment = desk.reset().episode_id, environment_factory(desk)()
        environment.reset(**row)
        environment.list_tickets(episode_id=other)
        assert (desk.state()["step_count"], desk.state(other)["step_count"]) == (1, 0)
        assert desk.state()["options"]["difficulty"] == 2


@pytest.mark.parametrize(
    ("defaults", "row", "profile"),
    [
        ({}, {}, "shaped"),
        ({"profile": "strict"}, {}, "strict"),
        ({}, {"profile": "strict"}, "strict"),
    ],
)
def test_a_world_is_trained_under_shaped_unless_told_otherwise(server, defaults, row, profile):
    with Client(server.url, "service-desk", **defaults) as desk:
        environment_factory(desk)().reset(task="fix", seed=1, **row)
        assert desk.state()["profile"] == profile
