import json
import signal
from importlib.util import find_spec

import pytest

from harness.model_server import ModelServer
from harness.stack import free_port


def test_a_run_goes_on_when_one_of_its_replicas_dies(server, start_server, unique):
    doomed = start_server(database=server.database_url)

    class KillsAtTheSecondQuestion(list):
        def append(self, request):
            super().append(request)
            if len(self) == 2:
                doomed.stop(signal.SIGKILL)

    with ModelServer() as model:
        model.requests = KillsAtTheSecondQuestion()
        done = server.cli(
            *("eval", "--url", doomed.url, "--url", server.url, "--run", unique, "--json"),
            *("--agent", "llm", "--base-url", model.url, "--task", "EASY", "--concurrency", 1),
        )
    assert json.loads(done.stdout)["episodes"] == len(model.requests) == 15
    (run,) = server.sql("SELECT * FROM analytics.runs WHERE run = $1", unique)
    assert (run["status"], run["episodes"], run["finished"]) == ("finished", 15, 15)


def test_servers_on_different_databases_are_no_replicas(server, start_server):
    refused = server.cli("eval", "--url", server.url, "--url", start_server().url)
    assert (refused.returncode, "don't share a database" in refused.stderr) == (1, True)


def test_ray_needs_a_url(server):
    assert "--ray needs --url" in server.cli("eval", "--ray", "127.0.0.1:1").stderr


@pytest.mark.skipif(find_spec("ray") is not None, reason="Ray is installed.")
def test_ray_needs_its_extra(server):
    refused = server.cli("eval", "--ray", f"127.0.0.1:{free_port()}", "--url", server.url)
    assert "pip install '.[ray]'" in refused.stderr
