"""Who is shown an imported dataset's tickets."""

import json

import httpx
import pytest
from websockets.sync.client import connect

from harness.stack import ADMIN, ADMIN_TOKEN, Server
from tests.console.test_access import Visitor
from tests.importing.exports import upload

TICKETS = "id,title,category,priority\n1,Mail ann@example.com,Mail,High\n2,It jams,Printer,Low\n"
SECRET = "ann@example.com"


def begin(http, name, **more):
    reset = {"dataset": name, "ticket_id": "1", "task": "HARD", "profile": "published"}
    return http.post("/reset", json=reset | {"request_id": f"first of {name}"} | more)


def ways_to_an_episode(http, episode):
    named = {"episode_id": episode}
    return {
        "state": http.get("/state", params=named | {"transcript": True}),
        "step": http.post("/step", json=named | {"category": "x"}),
        "step again": http.post("/step", json=named | {"category": "x"}),
        "end": http.post("/end", json=named),
        "batch": http.post("/batch/step", json={"requests": [named]}),
        "fork": http.post(f"/api/v1/episodes/{episode}/fork", json={"step": 0}),
        "console": http.get(f"/console/play/{episode}"),
    }


def over_mcp(http, query):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    headers, said = {"Accept": "application/json, text/event-stream"}, ""
    calls = (
        ("initialize", hello),
        ("tools/list", {}),
        ("tools/call", {"name": "start_episode", "arguments": {}}),
    )
    for method, params in calls:
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = http.post("/mcp", params=query, json=body, headers=headers)
        headers |= {k: v for k, v in reply.headers.items() if k == "mcp-session-id"}
        said += reply.text
    return said


def test_a_version_from_before_redaction_is_the_admins_alone(server, admin, http, unique):
    upload(admin, unique, TICKETS, split="train")
    first = begin(http, unique)
    assert SECRET in first.text
    with connect(f"{server.ws_url}/ws") as socket:

        def say(kind, **data):
            socket.send(json.dumps({"type": kind, "data": data}))
            return socket.recv()

        assert SECRET in say(
            "reset", dataset=unique, ticket_id="1", task="HARD", profile="published"
        )
        upload(admin, unique, TICKETS, split="train", redact=True)
        for said in (say("step"), say("state"), say("reset", dataset=unique, dataset_version=1)):
            assert "before the dataset was redacted" in said
    ways = ways_to_an_episode(http, first.json()["episode_id"])
    ways["retry"] = begin(http, unique)
    ways["reset"] = begin(http, unique, dataset_version=1, request_id="second")
    for way, reply in ways.items():
        assert "before the dataset was redacted" in reply.text, way
    old = {"dataset": unique, "dataset_version": 1, "ticket_id": "1", "task": "MEDIUM"}
    assert SECRET not in over_mcp(http, old)
    assert SECRET in over_mcp(admin, old)
    assert http.post("/grader", json=old).status_code == 401
    assert "[email]" in begin(http, unique, request_id="third").text
    with Visitor(server) as visitor:
        visitor.submit("/sign-in", token=ADMIN_TOKEN)
        assert SECRET in visitor.get(f"/console/play/{first.json()['episode_id']}").text

    admin.delete(f"/api/v1/datasets/{unique}?version=2&with_episodes=true").raise_for_status()
    assert begin(http, unique, request_id="fourth").status_code == 401


@pytest.fixture(scope="module")
def exposed(postgres, server):
    with Server(server.database_url, TRIAGE_PUBLISHED_ON="0.0.0.0") as running:
        yield running


def test_beyond_loopback_a_dataset_needs_a_key_until_it_is_made_public(exposed, admin, unique):
    upload(admin, unique, TICKETS, split="train")
    episode = begin(admin, unique).json()["episode_id"]
    named = {"dataset": unique}
    with httpx.Client(base_url=exposed.url) as stranger:
        ways = ways_to_an_episode(stranger, episode) | {
            "reset": begin(stranger, unique),
            "tasks": stranger.post("/it-triage/tasks", json=named),
            **{
                at: stranger.get(at, params=named)
                for at in ("/schema", "/info", "/it-triage/splits")
            },
            "start page": stranger.get("/console/play", params=named),
        }
        for way, reply in ways.items():
            assert "reachable from other machines" in reply.text, way
        assert "Printer" not in over_mcp(stranger, named)
        assert stranger.post("/reset").is_success
        assert stranger.post("/reset", json=named | {"task": "MEDIUM"}, headers=ADMIN).is_success

        assert "public" in exposed.cli("datasets", "share", unique, "--public").stdout
        assert SECRET in begin(stranger, unique).text
        upload(admin, unique, TICKETS + "3,It is slow,Mail,Low\n", split="train")
        assert begin(stranger, unique, request_id="next month").is_success
        exposed.cli("datasets", "share", unique, "--private")
        assert begin(stranger, unique, dataset_version=1, request_id="x").status_code == 401
    assert exposed.cli("datasets", "share", unique).returncode == 2


@pytest.mark.parametrize(
    ("variables", "status"),
    [
        ({"SPACE_HOST": "me-gym.hf.space"}, 401),
        ({"TRIAGE_ALLOWED_HOSTS": "gym.example.com"}, 401),
        ({"TRIAGE_HOST": "0.0.0.0", "TRIAGE_ALLOWED_HOSTS": "localhost"}, 401),
        ({"TRIAGE_HOST": "0.0.0.0", "TRIAGE_PUBLISHED_ON": "127.0.0.1"}, 200),
        ({"TRIAGE_HOST": "0.0.0.0", "TRIAGE_API_KEY": "key"}, 200),
    ],
    ids=["a Space", "a public name", "the image", "compose", "with the key"],
)
def test_each_way_to_host_knows_who_can_reach_it(
    start_server, server, admin, unique, variables, status
):
    upload(admin, unique, TICKETS, split="train")
    url = start_server(database=server.database_url, **variables).url
    with httpx.Client(base_url=url, headers={"Authorization": "Bearer key"}) as http:
        assert begin(http, unique).status_code == status


@pytest.mark.parametrize("header", [{"X-Forwarded-For": "203.0.113.9"}, {"Host": "203.0.113.1"}])
def test_a_request_through_a_proxy_is_from_beyond_loopback(admin, http, unique, header):
    upload(admin, unique, TICKETS, split="train")
    assert http.get("/schema", params={"dataset": unique}, headers=header).status_code == 401
    upload(admin, unique, TICKETS, split="train", public=True)
    assert http.get("/schema", params={"dataset": unique}, headers=header).status_code == 200
