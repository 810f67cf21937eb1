import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.model_server import ModelServer
from harness.proxy import FaultyProxy
from harness.stack import free_port
from triage_gym import Client, InvalidRequest, NotFound, TriageGymError, Unavailable

URGENT = {"urgency": "urgent"}
STEP_COUNTS = "SELECT step_count FROM analytics.episodes WHERE run = $1 ORDER BY 1"


def test_a_killed_server_that_comes_back_is_invisible(connect, start_server, unique):
    server = start_server()
    with (
        connect(server.url, "email-triage", run=unique, connect_for=0) as client,
        ThreadPoolExecutor(1) as background,
    ):
        client.reset("task_classify", 3, episode_length=4)
        results = [client.step(URGENT), client.step(URGENT)]
        server.stop(signal.SIGKILL)
        restart = background.submit(server.start)
        results += [client.step(URGENT), client.step(URGENT)]
        restart.result()
        client.reset("task_classify", 3, episode_length=4)
        undisturbed = [client.step(URGENT) for _ in results]
    assert [r.observation for r in results] == [r.observation for r in undisturbed]
    assert server.sql(STEP_COUNTS, unique) == [{"step_count": 4}] * 2


def test_a_call_whose_reply_is_lost_applies_once(connect, server, unique):
    with (
        FaultyProxy(f"{server.url}/") as proxy,
        connect(proxy.url, "email-triage", run=unique) as client,
    ):

        def losing(call, *arguments):
            proxy.lose_next_commit_reply(b"request_id")
            return call(*arguments)

        episode = losing(client.reset).episode_id
        losing(client.step, URGENT)
        losing(client.reset_batch, [{}])
        losing(client.step_batch, [(episode, URGENT)] * 2)
        losing(client.fork)
    assert proxy.lost_commits == 5
    assert server.sql(STEP_COUNTS, unique) == [{"step_count": 0}, {"step_count": 3}]
    forks = server.sql("SELECT 1 FROM analytics.episodes WHERE forked_from = $1", episode)
    assert len(forks) == 1


def test_a_batch_outlasts_the_database_being_away(postgres, start_server, unique):
    with FaultyProxy(postgres.migrated_database()) as proxy:
        server = start_server(database=proxy.url)
        with (
            Client(server.url, "email-triage", run=unique) as patient,
            Client(server.url, "email-triage", retry_for=0) as hasty,
            ThreadPoolExecutor(1) as background,
        ):
            one, other = patient.reset(), hasty.reset()
            proxy.refuse()
            waiting = background.submit(patient.step_batch, [(one.episode_id, URGENT)] * 2)
            with pytest.raises(Unavailable, match="database"):
                hasty.step_batch([(other.episode_id, URGENT)], return_errors=True)
            proxy.heal()
            assert len(waiting.result()) == 2
        assert server.sql(STEP_COUNTS, unique) == [{"step_count": 2}]
        server.stop()


def test_a_server_that_never_answered_is_not_waited_for(connect):
    place = f"127.0.0.1:{free_port()}"
    with (
        connect(f"http://me:secret@{place}", connect_for=0.2, retry_for=1e9) as client,
        pytest.raises(Unavailable, match=f"No server answers at http://{place}/reset"),
    ):
        client.reset()


@pytest.mark.parametrize("url", ["localhost:7860", "", "ws://localhost:7860", "http://localhost:x"])
def test_what_is_no_url_is_refused_at_once(connect, url):
    with pytest.raises(InvalidRequest, match="is not a URL such as"):
        connect(url)


@pytest.mark.parametrize("reply", [(200, {"other": 1}), (200, "hello"), (404, "no")])
def test_another_kind_of_server_is_named_as_such(connect, reply):
    with ModelServer() as other, connect(other.url) as client:
        other.usual = reply
        with pytest.raises(TriageGymError, match="a Triage Gym server"):
            client.reset()


def test_an_unknown_environment_is_told_the_known_ones(connect, server):
    with connect(server.url, "emails") as client, pytest.raises(NotFound, match="email-triage"):
        client.reset()
