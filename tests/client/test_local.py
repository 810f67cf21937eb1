"""`LocalClient` against the server, call for call."""

import dataclasses
import json
import pickle
import random
import re
import subprocess
import sys

import pytest

from triage_gym import AsyncLocalClient, Client, LocalClient, NotFound, TriageGymError
from triage_gym_sdk import Dice
from triage_gym_sdk.checking.samples import odd_action, start_of
from triage_server import in_process
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.installed.seed_files import read_shipped

ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def outcome(call, client):
    try:
        found = call(client)
    except TriageGymError as error:
        found = [type(error).__name__, error.status, error.field, error.message]
    return ID.sub("ID", json.dumps(found, default=dataclasses.asdict, sort_keys=True))


class Pair:
    def __init__(self, remote, local):
        self.remote, self.local = remote, local

    def agree(self, call):
        there = outcome(call, self.remote)
        assert outcome(call, self.local) == there
        return json.loads(there)


def as_a_step(environment, state, action, chance):
    roll = chance.random()
    if roll < 0.15:
        return odd_action(environment, state, Dice(chance.getrandbits(30)))
    if roll < 0.3:
        return {"completion": chance.choice(["Hm.", f"So {json.dumps(action)}"])}
    if roll < 0.5:
        name, arguments = action.get("tool", "triage"), action.get("arguments", action)
        call = {"function": {"name": name, "arguments": json.dumps(arguments)}}
        message = {
            "role": "assistant",
            "reasoning": "Hm.",
            "tool_calls": [call] * chance.choice([1, 2]),
        }
        return {"message": message, "usage": {"prompt_tokens": 9}}
    return action


@pytest.mark.filterwarnings("ignore::triage_gym.TriageGymWarning")
@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_any_play_gets_the_servers_replies_and_rewards(server, name):
    environment, chance = ENVIRONMENTS[name], random.Random(name)
    with Client(server.url, name) as remote:
        pair = Pair(remote, LocalClient(name))
        pair.agree(lambda it: [it.metadata(), it.schema(), it.tasks(limit=3)])
        for _ in range(8):
            dataset = chance.choice(environment.data.names)
            profile = chance.choice([*environment.rules.profiles_without_a_judge])
            reset = {
                "task": chance.choice(environment.rules.tasks).name,
                "seed": chance.randrange(99),
            }
            shown = {chance.choice(["prompt", "tools", "misspelt_thing"]): True}
            start = start_of(environment, read_shipped(environment, dataset), profile, reset)
            reset |= {"dataset": dataset, "profile": profile, "split": start.setup.split} | shown
            pair.agree(lambda it, reset=reset: it.reset(**reset))
            state, actions = start, []
            while not state.done and len(actions) < 25:
                actions.append(environment.baselines.oracle(state))
                state, _ = environment.step(state, actions[-1])
            for action in actions:
                step = as_a_step(environment, start, action, chance)
                pair.agree(lambda it, step=step: it.step(step))
                if chance.random() < 0.2:
                    pair.local = pickle.loads(pickle.dumps(pair.local))
            pair.agree(lambda it: it.end("truncated"))
            pair.agree(lambda it: [it.state(), it.transcript()])

            kept = chance.randrange(3)

            def branch(it, at=kept, action=actions[-1]):
                fork = it.fork(at)
                (stepped,) = it.step_batch([(fork.episode_id, action)])
                return [fork, stepped, it.state(fork.episode_id)]

            pair.agree(branch)


@pytest.mark.parametrize(
    "call",
    [
        lambda it: it.step({}),
        lambda it: it.reset("NONE"),
        lambda it: it.reset(split="nowhere"),
        lambda it: it.reset(ticket_id="TKT-999"),
        lambda it: it.reset(ticket_id="TKT-001", seed=1),
        lambda it: it.state("unknown"),
        lambda it: [it.reset(dataset="generated", split="test", seed=1), it.fork()],
        lambda it: [it.reset("HARD", 1), *(it.step(request_id="a") for _ in "ab"), it.state()],
        lambda it: [it.reset("HARD", 1), it.step(request_id="a"), it.step(x=1, request_id="a")],
        lambda it: [it.reset("EASY", 1), it.step(completion="x" * 300_000)],
        lambda it: [it.reset("EASY", 1, episode_id="mine"), it.step({}, episode_id="mine")],
        lambda it: it.reset_batch([{"seed": 1}, {"seed": -1}]),
    ],
)
def test_a_refusal_or_a_retry_is_the_servers_too(server, call):
    with Client(server.url, "it-triage") as remote:
        Pair(remote, LocalClient()).agree(call)


@pytest.mark.parametrize("reset", [{"profile": "judged"}, {"dataset": "my-desk"}])
def test_what_needs_a_server_says_so(reset):
    with pytest.raises(TriageGymError, match="needs a server"):
        LocalClient().reset(**reset)
    with pytest.raises(NotFound, match="Choose from"):
        LocalClient("nothing")


async def test_changing_a_reply_changes_no_episode():
    async with AsyncLocalClient("service-desk") as client:
        first = await client.reset("fix", 1, tools=True)
        kept = json.dumps([first.observation, first.tools])
        first.observation["tickets"].clear(), first.tools.clear()
        again = await client.reset("fix", 1, tools=True)
        assert json.dumps([again.observation, again.tools]) == kept


def test_it_forgets_old_finished_episodes_and_plays_on_in_unfinished_ones(monkeypatch):
    monkeypatch.setattr(in_process, "MOST_FINISHED", 2)
    monkeypatch.setattr(in_process, "_MOST_READY", 1)
    client = LocalClient()
    waiting, *others = client.reset_batch([{"task": "EASY", "seed": 42}] * 4)
    client.step_batch((each.episode_id, {}) for each in others)
    with pytest.raises(NotFound):
        client.state(others[0].episode_id)
    assert client.step(priority="HIGH", episode_id=waiting.episode_id).reward == 1


def test_it_loads_no_database_driver_and_no_web_framework():
    code = """
import sys, triage_gym
triage_gym.LocalClient("service-desk").reset()
print(sys.modules.keys() & {"asyncpg", "sqlalchemy", "litestar", "numpy"})
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
