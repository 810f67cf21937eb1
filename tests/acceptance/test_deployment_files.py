import re
import signal
import subprocess
from pathlib import Path

import httpx
import pytest
import yaml
from kubernetes_validate import validate
from kubernetes_validate.utils import latest_version
from playwright.sync_api import expect

from harness.stack import variables
from triage_server.runtime.settings import Settings

ROOT = Path(__file__).parents[2]


def test_the_kubernetes_manifest_fits_the_schema_and_its_probes_answer(http):
    documents = list(yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text()))
    for document in documents:
        validate(document, latest_version(), strict=True)
    container = documents[0]["spec"]["template"]["spec"]["containers"][0]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert http.get(container[probe]["httpGet"]["path"]).is_success
        assert container[probe]["httpGet"]["path"] != "/ready", "an outage would leave no pod"


def test_compose_publishes_on_loopback_and_sets_only_settings_that_exist():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    address = services["app"]["environment"]["TRIAGE_PUBLISHED_ON"]
    assert address == "${TRIAGE_PUBLISHED_ON:-127.0.0.1}"
    assert all(port.startswith(f"{address}:") for port in services.pop("app")["ports"])
    assert all(
        port.startswith("127.0.0.1:") for s in services.values() for port in s.get("ports", ())
    )
    ours = {name for name in services["cli"]["environment"] if name.startswith("TRIAGE_")}
    assert ours <= {f"TRIAGE_{field.upper()}" for field in Settings.__struct_fields__}


def test_a_server_starts_as_compose_starts_it(postgres, start_server, tmp_path):
    database = postgres.new_database()
    password = database.split(":")[2].partition("@")[0]
    (tmp_path / "password").write_text(password)
    server = start_server(
        database=database.replace(f":{password}", "").replace("postgresql:", "postgres:"),
        TRIAGE_DATABASE_PASSWORD_FILE=str(tmp_path / "password"),
        TRIAGE_ANALYST_ROLE="compose_analyst",
        TRIAGE_WORKERS="",
    )
    result = server.cli("db", "shell", "--analyst", "-Atc", "SELECT current_user")
    assert result.stdout == "compose_analyst\n"


def test_compose_builds_anew_shares_a_folder_and_starts_the_app_before_the_sql_port():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    app, cli = services["app"], services["cli"]
    assert (app["pull_policy"], app["build"]["args"]) == ("build", {"EMBEDDED_POSTGRES": "no"})
    assert {"HF_TOKEN", "API_KEY"} <= app["environment"].keys() <= cli["environment"].keys()
    assert cli["volumes"][0].endswith(cli["working_dir"])
    assert "ports" not in services["db"]
    assert (list(app["depends_on"]), services["sql"]["depends_on"]) == (["db"], ["app"])


def test_the_workflows_script_resumes_only_an_episode_that_was_begun(start_server):
    server = start_server()

    def smoke(stage):
        env = variables(TRIAGE_URL=server.url)
        return subprocess.run([ROOT / "deploy/smoke.sh", stage], env=env).returncode

    assert smoke("resume") != 0
    assert smoke("begin") == 0
    server.stop(signal.SIGKILL)
    server.start()
    assert smoke("resume") == 0


@pytest.mark.parametrize(
    ("given", "welcome", "refused"),
    [
        ({}, ["localhost", "gym.team.svc.cluster.local"], ["rebound.example.com"]),
        ({"SPACE_HOST": "me-gym.hf.space"}, ["me-gym.hf.space"], ["other.hf.space"]),
        ({"TRIAGE_ALLOWED_HOSTS": "*"}, ["any.example.com"], []),
    ],
)
def test_the_image_knows_its_own_names(start_server, given, welcome, refused):
    default = re.search(r"TRIAGE_ALLOWED_HOSTS=(\S+)", (ROOT / "Dockerfile").read_text())[1]
    url = start_server(**{"TRIAGE_ALLOWED_HOSTS": default} | given).url
    statuses = [
        httpx.get(f"{url}/tasks", headers={"Host": name}).status_code for name in welcome + refused
    ]
    assert statuses == [200] * len(welcome) + [403] * len(refused)


def test_the_front_page_shows_in_another_sites_frame(server, page):
    host = f"http://localhost:{server.port}/health"
    page.goto(host)
    page.set_content(f'<iframe src="{server.url}/"></iframe>')
    with page.expect_popup() as opened:
        page.frame_locator("iframe").get_by_role("link", name="Play service-desk").click()
    expect(opened.value.get_by_role("button", name="Start")).to_be_visible()
