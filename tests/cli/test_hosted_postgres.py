"""Postgres as hosts give it: shared with other schemas and roles, and behind a pooler."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import asyncpg
import httpx
import pytest

from harness.stack import Server, free_port, query, scratch_dir
from triage_server.repositories.address import with_login
from triage_server.repositories.embedded.binaries import postgres_bin
from triage_server.runtime.settings import is_root, read_settings

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
PROGRAMS = postgres_bin(read_settings().cache_path)
SHAPE = """
SELECT relname, relkind FROM pg_class
WHERE relnamespace IN (quote_ident(current_schema())::regnamespace, 'analytics'::regnamespace)
  AND relname NOT LIKE 'theirs%'
UNION ALL SELECT conname, contype FROM pg_constraint
WHERE connamespace = quote_ident(current_schema())::regnamespace AND conname NOT LIKE 'theirs%'
ORDER BY 1, 2
"""


def shared_database(postgres):
    url = postgres.new_database()
    for statement in (
        "CREATE SCHEMA auth",
        'CREATE SCHEMA "My gym"',
        "CREATE SCHEMA gym",
        "CREATE TABLE auth.users AS SELECT 'kept' AS name",
        "CREATE TABLE theirs (id serial PRIMARY KEY)",
        "CREATE FUNCTION theirs() RETURNS int RETURN 1",
    ):
        query(url, statement)
    return url


def ask(server, statement):
    return server.cli("db", "shell", "-Atc", statement).stdout


@pytest.mark.parametrize(
    ("source_options", "target_options"),
    [
        ("", ""),
        ("?search_path=gym", ""),
        ("", "?schema=%22My%20gym%22"),
        ("?schema=%22My%20gym%22", "?schema=gym"),
    ],
)
def test_only_our_objects_are_saved_and_restored(
    postgres, start_server, tmp_path, source_options, target_options
):
    source, file = start_server(database=shared_database(postgres) + source_options), tmp_path / "f"
    said = "public.episodes and gym.steps"
    httpx.post(f"{source.url}/reset", json={"task": "HARD"})
    httpx.post(f"{source.url}/step", json={"reasoning": said})
    assert source.cli("db", "backup", file).stderr == ""
    contents = subprocess.check_output([PROGRAMS / "pg_restore", "--list", file], text=True)
    assert [
        line
        for line in contents.splitlines()
        if "DATA" in line and ("theirs" in line or "auth" in line)
    ] == []

    database = shared_database(postgres)
    target = Server(database + target_options)
    assert target.cli("db", "restore", file).stderr == ""
    assert ask(target, SHAPE) == ask(source, SHAPE) != ""
    assert ask(target, "SELECT action ->> 'reasoning' FROM analytics.steps") == f"{said}\n"
    assert query(database, "SELECT name FROM auth.users") == [{"name": "kept"}]
    with target:
        assert httpx.post(f"{target.url}/step", json={}).json()["observation"]["step_count"] == 2


def test_a_dump_of_the_whole_database_restores_as_well(postgres, tmp_path):
    server, file = Server(shared_database(postgres)), tmp_path / "whole.dump"
    server.cli("eval", "--task", "EASY", "--episodes", "3")
    subprocess.run([PROGRAMS / "pg_dump", "-Fc", "-f", file, server.database_url], check=True)
    assert server.cli("db", "restore", file, "--replace").stderr == ""
    assert ask(server, "SELECT count(*) FROM analytics.episodes") == "3\n"


def test_a_role_that_may_not_create_is_told_what_to_be_granted(postgres, unique):
    database = postgres.new_database()
    query(database, f"CREATE ROLE {unique} LOGIN PASSWORD 'x'")
    for options in ("", "?schema=gym"):
        server = Server(with_login(database, "x", unique) + options)
        (line,) = server.cli("db", "migrate").stderr.splitlines()
        query(database, f"DO $$ BEGIN {line.partition('run: ')[2]} END $$")
        assert server.cli("db", "migrate").returncode == 0
        query(database, "DROP SCHEMA analytics CASCADE")


def test_roles_that_get_every_new_table_do_not_get_ours(postgres, unique):
    database = postgres.new_database()
    query(database, f"CREATE ROLE {unique} LOGIN PASSWORD 'x'")
    query(database, f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO {unique}")
    assert f"Revoked {unique}'s access" in Server(database).cli("db", "migrate").stderr
    for table in ("secrets", "tickets"):
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            query(with_login(database, "x", unique), f"SELECT * FROM {table}")


@pytest.mark.parametrize(
    ("options", "code", "told"),
    [
        ("keepalives_idle=30&supa=base-pooler.x", 0, "ignored: keepalives_idle, supa."),
        ("gssencmode=disable&channel_binding=require", 0, "ignored: channel_binding, gssencmode."),
        ("gssencmode=require", 1, "gssencmode=require, which is unsupported"),
        ("sslrootcert=system", 1, "rejected SSL upgrade"),
        ("ssl=true", 1, "rejected SSL upgrade"),
        ("statment_timeout=5s", 1, "statment_timeout"),
    ],
)
def test_each_option_of_a_url_is_obeyed_or_named(server, options, code, told):
    result = Server(f"{server.database_url}?{options}").cli("db", "migrate")
    assert result.returncode == code
    assert {told in line for line in result.stderr.splitlines()} == {True}, result.stderr


@contextmanager
def pooled(url, mode):
    parts, port = urlsplit(url), free_port()
    with scratch_dir() as folder:
        (folder / "users").write_text(f'"{parts.username}" "{parts.password}"')
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={parts.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\npool_mode = {mode}\n"
        )
        command = [PGBOUNCER, "-q", *(["-u", "nobody"] if is_root() else []), folder / "ini"]
        with subprocess.Popen(command) as pooler:
            try:
                while pooler.poll() is None:
                    with socket.socket() as probe:
                        if not probe.connect_ex(("127.0.0.1", port)):
                            break
                    time.sleep(0.02)
                yield url.replace(f":{parts.port}/", f":{port}/")
            finally:
                pooler.kill()


@pytest.mark.skipif(not PGBOUNCER, reason="pgbouncer is not on PATH.")
def test_a_pooler_works_in_session_mode_and_is_refused_in_transaction_mode(postgres):
    database = postgres.new_database()
    with pooled(database, "session") as url:
        for _ in range(2):
            assert Server(url).cli("eval", "--task", "EASY", "--episodes", "2").returncode == 0
    with pooled(database, "transaction") as url:
        for _ in range(2):
            assert "transaction mode" in Server(url).cli("eval").stderr
        assert (
            subprocess.check_output([PROGRAMS / "psql", url, "-Atc", "SHOW enable_seqscan"])
            == b"on\n"
        )
