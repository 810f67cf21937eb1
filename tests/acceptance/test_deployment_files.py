from pathlib import Path

import yaml
from kubernetes_validate import validate
from kubernetes_validate.utils import latest_version

from app.settings import Settings

ROOT = Path(__file__).parents[2]


def test_the_kubernetes_manifest_fits_the_schema_and_its_probes_answer(http):
    documents = list(yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text()))
    for document in documents:
        validate(document, latest_version(), strict=True)
    container = documents[0]["spec"]["template"]["spec"]["containers"][0]
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert http.get(container[probe]["httpGet"]["path"]).is_success


def test_compose_publishes_on_loopback_and_sets_only_settings_that_exist():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert all(port.startswith("127.0.0.1:") for s in services.values() for port in s["ports"])
    ours = {name for name in services["app"]["environment"] if name.startswith("TRIAGE_")}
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
