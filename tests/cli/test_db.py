import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import asyncpg
import httpx
import pytest

from harness.model_server import ModelServer, completion
from harness.stack import ADMIN, Server, free_port, query, scratch_postgres
from tests.importing.exports import upload


def everything(server):
    views = ("episodes", "steps", "episode_tickets", "runs")
    return [server.sql(f"SELECT * FROM analytics.{view} ORDER BY 1, 2") for view in views]


def test_a_backup_restores_whole_and_its_episodes_play_on(start_server, postgres, tmp_path):
    source, file = start_server(), tmp_path / "gym.dump"
    source.cli("eval", "--env", "support-workflow")
    httpx.post(f"{source.url}/reset", json={"task": "HARD"})
    httpx.post(f"{source.url}/step", json={"reasoning": "é\\.\nSET transaction_timeout = 0;\n"})
    assert source.cli("db", "backup", file).returncode == 0
    assert "--overwrite" in source.cli("db", "backup", file).stderr
    assert "Stop it" in source.cli("db", "restore", file, "--replace").stderr

    target = Server(postgres.new_database())
    assert target.cli("db", "restore", file).stderr == ""
    assert everything(target) == everything(source)
    assert "--replace" in target.cli("db", "restore", file).stderr

    cut = tmp_path / "cut.dump"
    cut.write_bytes(file.read_bytes()[:-2000])
    assert "nothing was changed" in target.cli("db", "restore", cut, "--replace").stderr
    assert everything(target) == everything(source)

    with target:
        assert httpx.post(f"{target.url}/step", json={}).json()["observation"]["step_count"] == 2
        newest = httpx.post(f"{target.url}/reset").json()["episode_id"]
        assert httpx.get(f"{target.url}/state").json()["episode_id"] == newest


def test_a_restore_sees_an_idle_server_after_postgres_restarts(tmp_path):
    with scratch_postgres() as postgres, Server(postgres.new_database()) as server:
        server.cli("db", "backup", tmp_path / "dump")
        before = postgres.embedded.postmaster()
        before.send_signal(signal.SIGINT)
        while postgres.embedded.postmaster() in (None, before):
            time.sleep(0.05)
        while "unavailable" in (said := restore(server, tmp_path / "dump").stderr):
            pass
        assert "Stop it" in said


def restore(server, file):
    return server.cli("db", "restore", file, "--replace")


def test_a_restore_sees_a_running_eval(postgres, tmp_path):
    place, said = Server(postgres.migrated_database()), []
    place.cli("db", "backup", tmp_path / "dump")
    with ModelServer() as model, ThreadPoolExecutor(1) as thread:

        def restore_meanwhile(_):
            said.append(thread.submit(restore, place, tmp_path / "dump").result().stderr)
            return completion("{}")

        model.usual = restore_meanwhile
        flags = ("--agent", "llm", "--task", "EASY", "--episodes", 1, "--base-url", model.url)
        assert place.cli("eval", *flags).returncode == 0
    assert "Stop it" in said[0]


def test_no_cache_outlives_a_restore_that_could_not_see_the_server(start_server, tmp_path):
    def tickets(label):
        return f"id,title,category\n1,The VPN drops,{label}\n2,It jams,Other\n"

    def reward_for(label):
        reset = {"dataset": "desk", "task": "MEDIUM", "ticket_id": "1"}
        while (started := admin.post("/reset", json=reset)).status_code == 503:
            time.sleep(0.05)
        assert started.is_success, server.log()
        stepped = admin.post("/step", json={"category": label})
        assert stepped.is_success, stepped.text + server.log()
        return stepped.json()

    source, server = start_server(), start_server()
    with httpx.Client(base_url=source.url, headers=ADMIN, timeout=60) as admin:
        upload(admin, "desk", tickets("Network"))
    source.cli("db", "backup", tmp_path / "dump")
    with httpx.Client(base_url=server.url, headers=ADMIN, timeout=60) as admin:
        upload(admin, "desk", tickets("Hardware"))
        assert reward_for("Hardware")["reward"] == 1
        server.process.send_signal(signal.SIGSTOP)
        try:
            server.sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            assert restore(server, tmp_path / "dump").stderr == ""
        finally:
            server.process.send_signal(signal.SIGCONT)
        assert reward_for("Network")["reward"] == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("db", "prune", "--older-than", "6M"),
        ("db", "prune", "--older-than", "1w", "--older-than", "1s"),
        ("db", "prune", "--older-than", "1s", "--run", ""),
        ("db", "prune", "--run", "a", "--run", "b"),
        ("datasets", "delete", "desk", "--version", "1", "--version", "2"),
        ("datasets", "delete", "desk", "--version", ""),
        ("datasets", "delete", "desk", "--versions", "1"),
    ],
)
def test_a_command_that_deletes_refuses_what_is_unclear(server, arguments):
    assert server.cli(*arguments).returncode == 2


def test_prune_deletes_only_what_meets_every_condition(start_server):
    server = start_server()
    for run, task in (("old", "EASY"), ("old", "HARD"), ("new", "HARD")):
        httpx.post(f"{server.url}/reset", json={"task": task, "run": run})
        httpx.post(f"{server.url}/step", json={})
    server.sql("UPDATE episodes SET updated_at = now() - interval '8 days' WHERE run = 'old'")

    def prune(*flags):
        return json.loads(server.cli("db", "prune", "--json", *flags).stdout)["episodes"]

    assert server.cli("db", "prune").returncode == 2
    assert prune("--older-than", "1w", "--dry-run") == 2
    assert prune("--older-than", "1w", "--unfinished") == 1
    assert prune("--run", "old") == 1
    assert [[row["run"] for row in rows] for rows in everything(server)] == [["new"]] * 4


def test_an_analyst_reads_the_views_and_nothing_else(server):
    url = server.cli("db", "url", "--analyst").stdout.strip()
    assert query(url, "SELECT count(*) FROM analytics.tickets")[0]["count"] >= 15
    for statement in ("SELECT * FROM secrets", "SELECT * FROM steps", "CREATE TABLE mine (a int)"):
        with pytest.raises(asyncpg.PostgresError, match=r"permission denied|read-only"):
            query(url, statement)


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"DATABASE_URL": "mysql://host/db"}, "must look like postgres://"),
        ({"DATABASE_URL": f"postgres://u:hidden@127.0.0.1:{free_port()}/db"}, "is unavailable"),
        ({"TRIAGE_WORKERS": "many"}, "TRIAGE_WORKERS='many'"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(server, variables, cause):
    stderr = server.cli("db", "migrate", **variables).stderr
    assert cause in stderr
    assert "Traceback" not in stderr
    assert "hidden" not in stderr


def test_a_database_of_a_newer_release_is_left_alone(postgres):
    server = Server(postgres.new_database())
    server.cli("db", "migrate")
    server.sql("UPDATE alembic_version SET version_num = '9999'")
    assert "revision 9999" in server.cli("db", "migrate").stderr
