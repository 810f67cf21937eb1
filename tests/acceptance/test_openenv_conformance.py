"""What every environment must do, whatever its rules."""

import json
import signal
from pathlib import Path

import httpx
import jsonschema
import pytest
from msgspec.structs import replace
from openenv import GenericEnvClient
from openenv.cli.__main__ import app as openenv_command
from typer.testing import CliRunner

from tests.environments.offline import start, told
from triage_server.installed.registry import ENVIRONMENTS

every_environment = pytest.mark.parametrize("name", ENVIRONMENTS)
DATASETS = [
    (name, dataset)
    for name, environment in ENVIRONMENTS.items()
    for dataset in dict.fromkeys([environment.data.default, "generated"])
]


def play(http, name, **reset):
    """Every reply of one episode, played by the environment's keyword rules."""
    replies = [http.post(f"/envs/{name}/reset", json=reset).json()]
    agent = ENVIRONMENTS[name].agent("keyword")
    while not replies[-1]["done"]:
        action = agent(replies[-1]["observation"])
        replies.append(http.post(f"/envs/{name}/step", json={"action": action}).json())
    return replies


def seen(replies):
    return [(reply["observation"], reply["reward"]) for reply in replies]


def hardest(name):
    return ENVIRONMENTS[name].rules.tasks[-1].name


@pytest.mark.parametrize(("name", "dataset"), DATASETS)
def test_a_seed_gives_the_same_episode_and_it_fits_the_schemas(http, name, dataset):
    schemas = http.get(f"/envs/{name}/schema", params={"dataset": dataset}).json()
    jsonschema.Draft202012Validator.check_schema(schemas["observation"])
    observations = jsonschema.Draft202012Validator(schemas["observation"])
    low, high = ENVIRONMENTS[name].rules.reward_range
    assert schemas["action"]["title"] != "Action"
    for task in ENVIRONMENTS[name].rules.tasks:
        replies = play(http, name, task=task.name, seed=7, dataset=dataset)
        assert seen(replies) == seen(play(http, name, task=task.name, seed=7, dataset=dataset))
        for reply in replies:
            merged = reply["observation"] | {"reward": reply["reward"], "done": reply["done"]}
            observations.validate(merged)
            assert low <= reply["reward"] <= high
        state = http.get(f"/envs/{name}/state").json()
        jsonschema.validate(state, schemas["state"])
        assert state["observation"] == replies[-1]["observation"]


@every_environment
def test_an_observation_is_the_same_whatever_the_truth(name):
    environment, state = start(
        name, hardest(name), dataset=ENVIRONMENTS[name].data.default, profile="strict"
    )
    labels = state.setup.dataset.labels

    def other(field, truth):
        return next(value for value in labels[field].values if value != truth)

    swapped = [
        replace(
            item,
            labels={field: other(field, truth) for field, truth in item.labels.items()},
            answer={key: type(value)() for key, value in item.answer.items()},
        )
        for item in state.items
    ]
    twin = environment.start(state.setup, swapped)
    assert told(environment, twin) == told(environment, state)


@every_environment
def test_the_views_tell_the_same_story_as_the_replies(http, server, name):
    replies = play(http, name, task=hardest(name), seed=3)
    episode = replies[0]["episode_id"]

    def rows(view, columns):
        statement = f"SELECT {columns} FROM analytics.{view} WHERE episode_id = $1 ORDER BY 1"
        return [tuple(row.values()) for row in server.sql(statement, episode)]

    assert rows("steps", "step, reward") == list(enumerate([r["reward"] for r in replies]))[1:]
    score = replies[-1]["info"]["score"]
    assert rows("episodes", "environment, status, score") == [(name, "done", score)]
    assert {status for (status,) in rows("episode_tickets", "status")} == {"closed"}
    # A world's keyword agent hands its ticket over, which is the wrong ending here.
    assert (not ENVIRONMENTS[name].presentation.conversational,) in rows("labels", "correct")
    assert rows("step_rewards", "amount")


@every_environment
def test_the_official_client_plays_an_episode(server, http, name):
    with GenericEnvClient(base_url=f"{server.url}/envs/{name}").sync() as client:
        results = [client.reset(task=hardest(name), seed=5, episode_id=f"official {name}")]
        agent = ENVIRONMENTS[name].agent("keyword")
        while not results[-1].done:
            results.append(client.step(agent(results[-1].observation)))
        assert client.state()["episode_id"] == f"official {name}"
    assert results[-1].metadata["reward_breakdown"]
    over_http = seen(play(http, name, task=hardest(name), seed=5))
    assert [(result.observation, result.reward) for result in results] == over_http


@pytest.mark.parametrize("base", ["", *(f"/envs/{name}" for name in ENVIRONMENTS)])
def test_openenv_validates_the_running_server(server, base):
    result = CliRunner().invoke(openenv_command, ["validate", "--url", server.url + base])
    assert result.exit_code == 0, result.output


def test_openenv_validates_the_manifest():
    root = Path(__file__).parents[2]
    result = CliRunner().invoke(openenv_command, ["validate", "--level", "static", str(root)])
    assert result.exit_code == 0, result.output


def test_every_environment_resumes_after_a_kill(start_server):
    server = start_server()
    cases = [case for case in DATASETS if case != ("it-triage", "generated")]
    with httpx.Client(base_url=server.url) as http:
        expected, agents = {}, {case: ENVIRONMENTS[case[0]].agent("keyword") for case in cases}
        for name, dataset in cases:
            reset = {"task": hardest(name), "seed": 9, "dataset": dataset}
            expected[name, dataset] = whole = play(http, name, **reset)
            http.post(f"/envs/{name}/reset", json=reset | {"session_id": dataset})
            action = agents[name, dataset](whole[0]["observation"])
            http.post(f"/envs/{name}/step", json={"action": action, "session_id": dataset})
    server.stop(signal.SIGKILL)
    server.start()
    for (name, dataset), whole in expected.items():
        action = agents[name, dataset](whole[1]["observation"])
        body = {"action": action, "session_id": dataset}
        resumed = httpx.post(f"{server.url}/envs/{name}/step", json=body).json()
        assert seen([resumed]) == seen([whole[2]])
    assert json.loads(server.cli("replay", "--json").stdout)["differing"] == 0


def test_the_official_client_plays_all_15_tickets_on_all_three_tasks(server):
    played = set()
    with GenericEnvClient(base_url=server.url).sync() as client:
        for task in ("EASY", "MEDIUM", "HARD"):
            for seed in range(15):
                result = client.reset(task_type=task, seed=seed)
                while not result.done:
                    result = client.step({"priority": "HIGH"})
                played.add((task, result.observation["ticket_id"]))
    assert len(played) == 45


def test_the_official_client_finishes_an_episode_across_a_kill(start_server):
    server = start_server()
    with GenericEnvClient(base_url=server.url, headers={"X-Session-Id": "one"}).sync() as client:
        client.reset(task_type="HARD", seed=42)
        client.step({"priority": "LOW"})
        server.stop(signal.SIGKILL)
        server.start()
        client.step({"priority": "MEDIUM"})
        last = client.step({"priority": "HIGH"})
    priorities = [action["priority"] for action in last.observation["previous_actions"]]
    assert (last.done, priorities) == (True, ["LOW", "MEDIUM", "HIGH"])
