"""The socket's messages, MCP and the Task API."""

import json

import pytest
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect


def say(socket, message):
    socket.send(message if isinstance(message, str) else json.dumps(message))
    return json.loads(socket.recv())


def rpc(http, method, base="", **params):
    message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
    return http.post(f"{base}/mcp", json=message).json()


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("{", "INVALID_JSON"),
        ({"type": "dance"}, "UNKNOWN_TYPE"),
        ({"type": "reset", "data": {"seed": -1}}, "VALIDATION_ERROR"),
        ({"type": "step", "data": {}}, "SESSION_ERROR"),
    ],
)
def test_an_error_has_its_code_and_leaves_the_socket_open(server, message, code):
    with connect(f"{server.ws_url}/ws") as socket:
        assert say(socket, message)["data"]["code"] == code
        assert say(socket, {"type": "reset"})["type"] == "observation"


def test_sockets_with_no_session_do_not_share_an_episode(server):
    with connect(f"{server.ws_url}/ws") as one, connect(f"{server.ws_url}/ws") as two:
        mine = say(one, {"type": "reset"})["data"]["episode_id"]
        say(two, {"type": "reset"})
        step = say(one, {"type": "step", "data": {}})["data"]
        assert step["episode_id"] == mine
        assert step["metadata"]["reward_breakdown"] == step["info"]["reward_breakdown"]
        one.send('{"type": "close"}')
        with pytest.raises(ConnectionClosedOK):
            one.recv()


def test_a_socket_with_a_session_follows_a_reset_made_elsewhere(server, http, unique):
    with connect(f"{server.ws_url}/ws?session_id={unique}") as socket:
        say(socket, {"type": "reset"})
        newest = http.post("/reset").json()["episode_id"]
        assert say(socket, {"type": "step", "data": {}})["data"]["episode_id"] == newest


def test_a_session_past_the_limit_is_told_so(start_server):
    url = f"{start_server(TRIAGE_MAX_SESSIONS='1').ws_url}/ws"
    with connect(url) as first:
        say(first, {"type": "reset"})
        with connect(url) as second:
            assert say(second, {"type": "reset"})["data"]["code"] == "CAPACITY_REACHED"


def test_mcp_on_a_socket_acts_on_its_episode(server):
    call = {"name": "triage", "arguments": {"priority": "HIGH"}}
    with connect(f"{server.ws_url}/ws") as socket:
        say(socket, {"type": "reset", "data": {"seed": 42}})
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        reply = say(socket, {"type": "mcp", "data": message})
    assert (reply["type"], reply["data"]["result"]["data"]["reward"]) == ("mcp", 1.0)


def test_an_mcp_session_is_created_played_and_closed(http):
    session = rpc(http, "openenv/session/create", task="HARD", seed=42)["result"]["session_id"]
    call = {"session_id": session, "name": "triage", "arguments": {"priority": "HIGH"}}
    assert rpc(http, "tools/call", **call)["result"]["data"]["observation"]["step_count"] == 1
    assert rpc(http, "openenv/session/close", session_id=session)["result"]["closed"]
    assert rpc(http, "tools/call", **call)["result"]["isError"]


def test_each_workflow_action_is_a_tool(http):
    tools = rpc(http, "tools/list", "/envs/support-workflow")["result"]["tools"]
    assert {"categorize", "respond", "escalate", "close", "noop"} <= {t["name"] for t in tools}


def test_mcp_errors_are_json_rpc_with_status_200(http):
    codes = [http.post("/mcp", content=body).json()["error"]["code"] for body in ("{}", "{", "[]")]
    assert codes == [-32600, -32700, -32600]
    assert rpc(http, "dance")["error"]["code"] == -32601
    assert rpc(http, "tools/call", name="dance")["error"]["code"] == -32602


def test_the_task_api_lists_resets_that_cover_every_ticket(http):
    assert http.get("/list_environments").json()[0] == "it-triage"
    assert http.get("/it-triage/splits").json() == [{"name": "train", "type": "train"}]
    split = {"split": "train"}
    tasks = http.post("/it-triage/tasks", json=split).json()["tasks"]
    assert http.post("/it-triage/num_tasks", json=split).json() == {"num_tasks": 45}
    assert http.post("/it-triage/task", json=split | {"index": 20}).json()["task"] == tasks[20]
    part = http.post("/it-triage/task_range", json=split | {"start": 14, "stop": 17})
    assert part.json()["tasks"] == tasks[14:17]
    assert http.post("/it-triage/task", json=split | {"index": 45}).status_code == 404
    started = http.post("/batch/reset", json={"requests": tasks}).json()["results"]
    assert len({(each["task_type"], each["ticket_id"]) for each in started}) == 45
