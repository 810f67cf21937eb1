"""Firefox restores forms in its own way. Playwright drives only its own build, so this is BiDi."""

import json
import re
import shutil
import subprocess
import time

import pytest
from websockets.sync.client import connect

pytestmark = pytest.mark.slow


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        return json.loads(self._socket.recv(timeout=120)).get("result", {})

    def open(self, url):
        self._ask("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def run(self, script):
        # Back skips a page that nobody has touched.
        options = {"target": {"context": self._context}, "userActivation": True}
        ran = self._ask("script.evaluate", expression=script, awaitPromise=False, **options)
        return ran.get("result", {}).get("value")

    def leave_by(self, script):
        """Runs a script, and waits for the page that it leads to."""
        self.run(f"window.isOld = true; onpageshow = e => isOld = !e.persisted; {script}")
        for _ in range(600):
            if self.run("!window.isOld && document.readyState === 'complete' && document.title"):
                return
            time.sleep(0.1)
        pytest.fail(f"No page came after {script}")


@pytest.fixture
def tab(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("The Firefox test was skipped: neither firefox-esr nor firefox is on PATH.")
    command = [program, "--headless", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in firefox.stderr)))
            with connect(f"{address[0]}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            firefox.terminate()


def test_no_answer_comes_back_into_the_next_steps_form(tab, server):
    submit = "document.querySelector('main .primary').click()"
    priority = "document.querySelector('[name=\"action.priority\"]').value"
    tab.open(f"{server.url}/console/play?env=it-triage&task=HARD")
    tab.leave_by(submit)
    tab.leave_by(f"{priority} = 'LOW'; {submit}")
    assert "LOW" in tab.run("document.querySelector('.fold pre').textContent")
    # Firefox keeps one entry for an address, so Back leaves the episode. A reload refills forms.
    tab.leave_by("history.back()")
    tab.leave_by("history.forward()")
    assert tab.run(priority) == ""
    tab.run(f"{priority} = 'LOW'")
    tab.leave_by("location.reload()")
    assert tab.run("document.querySelector('[name=step]').value") == "2"
    assert tab.run(priority) == ""
