"""Nobody's slip changes another's episode or run, or goes unnamed."""

import json

import pytest

from triage_gym import Client, TriageGymWarning


def call(http, tool, **arguments):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    params = {"name": tool, "arguments": arguments}
    return http.post("/mcp", json=message | {"params": params}).json()["result"]


@pytest.mark.parametrize("name", ["session_id", "episode_id", "request_id", "usage", "completion"])
def test_a_tools_argument_is_never_a_control(http, unique, name):
    other = {"X-Session-Id": f"{unique}-other"}
    theirs = http.post("/reset", json={"episode_id": f"{unique}-other"}, headers=other).json()
    stray = {name: f"{unique}-other"}
    call(http, "start_episode", task="EASY", seed=42, **stray)
    assert call(http, "triage", priority="HIGH", **stray)["data"]["reward"] == 1
    for address in ({"headers": other}, {"params": {"episode_id": f"{unique}-other"}}):
        state = http.get("/state", **address).json()
        assert (state["episode_uuid"], state["step_count"]) == (
            theirs["metadata"]["episode_uuid"],
            0,
        )


@pytest.mark.parametrize(
    ("given", "likely"),
    [("spilt", "split"), ("datset", "dataset"), ("Seed", "seed"), ("taskType", "task_type")],
)
def test_a_misspelt_option_is_accepted_and_named(http, given, likely):
    replies = [
        http.post("/reset", json={given: "test"}).json(),
        http.post("/reset", params={given: "test"}).json(),
        http.post("/batch/reset", json={"requests": [{given: "test"}]}).json()["results"][0],
        call(http, "start_episode", **{given: "test"})["data"],
    ]
    for reply in replies:
        (warning,) = reply["info"]["warnings"]
        assert f"{given!r} is unknown" in warning and f"Did you mean {likely!r}?" in warning
        assert reply["metadata"]["warnings"] == [warning]


def test_known_options_bring_no_warning_and_many_unknown_ones_bring_few(http):
    assert (
        "warnings" not in http.post("/reset?seed=1&session_id=x", json={"run": None}).json()["info"]
    )
    many = http.post("/reset", json={f"x{n}": n for n in range(5_000)}).json()["info"]["warnings"]
    assert many[10:] == ["4,990 more options were ignored."]


def test_the_client_warns_at_the_callers_line(server):
    with Client(server.url) as client:
        with pytest.warns(TriageGymWarning, match="Did you mean 'split'") as caught:
            client.reset(spilt="test")
        with pytest.warns(TriageGymWarning, match="Did you mean 'dataset'"):
            client.reset_batch([{"datset": "generated"}])
    assert caught[0].filename == __file__


def figures(server, run):
    return server.sql("SELECT episodes, mean_score FROM analytics.runs WHERE run = $1", run)


def play(http, **reset):
    reply = http.post("/reset", json={"task": "EASY", "seed": 42} | reset)
    if reply.is_success:
        http.post("/step", json={"episode_id": reply.json()["episode_id"], "priority": "HIGH"})
    return reply


def test_an_evaluation_keeps_the_figures_of_the_episodes_that_it_played(
    http, server, unique, tmp_path
):
    def evaluate(episodes, machine):
        flags = ("--url", server.url, "--task", "EASY", "--run", unique, "--episodes", episodes)
        home = str(tmp_path / machine)
        return server.cli("eval", *flags, "--json", TRIAGE_ADMIN_TOKEN="", TRIAGE_DATA_DIR=home)

    score = json.loads(evaluate(3, "own").stdout)["mean_score"]
    own = [{"episodes": 3, "mean_score": pytest.approx(score, abs=1e-6)}]

    added = play(http, run=unique, request_id="once").json()
    assert "stored outside it" in added["info"]["warnings"][0]
    assert (
        http.post(
            "/reset", json={"task": "EASY", "seed": 42, "run": unique, "request_id": "once"}
        ).json()
        == added
    )
    kept = "SELECT run, asked_run, score FROM analytics.episodes WHERE episode_id = $1"
    assert server.sql(kept, added["episode_id"]) == [{"run": None, "asked_run": unique, "score": 1}]

    assert play(http, run=unique, session_id="eval").status_code == 409
    assert "not open to this caller" in evaluate(5, "stranger").stderr
    assert figures(server, unique) == own
    assert server.sql("SELECT status FROM runs WHERE name = $1", unique) == [{"status": "finished"}]

    assert json.loads(evaluate(5, "own").stdout)["already_done"] == 3
    assert figures(server, unique)[0]["episodes"] == 5


def test_a_run_with_a_key_counts_only_its_own_resets_while_it_is_open(http, server, unique):
    http.post("/api/v1/runs", json={"name": unique, "agent": "mine", "key": "secret"})
    play(http, run=unique, run_key="secret")
    play(http, run=unique, seed=43)
    assert play(http, run=unique, run_key="guess").status_code == 409
    assert figures(server, unique) == [{"episodes": 1, "mean_score": 1}]


def test_an_evaluation_cannot_adopt_episodes_that_were_played_under_its_name(http, unique):
    play(http, run=unique)
    refusal = http.post("/api/v1/runs", json={"name": unique, "agent": "mine", "key": "secret"})
    assert "already holds episodes" in refusal.json()["detail"]


def test_a_run_says_how_often_its_test_tickets_were_played_before(admin, unique):
    seed = 10_000 + int(unique[1:4], 16) * 2
    tested = {"dataset": "generated", "split": "test"}
    for _ in range(2):
        play(admin, seed=seed, **tested)
    admin.post("/reset", json={"seed": seed + 1, **tested})
    for repeat in (0, 0, 1):
        play(admin, seed=seed + repeat, run=unique, **tested)
    play(admin, seed=seed + 1, **tested)
    report = admin.get("/api/v1/runs/report", params={"run": unique}).json()
    assert report["exposure"] == {"test_tickets": 2, "played_before": 1, "earlier_plays": 2}
