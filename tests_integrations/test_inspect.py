import json
import os
import subprocess
from pathlib import Path
from statistics import fmean

import pytest

from harness.model_server import HARD_ANSWER, completion
from harness.snippets import snippet
from harness.stack import variables

# It holds Inspect and the client, and none of the server.
VENV = Path(__file__).parent.parent / ".venv" / "inspect"


def test_inspect_eval_scores_as_the_server_does(server, http, model, tmp_path):
    model.usual = completion(HARD_ANSWER)
    command = snippet("integrations.md", "inspect eval", server.url)
    path = f"{VENV / 'bin'}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-c", command.replace("http://localhost:8000/v1", model.url)],
        cwd=tmp_path,
        env=variables(PATH=path, LOCAL_API_KEY="none", INSPECT_LOG_FORMAT="json"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (log,) = (json.loads(file.read_text()) for file in tmp_path.glob("logs/*.json"))
    assert log["status"] == "success", log["error"]
    episodes = server.sql("SELECT * FROM analytics.episodes WHERE run = 'inspect'")
    assert [each["status"] for each in episodes] == ["done"] * 5
    mean = log["results"]["scores"][0]["metrics"]["mean"]["value"]
    assert mean == pytest.approx(fmean(each["score"] for each in episodes))
    assert mean > 0
    shown = http.post("/reset", json={"task": "HARD", "seed": 42, "prompt": True}).json()
    assert shown["metadata"]["messages"] in [request["messages"] for request in model.requests]
