"""The release's own client and command, against today's server."""

import json
import subprocess
import sys

import pytest

from harness.release import server_from
from harness.stack import variables

PROGRAM = """
import asyncio, json, sys
import triage_gym
from triage_gym import AsyncClient, Client, EmailTriageClient, InvalidRequest
from triage_gym.integrations.trl import TriageEnvironment, prompt_rows, reward_function

url, seen = sys.argv[1], {"module": triage_gym.__file__}
with Client(url, "it-triage", run=sys.argv[2]) as gym:
    first = gym.reset("HARD", seed=42, prompt=True)
    step = gym.step(priority="HIGH", category="HARDWARE", assigned_team="HELPDESK")
    branch = gym.fork(0)
    seen["it"] = [first.observation, first.messages, step.reward, gym.state()["rewards"]]
    seen["fork"] = gym.step({"priority": "LOW"}, episode_id=branch.episode_id).reward
    seen["schema"] = sorted(gym.schema()["action"]["properties"])
    seen["tasks"] = gym.tasks("EASY", limit=3)
    rows = prompt_rows(gym, seen["tasks"])
    answers = ['{"priority": "HIGH"}', "no idea", '{"priority": "LOW"}']
    seen["trl"] = [rows, reward_function(gym)(answers, task=["EASY"] * 3, seed=[42, 43, 44])]
    tool = TriageEnvironment(gym)
    seen["tool"] = [tool.reset(task="EASY", seed=42), tool.act(answers[0]), tool.get_reward()]
    try:
        gym.reset("NO SUCH TASK")
    except InvalidRequest as error:
        seen["error"] = [error.status, error.field]
with EmailTriageClient(url) as email:
    email.reset("task_route", seed=1)
    seen["email"] = email.step(urgency="normal", department="billing").reward

async def main():
    for name in ("support-workflow", "grievance-routing", "smart-inbox"):
        async with AsyncClient(url, name) as gym:
            started = await gym.reset_batch([{"seed": 1}, {"seed": 2}])
            steps = await gym.step_batch([(each.episode_id, {}) for each in started])
            seen[name] = [[each.observation, each.reward, each.score] for each in steps]

asyncio.run(main())
print(json.dumps(seen))
"""


def run_client(tree, url, run):
    result = subprocess.run(
        [sys.executable, "-P", "-c", PROGRAM, url, run],
        env=variables(PYTHONPATH=str(tree / "client")),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_released_client_gets_what_the_released_server_gave(
    last_release, postgres, server, unique
):
    with server_from(last_release, postgres.new_database()) as old:
        then = run_client(last_release, old.url, unique)
    assert then["module"].startswith(str(last_release))
    assert then["error"] == [422, "task"]
    assert run_client(last_release, server.url, unique) == then


def test_the_released_eval_plays_and_extends_a_run(last_release, server, unique):
    old = server_from(last_release, "")
    for episodes in (2, 4):
        flags = ("--url", server.url, "--task", "EASY", "--run", unique, "--json")
        result = old.cli("eval", *flags, "--episodes", episodes, TRIAGE_ADMIN_TOKEN="")
        assert result.returncode == 0, result.stderr
    (run,) = server.sql("SELECT finished, mean_score FROM analytics.runs WHERE run = $1", unique)
    assert run["finished"] == 4
    assert run["mean_score"] == pytest.approx(json.loads(result.stdout)["mean_score"])
