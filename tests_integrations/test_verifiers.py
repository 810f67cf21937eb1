import json
import subprocess

import pytest

from harness.model_server import HARD_ANSWER, completion
from harness.snippets import snippet
from harness.stack import variables


def test_its_own_openenv_taskset_plays_with_no_adapter(server, model, tmp_path):
    model.usual = completion(HARD_ANSWER)
    command = snippet("integrations.md", "vf-eval", server.url)
    config = snippet("integrations.md", "[env.taskset]", server.url)
    (tmp_path / "triage.toml").write_text(config.replace("http://localhost:8000/v1", model.url))
    assert "--no-push" in command
    done = subprocess.run(
        ["sh", "-c", command],
        cwd=tmp_path,
        env=variables(API_KEY="none"),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    episodes = server.sql("SELECT * FROM analytics.episodes WHERE run = 'vf' ORDER BY task")
    assert [(e["status"], e["step_count"]) for e in episodes] == [("done", 1), ("done", 3)]
    (log,) = tmp_path.glob("outputs/*/traces.jsonl")
    traces = [json.loads(line)["traces"][0] for line in log.read_text().splitlines()]
    paid = sorted(trace["rewards"]["openenv_reward"]["score"] for trace in traces)
    assert paid == pytest.approx(sorted(each["total_reward"] for each in episodes))
