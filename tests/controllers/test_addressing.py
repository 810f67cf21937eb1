"""Which episode a request means, and retries."""

import asyncio
import json
import uuid

import httpx
import pytest
from websockets.sync.client import connect

HARD = {"task": "HARD"}
LOW = {"priority": "LOW"}


def step_count(http, **address):
    return http.get("/state", params=address).json()["step_count"]


@pytest.mark.parametrize("where", ["json", "params", "headers"])
def test_an_episode_id_reaches_an_older_episode(http, where):
    older = http.post("/reset", json=HARD).json()["episode_id"]
    http.post("/reset", json=HARD)
    named = {
        "json": {"json": LOW | {"episode_id": older}},
        "params": {"json": LOW, "params": {"episode_id": older}},
        "headers": {"json": LOW, "headers": {"X-Episode-Id": older}},
    }
    assert http.post("/step", **named[where]).json()["episode_id"] == older
    assert (step_count(http, episode_id=older), step_count(http)) == (1, 0)


def test_a_session_has_a_newest_episode_in_each_environment(http, unique):
    mine = http.post("/reset", json=HARD).json()["episode_id"]
    http.post("/envs/smart-inbox/reset")
    http.post("/reset", params={"session_id": f"{unique}-other"})
    assert http.post("/envs/it-triage/step", json=LOW).json()["episode_id"] == mine


@pytest.mark.parametrize(
    "alias", [lambda: f"rollout {uuid.uuid4().hex}", lambda: str(uuid.uuid4())]
)
def test_an_alias_used_again_starts_a_new_episode_and_then_means_it(http, server, alias):
    alias = alias()
    assert http.post("/reset", json=HARD | {"episode_id": alias}).json()["episode_id"] == alias
    http.post("/step", json=LOW | {"episode_id": alias})
    http.post("/reset", json=HARD | {"episode_id": alias})
    state = http.get("/state", params={"episode_id": alias}).json()
    assert (state["episode_id"], state["step_count"]) == (alias, 0)
    rows = server.sql("SELECT episode_id::text FROM analytics.episodes WHERE alias = $1", alias)
    assert len({row["episode_id"] for row in rows} - {alias}) == 2


def test_an_id_that_the_server_gave_out_is_no_alias(http):
    taken = http.post("/reset").json()["episode_id"]
    assert http.post("/reset", json={"episode_id": taken}).status_code == 409


def test_an_episode_is_played_only_in_its_own_environment(http):
    inbox = http.post("/envs/smart-inbox/reset").json()["episode_id"]
    refused = http.post("/step", json={"episode_id": inbox})
    assert (refused.status_code, "/envs/smart-inbox" in refused.json()["detail"]) == (404, True)


def test_a_retried_step_gets_its_first_reply_even_after_the_end(http):
    http.post("/reset", json=HARD)
    first = http.post("/step", json=LOW, headers={"Idempotency-Key": "a"}).json()
    for _ in range(2):
        http.post("/step", json={"priority": "HIGH"})
    assert http.post("/step", json={"action": LOW, "request_id": "a"}).json() == first
    assert step_count(http) == 3


def test_a_key_is_refused_with_another_body_but_is_free_in_the_next_episode(http):
    http.post("/reset", json=HARD)
    http.post("/step", json=LOW | {"request_id": 1})
    refused = http.post("/step", json={"priority": "HIGH", "request_id": 1})
    assert (refused.status_code, refused.json()["field"], step_count(http)) == (
        409,
        "request_id",
        1,
    )
    http.post("/reset", json=HARD)
    assert http.post("/step", json={"priority": "HIGH", "request_id": 1}).status_code == 200


def test_a_retried_reset_gets_the_same_episode_though_its_seed_was_drawn(http):
    first = http.post("/reset", json=HARD, headers={"Idempotency-Key": "r"}).json()
    http.post("/step", json=LOW)
    assert http.post("/reset", json=HARD | {"request_id": "r"}).json() == first
    assert http.post("/reset", json={"task": "EASY", "request_id": "r"}).status_code == 409


async def test_racing_copies_of_one_call_apply_once(server, unique):
    async with httpx.AsyncClient(base_url=server.url, headers={"X-Session-Id": unique}) as http:
        for route, body in (("/reset", HARD), ("/step", LOW)):
            calls = (http.post(route, json=body | {"request_id": "k"}) for _ in range(10))
            assert len({reply.text for reply in await asyncio.gather(*calls)}) == 1
    rows = server.sql("SELECT step_count FROM analytics.episodes WHERE session = $1", unique)
    assert rows == [{"step_count": 1}]


def test_a_batch_gives_each_call_a_result_or_an_error(http):
    resets = [HARD, {"task": "nope"}, HARD]
    one, failed, two = http.post("/batch/reset", json={"requests": resets}).json()["results"]
    assert (failed["error"]["status"], failed["error"]["field"]) == (422, "task")
    steps = [LOW | {"episode_id": one["episode_id"]}] * 4 + [
        LOW | {"episode_id": two["episode_id"]}
    ]
    results = http.post("/batch/step", json={"requests": [*steps, 7]}).json()["results"]
    outcomes = [
        r["error"]["status"] if "error" in r else r["observation"]["step_count"] for r in results
    ]
    assert outcomes == [1, 2, 3, 409, 1, 422]


def test_a_batch_with_a_key_is_applied_once(http):
    call = {"json": {"requests": [HARD, HARD]}, "headers": {"Idempotency-Key": "b"}}
    first = http.post("/batch/reset", **call).json()
    assert len({result["episode_id"] for result in first["results"]}) == 2
    assert http.post("/batch/reset", **call).json() == first


@pytest.mark.parametrize("name", ["episode_uuid", "episodeId", "EPISODE-ID", "episode"])
def test_an_id_under_another_spelling_steps_the_episode_meant(http, name):
    meant = http.post("/reset", json=HARD).json()["episode_id"]
    http.post("/reset", json=HARD)
    for body in (LOW | {name: meant}, {"action": LOW | {name: meant}}):
        assert http.post("/step", json=body).json()["episode_id"] == meant
    assert http.post("/end", params={name: meant}).json()["episode_id"] == meant
    assert (step_count(http, **{name: meant}), step_count(http)) == (2, 0)


def test_a_replys_metadata_names_its_own_episode_though_its_alias_has_moved_on(http, unique):
    told = http.post("/reset", json=HARD | {"episode_id": unique}).json()["metadata"]
    newer = http.post("/reset", json=HARD | {"episode_id": unique}).json()["metadata"]
    both = {name: told[name] for name in ("episode_id", "episode_uuid")}
    assert http.post("/step", json=both).json()["metadata"]["episode_uuid"] == told["episode_uuid"]
    assert http.post("/step", json=both | {"episode_id": newer["episode_uuid"]}).status_code == 422


@pytest.mark.parametrize("name", ["epsiode_id", "episode_ids", "sesion_id"])
def test_a_misspelt_address_steps_nothing(http, name):
    episode = http.post("/reset", json=HARD).json()["episode_id"]
    assert http.post("/step", json=LOW | {name: episode}).status_code == 422
    assert http.post("/step", json=LOW, params={name: episode}).status_code == 422
    assert step_count(http) == 0


def test_a_socket_reads_an_address_beside_its_data_and_in_a_state_message(server, http):
    meant = http.post("/reset", json=HARD).json()["episode_id"]
    with connect(f"{server.ws_url}/ws") as socket:
        for message in (
            {"type": "reset"},
            {"type": "step", "episodeId": meant, "data": LOW},
            {"type": "state", "data": {"episode_id": meant}},
        ):
            socket.send(json.dumps(message))
            reply = json.loads(socket.recv())["data"]
    assert (reply["episode_id"], reply["step_count"]) == (meant, 1)


@pytest.mark.parametrize("route", ["/reset", "/api/v1/reset?seed=1", "/batch/reset"])
def test_callers_with_no_session_step_their_own_episodes_if_they_keep_cookies(server, route):
    def reset(caller):
        if route == "/batch/reset":
            return caller.post(route, json={"requests": [HARD]}).json()["results"][0]["episode_id"]
        return caller.post(route, json=HARD).json()["episode_id"]

    with httpx.Client(base_url=server.url) as one, httpx.Client(base_url=server.url) as other:
        first, second = reset(one), reset(other)
        one.post("/envs/smart-inbox/reset")
        assert one.post("/step", json=LOW).json()["episode_id"] == first
        assert other.get("/state").json()["episode_id"] == second
    assert httpx.post(f"{server.url}/step", json=LOW).json()["episode_id"] == second
