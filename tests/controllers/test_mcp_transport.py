import json

import httpx
import pytest

BOTH = {"Accept": "application/json, text/event-stream"}
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
LIST = PING | {"method": "tools/list"}
NOTICE = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def call(tool, id_=1, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": id_, "method": "tools/call", "params": params}


def arguments_of(tool, reply):
    (found,) = (each for each in reply.json()["result"]["tools"] if each["name"] == tool)
    return found["inputSchema"]["properties"]


@pytest.fixture(scope="module")
def fruit(server, tmp_path_factory):
    file = tmp_path_factory.mktemp("mcp") / "fruit.csv"
    rows = [f"Box {at} of {kind} is late,{kind},LOW" for at in range(9) for kind in ("fig", "yam")]
    file.write_text("\n".join(["text,category,priority", *rows]))
    server.cli("import", file, "--name", "mcp-fruit").check_returncode()
    return "mcp-fruit"


def labels(reply):
    return sorted(label.casefold() for label in arguments_of("triage", reply)["category"]["enum"])


def test_the_tools_follow_the_episodes_dataset_and_a_change_is_announced(http, fruit):
    built_in = labels(http.post("/mcp", json=LIST))
    started = http.post("/mcp", json=call("start_episode", dataset=fruit), headers=BOTH)
    notice, answer = (json.loads(it[6:]) for it in started.text.splitlines() if it[:5] == "data:")
    assert (notice["method"], answer["id"]) == ("notifications/tools/list_changed", 1)
    assert labels(http.post("/mcp", json=LIST)) == ["fig", "yam"] != built_in
    again = http.post("/mcp", json=call("start_episode", dataset=fruit), headers=BOTH)
    assert again.headers["content-type"] == "application/json"
    assert not http.post("/mcp", json=call("start_episode")).json()["result"]["isError"]
    assert labels(http.post("/mcp", json=LIST)) == built_in


def test_the_url_pins_options_that_a_model_cannot_change(http, fruit):
    assert "nothing" in http.post("/mcp?dataset=nothing", json=LIST).json()["error"]["message"]
    url = f"/mcp?dataset={fruit}&seed=7"
    listed = http.post(url, json=LIST)
    assert labels(listed) == ["fig", "yam"]
    assert arguments_of("start_episode", listed) == {}
    http.post(url, json=call("start_episode", dataset="builtin", seed=1))
    assert http.get("/state").json().items() >= {"dataset": fruit, "seed": 7}.items()


@pytest.mark.parametrize(
    "chosen", [{"task": "HARD"}, {"ticket_id": "TKT-003"}, {"profile": "strict"}, {"Seed": 1}]
)
def test_a_model_sets_nothing_of_an_episode_that_the_url_sets(http, chosen):
    def started(**arguments):
        result = http.post(
            "/mcp?task_id=EASY&seed=7", json=call("start_episode", **arguments)
        ).json()["result"]
        return result["data"]["observation"], http.get("/state").json()["profile"]

    assert started(**chosen) == started()


def test_a_url_that_only_names_a_dataset_leaves_the_task_open(http):
    http.post("/mcp?dataset=generated", json=call("start_episode", task="HARD", dataset="builtin"))
    assert http.get("/state").json().items() >= {"dataset": "generated", "task": "HARD"}.items()


def test_an_episode_that_a_model_walks_away_from_counts_in_its_run(http, server, unique):
    for key in "abb":
        http.post(
            f"/mcp?run={unique}", json=call("start_episode"), headers={"Idempotency-Key": key}
        )
    ends = "SELECT end_reason FROM analytics.episodes WHERE run = $1 ORDER BY created_at"
    assert server.sql(ends, unique) == [{"end_reason": "stopped"}, {"end_reason": None}]


@pytest.mark.parametrize(
    ("env", "tool", "arguments", "is_error"),
    [
        ("it-triage", "triage", {"priority": "low"}, False),
        ("it-triage", "triage", {"priority": "soon"}, True),
        ("support-workflow", "categorize", {"payload": "billing"}, True),
        ("service-desk", "reproduce_problem", {"ticket_id": 5}, True),
    ],
)
def test_bad_arguments_are_an_error_result_and_spend_the_step(http, env, tool, arguments, is_error):
    http.post(f"/envs/{env}/mcp", json=call("start_episode"))
    result = http.post(f"/envs/{env}/mcp", json=call(tool, **arguments)).json()["result"]
    assert result["isError"] is is_error
    assert http.get(f"/envs/{env}/state").json()["step_count"] == 1


def current(post, url, message, **headers):
    """As revision 2026-07-28 sends it."""
    said = {"protocolVersion": "2026-07-28", "clientCapabilities": {}}
    meta = {f"io.modelcontextprotocol/{name}": value for name, value in said.items()}
    params = message.get("params", {}) | {"_meta": meta}
    mirrored = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": message["method"]}
    headers = mirrored | {"Mcp-Name": params.get("name", "")} | headers
    return post(f"{url}/mcp", json=message | {"params": params}, headers=headers)


def test_the_current_revision_needs_no_handshake_and_plays_by_a_handle_on_any_replica(
    server, start_server
):
    replica = start_server(database=server.database_url)

    def result(at, message):
        return current(httpx.post, at.url, message).json()["result"]

    assert "2026-07-28" in result(server, PING | {"method": "server/discover"})["supportedVersions"]
    listed = current(httpx.post, server.url, LIST)
    assert "episode_id" in arguments_of("triage", listed)
    assert listed.json()["result"].items() >= {"resultType": "complete", "ttlMs": 0}.items()
    told = json.loads(result(server, call("start_episode", seed=42))["content"][0]["text"])
    result(server, call("start_episode"))
    assert result(replica, call("triage", priority="HIGH"))["isError"]
    stepped = result(replica, call("triage", priority="HIGH", episode_id=told["episode_id"]))
    assert stepped["structuredContent"]["reward"] == 1


def test_in_the_current_revision_a_cookie_serves_for_the_handle(server):
    with httpx.Client() as host:
        current(host.post, server.url, call("start_episode", seed=42))
        stepped = current(host.post, server.url, call("triage", priority="HIGH")).json()["result"]
    assert stepped["structuredContent"]["reward"] == 1


def test_the_current_revision_refuses_a_request_at_odds_with_its_headers(http):
    refused = current(http.post, "", call("start_episode"), **{"Mcp-Name": "observe"})
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, -32020)
    bare = http.post("/mcp", json=LIST, headers={"MCP-Protocol-Version": "2026-07-28"})
    assert (bare.status_code, bare.json()["error"]["code"]) == (400, -32602)
    assert current(http.post, "", PING | {"method": "dance"}).status_code == 404


def test_the_desk_offers_its_options_and_tells_its_rules(http):
    url = "/envs/service-desk/mcp"
    assert arguments_of("start_episode", http.post(url, json=LIST))["difficulty"]["maximum"] == 10
    started = http.post(url, json=call("start_episode", difficulty=1)).json()["result"]
    assert "first-line technician" in json.loads(started["content"][0]["text"])["instructions"]


@pytest.mark.parametrize("version", ["2099-01-01", "2024-11-05", "latest"])
def test_an_unsupported_revision_is_refused_before_anything_runs(http, version):
    header = {"MCP-Protocol-Version": version}
    refused = http.post("/mcp", json=call("start_episode"), headers=header)
    assert (refused.status_code, refused.json()["error"]["data"]["requested"]) == (400, version)
    assert http.get("/state").status_code == 409
    opening = PING | {"method": "initialize", "params": {"protocolVersion": version}}
    offer = http.post("/mcp", json=opening, headers=header).json()["result"]
    assert offer["protocolVersion"] == "2025-11-25"


def test_a_batch_runs_in_order_and_once(http):
    steps = [call("triage", id_, priority="LOW") for id_ in (2, 3)]
    batch = [call("start_episode", task="HARD", seed=42), NOTICE, *steps, 5]
    for _ in range(2):
        answers = http.post("/mcp", json=batch, headers={"Idempotency-Key": "once"}).json()
        assert [each["id"] for each in answers] == [1, 2, 3, None]
        assert http.get("/state").json()["step_count"] == 2


@pytest.mark.parametrize(
    ("batch", "version"),
    [
        ([PING], "2025-06-18"),
        ([PING] * 1001, "2025-03-26"),
        ([PING | {"method": "initialize"}], "2025-03-26"),
    ],
)
def test_a_batch_that_the_revision_forbids_is_refused(http, batch, version):
    refused = http.post("/mcp", json=batch, headers={"MCP-Protocol-Version": version})
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, -32600)


@pytest.mark.parametrize(
    "body", [NOTICE, [NOTICE], {"id": 1, "result": {}}, [{"id": 1, "error": {"code": 1}}]]
)
def test_what_needs_no_answer_is_accepted(http, body):
    accepted = http.post("/mcp", json=body)
    assert (accepted.status_code, accepted.content) == (202, b"")
