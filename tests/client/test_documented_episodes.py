import json
import shutil
import subprocess
import sys

import pytest

from harness.snippets import snippet
from harness.stack import variables

NEWEST = "SELECT * FROM analytics.episodes ORDER BY created_at DESC LIMIT 1"


def run(server, holding, *command):
    code = snippet("client.md", holding, server.url)
    done = subprocess.run(command, input=code, env=variables(), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    (episode,) = server.sql(NEWEST)
    assert episode["status"] == "done"
    return done.stdout.splitlines(), episode


def test_the_first_example(server):
    printed, _ = run(server, "import Client", sys.executable)
    assert printed[-1] == "1.0 True"


def test_the_batch_example(server):
    printed, episode = run(server, "import AsyncClient", sys.executable)
    assert (0 < float(printed[0]) < 1, episode["dataset"]) == (True, "generated")


def test_the_original_email_clients_loop(server):
    printed, episode = run(server, "import EmailTriageClient", sys.executable)
    assert (episode["task"], episode["step_count"]) == ("task_route", 20)
    assert float(printed[0]) == pytest.approx(episode["score"], abs=1e-3)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH.")
def test_curl(server):
    printed, episode = run(server, "curl", "sh")
    replies = [json.loads(line) for line in printed]
    assert [reply["done"] for reply in replies] == [False, False, False, True, True]
    assert replies[-1]["score"] == episode["score"]


@pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH.")
def test_javascript(server):
    printed, episode = run(server, "fetch(", "node", "--input-type=module")
    assert (float(printed[0]), episode["step_count"]) == (episode["score"], 20)
