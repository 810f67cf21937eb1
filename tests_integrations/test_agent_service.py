"""The example's agent, on the real OpenAI Agents SDK, with a scripted model."""

import json
import socket
import subprocess
import time
from pathlib import Path

from harness.model_server import completion
from harness.stack import free_port, variables
from tests_integrations.desk import as_the_runbook

ROOT = Path(__file__).parents[1]


def test_an_agent_with_its_own_loop_plays_over_mcp(server, model):
    runbook, port = as_the_runbook(server, 3, "test"), free_port()

    def reply(request):
        is_over = "The episode is over." in str(request["messages"][-1]["content"])
        if is_over:
            return completion("It is mended.")
        status, body = runbook(request)
        # The SDK takes a call's id for its identity.
        body["choices"][0]["message"]["tool_calls"][0]["id"] = f"call{len(request['messages'])}"
        return status, body

    model.usual = reply
    command = [ROOT / ".venv/inspect/bin/python", ROOT / "examples/agent_service.py"]
    command += ["--base-url", model.url, "--model", "scripted", "--port", str(port)]
    with subprocess.Popen(command, env=variables()) as service:
        try:
            while service.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            flags = ["--env", "service-desk", "--task", "fix", "--difficulty", 1, "--episodes", 3]
            ran = server.cli("eval", "--agent-url", f"http://127.0.0.1:{port}", *flags, "--json")
        finally:
            service.terminate()
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout)["success"] == 1, model.requests[-1]["messages"][2:]
