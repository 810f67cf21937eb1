import json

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
    assert arguments_of("start_episode", listed).keys() == {"task", "split", "profile", "run"}
    http.post(url, json=call("start_episode", dataset="builtin", seed=1))
    assert http.get("/state").json().items() >= {"dataset": fruit, "seed": 7}.items()


def test_the_desk_offers_its_options_and_tells_its_rules(http):
    url = "/envs/service-desk/mcp"
    assert arguments_of("start_episode", http.post(url, json=LIST))["difficulty"]["maximum"] == 10
    started = http.post(url, json=call("start_episode", difficulty=1)).json()["result"]
    assert "first-line technician" in json.loads(started["content"][0]["text"])["instructions"]


@pytest.mark.parametrize("version", ["2026-07-28", "2024-11-05", "latest"])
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
