import json
import secrets
import subprocess
import sys
import threading
from contextlib import suppress

import psutil
import pytest

from harness.model_server import HARD_ANSWER, ModelServer, completion
from harness.stack import COMMAND, free_port, scratch_dir, variables

RAY_VARIABLES = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
# Loopback too, on Linux. Ray would swap 127.0.0.1 for the machine's outside address.
NODE_IP = "127.0.0.2"


class Cluster:
    """Ray's nodes as our own children, so that no other cluster on the machine is touched."""

    def __init__(self, home, report_url):
        # With stats off, the head still asks the cloud's metadata addresses unless this file
        # exists, and still reports that stats are off.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        self.env = variables(HOME=str(home), RAY_USAGE_STATS_REPORT_URL=report_url, **RAY_VARIABLES)
        self.home, self._port, self._nodes = home, free_port(), []
        self.address = f"{NODE_IP}:{self._port}"

    def add_node(self):
        head = ["--head", f"--port={self._port}", f"--temp-dir={self.home}"]
        head += ["--include-dashboard=false", "--disable-usage-stats"]
        role = [f"--address={self.address}"] if self._nodes else head
        size = ["--num-cpus=1", "--object-store-memory=100000000"]
        node = psutil.Popen(
            ["ray", "start", "--block", f"--node-ip-address={NODE_IP}", *size, *role],
            env=self.env | {"PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._nodes.append(node)
        said = ""
        for line in node.stdout:
            said += line
            if "Ray runtime started" in line:
                return node
        raise RuntimeError(f"Ray did not start:\n{said}")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for node in self._nodes:
            kill(node)


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in (node, *node.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    node.wait()


def workers_of(node):
    return [each for each in node.children(recursive=True) if "ray::Rollout" in each.name()]


@pytest.fixture
def cluster():
    with scratch_dir() as home, ModelServer() as sink, Cluster(home, sink.url) as running:
        yield running


class HeldRequests(list):
    """A model's log of requests that answers `allowed` of them, and holds the rest."""

    def __init__(self, allowed, expected):
        self._allowed, self._expected = allowed, expected
        self._lock = threading.Lock()
        self.all_waiting, self.released = threading.Event(), threading.Event()

    def append(self, request):
        with self._lock:
            super().append(request)
            number = len(self)
        if number == self._allowed + self._expected:
            self.all_waiting.set()
        if number > self._allowed:
            self.released.wait()


def test_killing_a_node_loses_no_episode_and_counts_none_twice(
    cluster, server, start_server, model, unique
):
    head, doomed = cluster.add_node(), cluster.add_node()
    replica = start_server(database=server.database_url)
    model.usual = completion(HARD_ANSWER)
    model.requests = held = HeldRequests(allowed=20, expected=4)
    flags = ["eval", "--task", "HARD", "--dataset", "generated", "--profile", "published"]
    flags += ["--episodes", "40", "--json"]
    flags += ["--agent", "llm", "--base-url", model.url, "--concurrency", "4"]
    on_ray = ["--ray", cluster.address, "--url", server.url, "--url", replica.url, "--run", unique]
    env = variables(API_KEY="sk-secret", **RAY_VARIABLES)
    with subprocess.Popen([*COMMAND, *flags, *on_ray], env=env, stdout=subprocess.PIPE) as run:
        try:
            assert held.all_waiting.wait(300)
            assert (len(workers_of(head)), len(workers_of(doomed))) == (1, 1)
            kill(doomed)
            held.released.set()
            report = json.loads(run.communicate(timeout=300)[0])
        finally:
            held.released.set()
            run.kill()

    (stored,) = server.sql(
        """SELECT count(*) AS episodes, count(DISTINCT seed) AS seeds, sum(step_count) AS steps,
                  bool_and(status = 'done') AS done, avg(score) AS score
           FROM analytics.episodes WHERE run = $1""",
        unique,
    )
    assert (report["episodes"], stored["episodes"], stored["seeds"]) == (40, 40, 40)
    assert (stored["done"], stored["steps"]) == (True, 120)
    # The dead node's two questions were asked again, and nothing else was.
    assert len(held) == 122
    assert {request["authorization"] for request in held} == {"Bearer sk-secret"}
    assert report["mean_score"] == pytest.approx(stored["score"], abs=1e-6)
    assert report["mean_score"] > 0
    assert report["scores"] == json.loads(server.cli(*flags).stdout)["scores"]
    logs = [file for file in cluster.home.glob("session_latest/logs/**/*") if file.is_file()]
    assert logs
    assert not [file for file in logs if b"sk-secret" in file.read_bytes()]


def test_a_workers_error_reaches_the_user_as_it_does_without_ray(cluster, server, model):
    cluster.add_node()
    model.usual = (401, {"error": {"message": "Bad key."}})
    flags = ("--url", server.url, "--agent", "llm", "--base-url", model.url)
    failed = server.cli("eval", "--ray", cluster.address, *flags, **RAY_VARIABLES)
    assert (failed.returncode, "Traceback" in failed.stderr) == (1, False)
    assert "Error: The API at 127.0.0.1 failed" in failed.stderr
    assert "To resume it" in failed.stderr


HOLD_EVERY_CPU = """
import ray, sys
ray.init(sys.argv[1])
trainer = ray.remote(num_cpus=1)(type("Trainer", (), {"ready": lambda self: True})).remote()
print(ray.get(trainer.ready.remote()), flush=True)
input()
"""


def test_it_plays_beside_a_trainer_that_holds_every_cpu(cluster, server):
    cluster.add_node()
    with subprocess.Popen(
        [sys.executable, "-c", HOLD_EVERY_CPU, cluster.address],
        env=cluster.env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as trainer:
        assert trainer.stdout.readline() == "True\n"
        flags = ("--ray", cluster.address, "--url", server.url, "--episodes", 2, "--json")
        assert json.loads(server.cli("eval", *flags, **RAY_VARIABLES).stdout)["episodes"] == 6


@pytest.mark.parametrize("address", ["127.0.0.1:{}", "127.0.0.1", "local"])
def test_a_wrong_address_is_an_error(server, address):
    failed = server.cli("eval", "--ray", address.format(free_port()), "--url", server.url)
    assert (failed.returncode, "Can't join a Ray cluster at" in failed.stderr) == (1, True)
