import asyncio
from array import array

import pytest

from harness.stack import ADMIN_TOKEN
from triage_gym import AsyncClient, Conflict, InvalidRequest, NotFound, Result, Unauthorized

URGENT = {"urgency": "urgent"}


@pytest.fixture
def client(connect, server, unique):
    with connect(server.url, "email-triage", run=unique, task="task_classify") as connected:
        yield connected


def test_an_episode_is_played_and_stored(client, server, unique):
    first = client.reset(seed=7, episode_length=3, prompt=True)
    assert first.observation["subject"] in first.messages[-1]["content"]
    results = [
        client.step(**URGENT),
        client.step(URGENT),
        client.step(completion='Surely {"urgency": "low"}'),
    ]
    assert [result.done for result in results] == [False, False, True]
    assert results[-1].info["parsed_action"] == {"urgency": "low"}
    assert client.state()["rewards"] == [result.reward for result in results]
    (row,) = server.sql("SELECT * FROM analytics.episodes WHERE run = $1", unique)
    assert (str(row["episode_id"]), row["score"]) == (first.episode_id, results[-1].score)


@pytest.mark.parametrize(
    ("path", "env", "field"),
    [
        ("/", None, "ticket_title"),
        ("/api/v1", None, "ticket_title"),
        ("/envs/email-triage/", None, "email_id"),
        ("/envs/it-triage", "email-triage", "email_id"),
    ],
)
def test_any_base_will_do(connect, server, path, env, field):
    with connect(server.url + path, env) as client:
        assert field in client.reset(**client.tasks(limit=1)[0]).observation
        assert client.fork().observation == client.state()["observation"]
        assert client.schema()["action"]["properties"]


def test_a_field_named_action_is_a_field(connect, server, unique):
    action = {"department": "water", "action": "send_team"}
    with connect(server.url, "grievance-routing", run=unique) as client:
        client.reset()
        client.step(**action)
    assert server.sql("SELECT action->>'action' a FROM analytics.steps WHERE run = $1", unique) == [
        {"a": "send_team"}
    ]


def test_tasks_follow_the_clients_dataset(connect, server):
    with connect(server.url, dataset="generated") as client:
        assert client.tasks("EASY", split="test", limit=2) == [
            {"task": "EASY", "dataset": "generated", "split": "test", "seed": seed}
            for seed in (42, 43)
        ]


def test_a_fork_leaves_its_parent_current(client):
    client.reset(seed=1)
    after_one = client.step(URGENT)
    client.step(URGENT)
    branch = client.fork(1)
    assert branch.observation == after_one.observation
    for _ in range(2):
        client.step(URGENT, episode_id=branch.episode_id)
    assert (client.state()["step_count"], client.state(branch.episode_id)["step_count"]) == (2, 3)


def test_a_batch_past_the_servers_limit_keeps_its_order(connect, server, unique):
    with connect(server.url, task="EASY", run=unique) as client:
        started = client.reset_batch({"seed": seed} for seed in range(1001))
        assert client.reset_batch([]) == []
    rows = server.sql("SELECT * FROM analytics.episodes WHERE run = $1 ORDER BY seed", unique)
    assert [each.episode_id for each in started] == [str(row["episode_id"]) for row in rows]


def test_the_steps_of_one_episode_in_a_batch_apply_in_order(client):
    a, b = (each.episode_id for each in client.reset_batch([{"episode_length": 2}] * 2))
    results = client.step_batch((episode, URGENT) for episode in (a, a, b, b))
    assert [(r.episode_id, r.done) for r in results] == [
        (a, False),
        (a, True),
        (b, False),
        (b, True),
    ]


def test_an_error_in_a_batch_stops_no_other_entry(client):
    steps = [("nobody", URGENT), (client.reset().episode_id, URGENT)]
    assert list(map(type, client.step_batch(steps, return_errors=True))) == [NotFound, Result]
    with pytest.raises(NotFound, match="nobody"):
        client.step_batch(steps)
    assert client.state()["step_count"] == 2


def test_errors_are_typed_and_carry_the_servers_message(client, http):
    with pytest.raises(Conflict, match="reset"):
        client.step(URGENT)
    problem = http.post("/envs/email-triage/reset", json={"seed": -1}).json()
    with pytest.raises(InvalidRequest) as raised:
        client.reset(seed=-1)
    error = raised.value
    assert (error.message, error.status, error.field) == (problem["detail"], 422, "seed")
    with pytest.raises(NotFound, match="nowhere"):
        client.reset(dataset="nowhere")
    client.reset(episode_length=1)
    client.step(URGENT)
    with pytest.raises(Conflict):
        client.step(URGENT)


def test_arrays_are_sent_as_lists_and_other_objects_refused(client, server, unique):
    client.reset()
    client.step(reasoning=array("i", [1, 2]))
    with pytest.raises(InvalidRequest, match="A set can't be sent"):
        client.step(reasoning={1})
    sent = server.sql("SELECT action->>'reasoning' r FROM analytics.steps WHERE run = $1", unique)
    assert sent == [{"r": "[1, 2]"}]


def test_the_key_comes_from_the_argument_or_the_variable(connect, server, monkeypatch):
    def fork_a_test_episode(**options):
        with connect(server.url, **options) as client:
            client.reset(dataset="generated", split="test")
            return client.fork()

    with pytest.raises(Unauthorized, match="admin token"):
        fork_a_test_episode()
    assert not fork_a_test_episode(api_key=ADMIN_TOKEN).done
    monkeypatch.setenv("TRIAGE_API_KEY", ADMIN_TOKEN)
    assert not fork_a_test_episode().done


async def test_one_async_client_plays_episodes_side_by_side(server):
    async def play(length):
        result, steps = await client.reset(episode_length=length), 0
        while not result.done:
            result, steps = await client.step(URGENT, episode_id=result.episode_id), steps + 1
        return steps

    async with AsyncClient(server.url, "email-triage") as client:
        assert await asyncio.gather(*map(play, range(1, 9))) == list(range(1, 9))


def test_a_conversation_can_be_read_back(connect, server):
    call = {"id": "a", "type": "function", "function": {"name": "list_tickets", "arguments": "{}"}}
    said = {"role": "assistant", "content": "", "tool_calls": [call]}
    with connect(server.url, "service-desk") as desk:
        (reset,) = desk.tasks("fix", limit=1, difficulty=1)
        first = desk.reset(**reset, tools=True)
        result = desk.step(message=said, finish_reason="tool_calls")
        assert desk.transcript() == [*first.messages, said, *result.messages]
        assert (first.tools, result.success) == (desk.schema()["tools"], None)
        assert (desk.state()["options"]["difficulty"], desk.metadata()["conversational"]) == (
            1,
            True,
        )


@pytest.mark.parametrize(("error", "status"), [(None, "finished"), ("Out of memory.", "failed")])
def test_a_run_names_its_agent_and_ends(connect, server, unique, error, status):
    with connect(server.url) as client:
        with pytest.raises(Conflict, match="start_run"):
            client.finish_run()
        client.start_run(unique, agent="my-model")
        client.reset("EASY")
        client.finish_run(error)
    shown = "SELECT agent, status, error, episodes FROM analytics.runs WHERE run = $1"
    (row,) = server.sql(shown, unique)
    assert list(row.values()) == ["my-model", status, error, 1]
