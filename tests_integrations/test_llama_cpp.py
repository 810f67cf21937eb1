"""A suite on a real model and a real server, killed half-way."""

import json
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest

from harness.stack import COMMAND, free_port
from tests_integrations.test_training_script import SCRIPT

LLAMA = shutil.which("llama-server")


def until(is_so, process):
    while process.poll() is None:
        with suppress(httpx.TransportError):
            if is_so():
                return
        time.sleep(0.2)
    pytest.fail(f"{process.args[0]} ended early.")


@pytest.fixture
def llama(tmp_path):
    subprocess.run([sys.executable, SCRIPT, "untrained", "--output", tmp_path], check=True)
    port = free_port()
    command = [LLAMA, "-m", tmp_path / "model.gguf", "--port", str(port), "--jinja"]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "8192", "--log-disable"]
    with subprocess.Popen(command) as process:
        try:
            until(lambda: httpx.get(f"http://127.0.0.1:{port}/health").is_success, process)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


@pytest.mark.skipif(LLAMA is None, reason="llama.cpp's llama-server is not on PATH.")
def test_a_suite_is_killed_and_resumes(server, llama, unique):
    flags = ["eval", "--suite", "customer-care-quick", "--agent", "llm", "--model", "smollm2"]
    flags += ["--base-url", llama, "--max-tokens", "6", "--concurrency", "1", "--timeout", "600"]
    flags += ["--run", unique, "--json"]
    steps = "SELECT episode_id, step, completion FROM analytics.steps WHERE run = $1"
    with subprocess.Popen([*COMMAND, *flags], env=server.env) as first:
        try:
            until(lambda: len(server.sql(steps, unique)) >= 14, first)
        finally:
            first.kill()
    before, resumed = server.sql(steps, unique), server.cli(*flags)
    assert resumed.returncode == 0, resumed.stderr
    report = json.loads(resumed.stdout)
    assert 0 < report["already_done"] < report["episodes"] == 36
    assert len(server.sql("SELECT 1 FROM analytics.episodes WHERE run = $1", unique)) == 36
    after = server.sql(steps, unique)
    assert all(step in after for step in before)
    assert all(0 < task["cached_tokens"] < task["prompt_tokens"] for task in report["tasks"])
    assert sum(each["episodes"] for each in report["endings"]) == 36
