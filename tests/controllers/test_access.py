"""Who sees ground truth, who may play, and from where."""

import json

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from harness.stack import ADMIN, ADMIN_TOKEN


def test_truth_is_withheld_until_a_built_in_episode_is_done(http):
    http.post("/reset", json={"seed": 42})
    during = http.get("/state", headers={"Authorization": "Bearer wrong"}).json()
    assert (during["ground_truth"], "admin token" in during["ground_truth_withheld"]) == (
        None,
        True,
    )
    http.post("/step", json={})
    assert http.get("/state").json()["ground_truth"]["priority"] == "HIGH"


def test_the_admin_sees_truth_at_any_time(admin):
    admin.post("/reset", json={"seed": 42})
    assert admin.get("/state").json()["ground_truth"]["category"] == "HARDWARE"


@pytest.mark.parametrize(
    "reset",
    [
        {"profile": "strict"},
        {"dataset": "generated", "profile": "published"},
        {"dataset": "generated", "split": "test"},
    ],
)
def test_only_the_admin_ever_sees_truth_off_the_published_path(http, admin, reset):
    http.post("/reset", json=reset)
    assert http.post("/step", json={"priority": "LOW"}).json()["done"]
    assert http.get("/state").json()["ground_truth"] is None
    assert "priority" in admin.get("/state").json()["ground_truth"]


def test_the_offline_grader_keeps_other_data_for_the_admin(http, admin):
    ticket = http.post("/reset", json={"dataset": "generated"}).json()["ticket_id"]
    body = {"dataset": "generated", "ticket_id": ticket, "priority": "LOW"}
    assert http.post("/grader", json=body).status_code == 401
    assert admin.post("/grader", json=body).status_code == 200


def test_with_an_api_key_playing_needs_it_or_the_admin_token(start_server):
    server = start_server(TRIAGE_API_KEY="the-key")
    key = {"Authorization": "Bearer the-key"}
    guarded = ("reset", "step", "batch/reset", "mcp", "grader", "baseline/run", "it-triage/tasks")
    with httpx.Client(base_url=server.url) as http:
        assert {http.post(route).status_code for route in guarded} == {401}
        assert {http.get(r).status_code for r in ("state", "schema?dataset=generated")} == {401}
        assert http.get("health").is_success
        assert http.post("reset", headers=ADMIN).is_success
        assert http.post("reset", headers=key).is_success
        assert http.get("state", headers=key).json()["ground_truth"] is None
    for headers, kind in (({}, "error"), (key, "observation")):
        with connect(f"{server.ws_url}/ws", additional_headers=headers) as socket:
            socket.send('{"type": "reset"}')
            assert json.loads(socket.recv())["type"] == kind
    assert "the-key" not in server.log()
    assert ADMIN_TOKEN not in server.log()


def test_a_generated_token_is_private_printed_once_and_shared_by_replicas(start_server, tmp_path):
    def replica(name, database=None):
        folder = str(tmp_path / name)
        return start_server(database=database, TRIAGE_ADMIN_TOKEN="", TRIAGE_DATA_DIR=folder)

    first = replica("a")
    second = replica("b", first.database_url)
    file = tmp_path / "a" / "admin-token"
    token = file.read_text().strip()
    assert file.stat().st_mode & 0o777 == 0o600
    assert (token in first.log(), token in second.log()) == (True, False)
    assert second.cli("token").stdout.strip() == token
    httpx.post(f"{second.url}/reset")
    state = httpx.get(f"{second.url}/state", headers={"Authorization": f"Bearer {token}"})
    assert state.json()["ground_truth"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
        {"Host": "rebound.example"},
    ],
)
def test_a_page_of_another_origin_can_neither_drive_nor_read(http, headers):
    assert http.post("/reset", headers=headers).status_code == 403
    assert http.get("/baseline", headers=headers).status_code == 403
    assert http.get("/state").status_code == 409


def test_our_own_pages_and_links_to_them_are_let_in(http, server):
    assert http.post("/reset", headers={"Origin": server.url}).is_success
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert http.get("/swagger-ui", headers=link).is_success


def test_a_socket_from_another_origin_is_refused(server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"{server.ws_url}/ws", origin="http://other.example")
