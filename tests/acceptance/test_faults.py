"""No acknowledged step is lost or doubled, and the server comes back by itself."""

import asyncio
import json
import signal

import httpx
import pytest
import websockets

from benchmarks.chaos.faults import KINDS
from benchmarks.chaos.run import run_chaos
from harness.nginx import NGINX, nginx_before
from harness.proxy import FaultyProxy
from harness.stack import Server

HARD = {"task": "HARD"}


@pytest.fixture
def proxy(postgres):
    with FaultyProxy(postgres.migrated_database()) as running:
        yield running


@pytest.mark.slow
def test_one_fault_of_each_kind_loses_nothing():
    report = run_chaos(faults=len(KINDS), seed=1)
    assert report["examples"] == {}
    assert report["retries"]["503"] > 0
    assert report["steps_by_kind"]["service-desk, strict"] > 0
    assert report["steps_by_kind"]["it-triage, judged"] > 0


@pytest.mark.parametrize(
    ("sabotage", "fault", "violation"),
    [
        ("async-commit", "kill_postgres", "lost"),
        ("forget-keys", "lose_commit_reply", "applied_twice"),
    ],
)
@pytest.mark.slow
def test_the_harness_notices_broken_durability(sabotage, fault, violation):
    assert run_chaos(faults=6, seed=1, kinds=[fault], sabotage=sabotage)["violations"][violation]


@pytest.mark.parametrize("outage", ["hang", "refuse"])
async def test_while_the_database_is_away_callers_are_told_to_retry(start_server, proxy, outage):
    server = start_server(database=proxy.url, TRIAGE_DATABASE_TIMEOUT="1")
    async with (
        httpx.AsyncClient(base_url=server.url, timeout=30) as http,
        websockets.connect(f"{server.ws_url}/ws") as socket,
    ):
        await http.post("/reset", json=HARD)
        getattr(proxy, outage)()
        await socket.send('{"type": "reset"}')
        step = {"request_id": "once"}
        refused = await asyncio.gather(
            http.post("/step", json=step), http.get("/state"), http.get("/ready")
        )
        assert {(r.status_code, r.headers["retry-after"]) for r in refused} == {(503, "1")}
        assert json.loads(await socket.recv())["data"]["status"] == 503
        assert (await http.get("/health")).is_success

        proxy.heal()
        await asyncio.to_thread(server.wait_until_ready)
        assert (await http.post("/step", json=step)).json()["observation"]["step_count"] == 1
    assert proxy.url.split(":")[2].partition("@")[0] not in server.log()


async def test_writes_past_the_queue_limit_are_refused_and_not_stored(start_server):
    server = start_server(TRIAGE_MAX_QUEUED_WRITES="5")
    async with httpx.AsyncClient(base_url=server.url) as http:
        results = (await http.post("/batch/reset", json={"requests": [{}] * 8})).json()["results"]
    assert [r["error"]["status"] for r in results if "error" in r] == [503] * 3
    assert server.sql("SELECT count(*) FROM episodes") == [{"count": 5}]


async def test_sigterm_answers_what_it_has_accepted(start_server, proxy):
    server = start_server(database=proxy.url)
    async with (
        httpx.AsyncClient(base_url=server.url, timeout=30) as http,
        websockets.connect(f"{server.ws_url}/ws") as busy,
        websockets.connect(f"{server.ws_url}/ws") as idle,
    ):
        await http.post("/reset", json=HARD)
        proxy.hang()
        await busy.send('{"type": "reset"}')
        step = asyncio.create_task(http.post("/step", json={}))
        await asyncio.sleep(0.5)
        server.process.send_signal(signal.SIGTERM)
        await idle.wait_closed()
        proxy.heal()
        assert (await step).json()["observation"]["step_count"] == 1
        assert json.loads(await busy.recv())["type"] == "observation"
        await busy.wait_closed()
    assert (idle.close_code, busy.close_code, server.process.wait(30)) == (1012, 1012, 0)


async def race(url):
    """Twenty steps of one episode at once, each on a connection of its own."""
    async with httpx.AsyncClient(base_url=f"{url}/envs/support-workflow", timeout=60) as http:
        await http.post("/reset")
        steps = [http.post("/step", json={"action_type": "noop"}) for _ in range(20)]
        return sorted(reply.json()["info"]["step"] for reply in await asyncio.gather(*steps))


def steps_served(server):
    metrics = httpx.get(f"{server.url}/metrics").text.splitlines()
    return float(next(line for line in metrics if line.startswith("triage_steps_total")).split()[1])


def test_steps_alternate_between_replicas_that_started_together(postgres):
    database = postgres.new_database()
    replicas = [Server(database), Server(database)]
    try:
        for replica in replicas:
            replica.launch()
        for replica in replicas:
            replica.wait_until_ready()
        httpx.post(f"{replicas[0].url}/reset", json=HARD)
        steps = [httpx.post(f"{replicas[n % 2].url}/step", json={}) for n in range(1, 5)]
    finally:
        for replica in replicas:
            replica.stop()
    assert [step.json()["observation"]["step_count"] for step in steps[:3]] == [1, 2, 3]
    assert steps[3].status_code == 409
    assert replicas[0].sql("SELECT max(version) FROM datasets") == [{"max": 1}]


@pytest.mark.skipif(not NGINX, reason="nginx is not installed.")
async def test_racing_steps_behind_nginx_are_put_in_one_order(start_server):
    first = start_server()
    replicas = [first, start_server(database=first.database_url)]
    with nginx_before(replicas) as nginx:
        assert await race(nginx.url) == list(range(1, 21))
    assert all(steps_served(replica) for replica in replicas)


@pytest.mark.slow
async def test_two_workers_order_racing_steps_share_metrics_and_die_with_their_parent(start_server):
    server = start_server("--workers", "2")
    assert await race(server.url) == list(range(1, 21))
    assert steps_served(server) == 20
    server.stop(signal.SIGKILL)
