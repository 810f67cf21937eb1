"""`POST /end` grades an episode as it stands."""

import json

import pytest
from websockets.sync.client import connect

from triage_gym import AsyncClient, Client

LABELLING = ["it-triage", "email-triage", "grievance-routing", "smart-inbox", "support-workflow"]


def one_right_email(http, admin, **options):
    reset = {"task": "task_classify", "seed": 1, **options}
    episode = http.post("/envs/email-triage/reset", json=reset).json()["episode_id"]
    truth = admin.get("/envs/email-triage/state").json()["ground_truth"]["tickets"][0]
    return episode, http.post("/envs/email-triage/step", json={"urgency": truth["urgency"]}).json()


@pytest.mark.parametrize("profile", ["published", "strict"])
def test_unanswered_tickets_count_as_nothing(http, admin, profile):
    _, step = one_right_email(http, admin, profile=profile)
    assert "end_reason" not in step["info"]
    ended = http.post("/envs/email-triage/end", json={"reason": "truncated"}).json()
    assert (ended["done"], ended["reward"]) == (True, 0)
    assert ended["info"]["score"] == pytest.approx(1 / 20)
    assert ended["info"]["end_reason"] == ended["metadata"]["end_reason"] == "truncated"
    state = http.get("/envs/email-triage/state", params={"transcript": True}).json()
    assert (state["end_reason"], state["step_count"], len(state["rewards"])) == ("truncated", 1, 2)
    assert [each["role"] for each in state["transcript"]].count("assistant") == 1


@pytest.mark.parametrize("profile", ["published", "strict"])
@pytest.mark.parametrize("answered", [0, 1])
@pytest.mark.parametrize("env", LABELLING)
def test_ending_early_pays_no_more_than_empty_answers(server, admin, env, profile, answered):
    with Client(server.url, env, profile=profile) as client:
        first = client.reset(client.metadata()["tasks"][-1]["name"], seed=3)
        asked = {"episode_id": first.episode_id}
        truth = admin.get(f"/envs/{env}/state", params=asked).json()["ground_truth"]
        if answered and client.step(truth.get("tickets", [truth])[0]).done:
            assert client.state()["end_reason"] == "finished"
            return
        played = client.fork()
        while not played.done:
            played = client.step({}, episode_id=played.episode_id)
        assert client.end().end_reason == "stopped"
        ended, played = client.state(), client.state(played.episode_id)
    assert ended["score"] <= played["score"]
    assert ended["total_reward"] <= played["total_reward"]


def test_an_ending_applies_once_and_nothing_follows_it(http):
    http.post("/reset", json={"task": "HARD"})
    body = {"reason": "stalled", "request_id": "a"}
    first = http.post("/end", json=body)
    assert http.post("/api/v1/end", json=body).content == first.content
    assert http.post("/end", json=body | {"reason": "stopped"}).status_code == 409
    assert http.post("/end").status_code == 409
    assert http.post("/step", json={}).status_code == 409


def test_a_replica_that_holds_the_episode_cannot_step_past_its_ending(server, start_server):
    replica = start_server(database=server.database_url)
    with Client(server.url) as one, Client(replica.url) as other:
        episode = one.reset("HARD").episode_id
        other.end(episode_id=episode)
        with pytest.raises(Exception, match="ended at step 0"):
            one.step(priority="LOW")


@pytest.mark.parametrize("body", [{"reason": "finished"}, {"reson": "truncated"}, []])
def test_a_bad_ending_changes_nothing(http, body):
    http.post("/reset")
    assert http.post("/end", json=body).status_code == 422
    assert http.get("/state").json()["done"] is False


def test_an_ending_is_forked_replayed_exported_and_in_sql(server, http, admin, unique):
    episode, _ = one_right_email(http, admin, run=unique)
    http.post("/envs/email-triage/end", json={"reason": "refused"})
    whole = http.post(f"/api/v1/episodes/{episode}/fork").json()
    before = http.post(f"/api/v1/episodes/{episode}/fork", json={"step": 1}).json()
    assert (whole["info"]["end_reason"], before["done"]) == ("refused", False)
    rows = server.sql(
        "SELECT end_reason, step_count FROM analytics.episodes WHERE episode_id = ANY($1)",
        [episode, whole["episode_id"]],
    )
    assert rows == [{"end_reason": "refused", "step_count": 1}] * 2

    def exported(form):
        text = admin.get("/api/v1/runs/export", params={"run": unique, "format": form}).text
        return list(map(json.loads, text.splitlines()))

    records = [(each["action"] is None, each["end_reason"]) for each in exported("jsonl")]
    assert records == [(False, "refused"), (True, "refused")]
    assert len(exported("chat")) == 1
    shown = admin.get(f"/api/v1/episodes/{episode}").json()
    assert (len(shown["steps"]), shown["ending"]["step"]) == (1, 2)
    assert server.cli("replay", unique).returncode == 0


def test_running_out_of_steps_is_truncated(http):
    http.post("/envs/support-workflow/reset")
    noops = {"requests": [{"action_type": "noop"}] * 20}
    last = http.post("/envs/support-workflow/batch/step", json=noops).json()["results"][-1]
    assert last["info"]["end_reason"] == "truncated"


def test_a_socket_ends_its_episode(server):
    with connect(f"{server.ws_url}/ws") as socket:
        for message in ({"type": "reset"}, {"type": "end", "data": {"reason": "truncated"}}):
            socket.send(json.dumps(message))
            reply = json.loads(socket.recv())["data"]
    assert (reply["done"], reply["metadata"]["end_reason"]) == (True, "truncated")


async def test_the_async_client_ends_its_episode(server):
    async with AsyncClient(server.url) as client:
        await client.reset()
        assert (await client.end("stalled")).end_reason == "stalled"
