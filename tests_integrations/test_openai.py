import subprocess
import sys

from harness.snippets import snippet
from tests_integrations.desk import as_the_runbook, ends_of


def test_the_documented_loop_takes_the_librarys_own_messages(server, model):
    model.usual = as_the_runbook(server, 1, "train")
    code = snippet("client.md", "from openai import", server.url)
    code = code.replace("http://localhost:8000/v1", model.url)
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "1.0 True\n", done.stderr
    assert ends_of(server, "first-try") == [("done", 1)]
