import subprocess
import sys
from pathlib import Path

import pytest

from harness.stack import ADMIN
from triage_server.installed.registry import ENVIRONMENTS


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_every_documented_example_works(http, name):
    base = f"/envs/{name}"
    for path, methods in http.get(f"{base}/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            examples = {p["name"]: p["example"] for p in operation["parameters"] if "example" in p}
            content = operation.get("requestBody", {}).get("content", {})
            body = content.get("application/json", {}).get("example")
            reply = http.request(method, base + path.format(**examples), params=examples, json=body)
            assert reply.status_code == 200, path
            assert '"error":{' not in reply.text, path


def test_swagger_ui_runs_an_example_with_nothing_from_outside(server, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/swagger-ui")
    block = page.locator(".opblock", has=page.locator('[data-path="/api/v1/reset"]'))
    block.locator(".opblock-summary-control").click()
    block.get_by_role("button", name="Execute").click()
    assert "TKT-001" in block.locator(".live-responses-table .microlight").first.inner_text()
    assert [url for url in requested if not url.startswith((server.url, "data:", "blob:"))] == []


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(start_server, tmp_path):
    server = start_server()
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--checks=not_a_server_error", "--phases=examples,fuzzing", "--mode=all"),
        *("--max-examples=12", "--seed=1", f"--header=Authorization: {ADMIN['Authorization']}"),
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-4000:] + server.log()[-4000:]
