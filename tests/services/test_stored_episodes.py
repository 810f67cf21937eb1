"""Fork, replay and regrade."""

import json
import secrets

import pytest

from harness.stack import query
from triage_server.inputs.errors import NotFound
from triage_server.installed.registry import ENVIRONMENTS
from triage_server.playing.addressing import Address
from triage_server.playing.commands import Fork, Reset, Step
from triage_server.runtime.settings import Settings
from triage_server.services.administration.startup import ready_services

RIGHT = {"priority": "HIGH", "category": "HARDWARE", "assigned_team": "HELPDESK"}


def start_hard(http, *actions, **reset):
    first = http.post("/reset", json={"task": "HARD", "seed": 42, **reset}).json()
    for action in actions:
        http.post("/step", json=action)
    return first["episode_id"]


def uncached(server, episode, change):
    """The episode under a new id, which the server has in no cache, with its row changed."""
    new_id = episode[:-4] + secrets.token_hex(2)
    for table in ("steps", "episode_tickets"):
        server.sql(f"UPDATE {table} SET episode_id = $2 WHERE episode_id = $1", episode, new_id)
    server.sql(f"UPDATE episodes SET id = $2, {change} WHERE id = $1", episode, new_id)
    return new_id


def test_a_fork_shares_its_parents_past_and_not_its_future(http, server):
    parent = start_hard(http, RIGHT, {}, {})
    fork = http.post(f"/api/v1/episodes/{parent}/fork", json={"step": 1}).json()
    assert fork["observation"]["previous_actions"] == [RIGHT]
    http.post("/step", json=RIGHT | {"episode_id": fork["episode_id"]})

    state = http.get("/state", params={"episode_id": fork["episode_id"]}).json()
    assert (state["rewards"], state["forked_from"]) == ([0.45, 0.45], parent)
    assert http.get("/state").json()["rewards"] == [0.45, 0, 0]
    marked = "SELECT forked_at_step FROM analytics.episodes WHERE forked_from = $1"
    assert server.sql(marked, parent) == [{"forked_at_step": 1}]


def test_a_fork_is_made_once_for_a_key_and_never_past_the_end(http):
    route = f"/api/v1/episodes/{start_hard(http, RIGHT)}/fork"
    keyed = {"headers": {"Idempotency-Key": "f"}}
    assert http.post(route, **keyed).json() == http.post(route, **keyed).json()
    assert http.post(route, json={"step": 2}).json()["field"] == "step"
    assert http.post("/api/v1/episodes/nope/fork").status_code == 404


def test_forking_on_a_test_split_needs_the_admin(http, admin):
    route = f"/api/v1/episodes/{start_hard(http, dataset='generated', split='test')}/fork"
    assert (http.post(route).status_code, admin.post(route).status_code) == (401, 200)


def test_replay_passes_until_a_stored_reward_differs(http, server, unique):
    episode = start_hard(http, RIGHT, run=unique)
    assert server.cli("replay", unique).stdout == "Replayed 1 episodes. 0 differ.\n"
    server.sql("UPDATE steps SET action = '{}' WHERE episode_id = $1", episode)
    result = server.cli("replay", unique, "--json")
    (mismatch,) = json.loads(result.stdout)["mismatches"]
    assert (result.returncode, mismatch["episode_id"]) == (1, episode)
    assert (mismatch["stored"]["rewards"], mismatch["replayed"]["rewards"]) == ([0.45], [0])
    assert "has no episodes" in server.cli("replay", f"{unique}-typo").stderr


def test_regrade_stores_its_score_beside_the_original(http, server, unique):
    http.post("/reset", json={"task": "EASY", "seed": 42, "run": unique})
    assert http.post("/step", json={"priority": "MEDIUM"}).json()["reward"] == 0.5
    http.post("/reset", json={"task": "EASY", "seed": 42, "profile": "strict"})
    strict = http.post("/step", json={"priority": "MEDIUM"}).json()["reward"]
    assert strict != 0.5
    for _ in range(2):
        result = server.cli("regrade", unique, "--profile", "strict", "--json")
    assert json.loads(result.stdout)["tasks"][0]["score"] == pytest.approx(strict)
    rows = server.sql("SELECT original_score, score FROM analytics.regrades WHERE run = $1", unique)
    assert rows == [{"original_score": 0.5, "score": strict}]


@pytest.mark.parametrize("steps", [1, 3])
def test_an_episode_of_a_retired_version_is_read_but_neither_played_nor_replayed(
    http, server, steps
):
    episode = uncached(server, start_hard(http, *[RIGHT] * steps), "reward_version = 0")
    named = {"episode_id": episode}
    for route, body in (
        ("/step", named),
        ("/end", named),
        (f"/api/v1/episodes/{episode}/fork", {}),
    ):
        refusal = http.post(route, json=body)
        assert (refusal.status_code, "version 0" in refusal.json()["detail"]) == (409, True)
    assert http.get("/state", params=named).json()["rewards"] == [0.45] * steps
    assert "no longer pays" in server.cli("replay", "--episode", episode).stdout


@pytest.mark.parametrize("count", [0, 2])
def test_an_episode_whose_steps_and_count_disagree_is_refused_not_retried(http, server, count):
    episode = uncached(server, start_hard(http, RIGHT), f"step_count = {count}")
    for route, body in (
        ("/step", {"episode_id": episode}),
        (f"/api/v1/episodes/{episode}/fork", {}),
    ):
        refusal = http.post(route, json=body)
        assert refusal.status_code == 409
        assert f"counts {count} steps but holds 1" in refusal.json()["detail"]
    assert http.get("/state", params={"episode_id": episode}).json()["rewards"] == [0.45]


async def test_a_fork_of_an_episode_that_is_pruned_meanwhile_stores_nothing(postgres, monkeypatch):
    url, address = postgres.migrated_database(), Address(ENVIRONMENTS["it-triage"], "mine")
    async with ready_services(Settings(), url) as services:
        parent = await services.play.reset(address, Reset(task="HARD", run="doomed"))
        await services.play.step(address, Step(RIGHT))
        read = services.loader.history

        async def read_then_prune(*arguments):
            episode = await read(*arguments)
            await services.maintenance.prune(
                idle_for=None, run="doomed", unfinished=False, dry_run=False
            )
            return episode

        monkeypatch.setattr(services.loader, "history", read_then_prune)
        with pytest.raises(NotFound, match="just been deleted"):
            await services.play.fork(parent.moment.id, Fork(), is_admin=True)
    assert query(url, "SELECT count(*) FROM episodes") == [{"count": 0}]
