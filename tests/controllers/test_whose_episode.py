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
    ("given", "meant"),
    [
        *[("spilt", "split"), ("datset", "dataset"), ("Seed", "seed"), ("sede", "seed")],
        *[
            ("seeed", "seed"),
            ("sead", "seed"),
            ("tasks", "task"),
            ("taskType", "task_type"),
            ("ticket-id", "ticket_id"),
        ],
        *[
            ("epsiode_lenght", "episode_length"),
            ("sessionId", "session_id"),
            ("session", "session_id"),
        ],
    ],
)
def test_a_misspelt_option_is_refused_on_every_route(http, given, meant):
    refusals = [
        http.post("/reset", json={given: "test"}).json(),
        http.post("/batch/reset", json={"requests": [{given: "test"}]}).json()["results"][0][
            "error"
        ],
    ]
    if given != "sessionId":
        refusals.append(http.post("/reset", params={given: "test"}).json())
    for refusal in refusals:
        assert (refusal["status"], f"Did you mean {meant!r}?" in refusal["detail"]) == (422, True)
    assert call(http, "start_episode", **{given: "test"})["isError"]
    assert http.get("/state").status_code == 409


def test_an_environments_own_option_and_a_task_query_must_be_spelt_right_too(http):
    assert http.post("/envs/service-desk/reset", json={"dificulty": 9}).status_code == 422
    assert http.post("/it-triage/num_tasks", json={"spilt": "test"}).status_code == 422


@pytest.mark.parametrize(
    "column", ["id", "text", "tags", "mask", "speed", "answer", "request", "data"]
)
def test_a_trainers_other_columns_are_only_named(http, column):
    (warning,) = http.post("/reset", json={column: 1}).json()["info"]["warnings"]
    assert f"{column!r} is unknown" in warning


def test_a_query_is_read_whole_or_refused(http):
    def split_after(route, body):
        http.post(f"{route}?dataset=generated&split=test&split=test", json=body).raise_for_status()
        return http.get("/state").json()["split"]

    assert split_after("/reset", {"split": None}) == "test"
    http.post("/reset")
    assert split_after("/batch/reset", {"requests": [{}]}) == "test"
    assert http.post("/reset?seed=1&seed=2").status_code == 422
    assert http.post("/reset?seed=1", json={"seed": 2}).status_code == 422
    assert http.post("/step?episode_id=a&episode_id=b", json={}).status_code == 422
    assert http.post("/batch/reset", json={"requests": [{}], "split": "test"}).status_code == 422
    assert http.post("/end?reason=stalled").json()["info"]["end_reason"] == "stalled"


def test_a_repeated_key_gives_an_option_its_whole_list(http):
    refused = http.post("/envs/service-desk/reset?faults=zebra&faults=zulu")
    assert (refused.status_code, "zebra" in refused.json()["detail"]) == (422, True)


def test_a_fork_is_made_where_it_was_meant_or_not_at_all(http):
    episode = http.post("/reset", json={"task": "HARD"}).json()["episode_id"]
    http.post("/batch/step", json={"requests": [{}] * 3})
    route = f"/api/v1/episodes/{episode}/fork"
    assert http.post(f"{route}?step=2").json()["forked_at_step"] == 2
    for query, body in (
        ("", {"steps": 2}),
        ("?at=2", {}),
        ("?step=1&step=2", {}),
        ("?step=1", {"step": 2}),
    ):
        assert http.post(route + query, json=body).status_code == 422


def test_known_options_bring_no_warning_and_many_unknown_ones_bring_few(http):
    assert (
        "warnings" not in http.post("/reset?seed=1&session_id=x", json={"run": None}).json()["info"]
    )
    many = http.post("/reset", json={f"x{n}": n for n in range(5_000)}).json()["info"]["warnings"]
    assert many[10:] == ["4,990 more options were ignored."]


def test_the_client_warns_at_the_callers_line(server):
    with Client(server.url) as client:
        with pytest.warns(TriageGymWarning, match="'colour' is unknown") as caught:
            client.reset(colour="red")
        with pytest.warns(TriageGymWarning, match="Did you mean 'dataset"):
            client.reset_batch([{"dataset_name": "generated"}])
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


@pytest.mark.parametrize(
    "run", [{"key": "k"}, {"key": "k", "status": "finished"}, {"status": "finished"}]
)
def test_a_fork_is_stored_outside_a_run_that_is_closed_to_it(http, server, unique, run):
    http.post("/api/v1/runs", json={"name": unique, "agent": "mine", **run})
    route = f"/api/v1/episodes/{play(http).json()['episode_id']}/fork"
    body = {"run": unique, "request_id": "once"}
    fork = http.post(route, json=body).json()
    assert "stored outside it" in fork["info"]["warnings"][0]
    assert http.post(route, json=body).json() == fork
    kept = "SELECT run, asked_run FROM analytics.episodes WHERE episode_id = $1"
    assert server.sql(kept, fork["episode_id"]) == [{"run": None, "asked_run": unique}]
    with_key = http.post(route, json={"run": unique, "run_key": "k"})
    assert with_key.status_code == (409 if "status" in run else 200)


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
