"""Real servers and databases on loopback, for the tests and the benchmarks."""

import asyncio
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import asyncpg
import httpx
import psutil

from harness.forks import Fork
from triage_server.repositories.embedded.server import EmbeddedPostgres
from triage_server.runtime.settings import read_settings

COMMAND = [sys.executable, "-m", "triage_server.cli"]
ADMIN_TOKEN = "admin-token-of-the-harness"
ADMIN = {"Authorization": f"Bearer {ADMIN_TOKEN}"}

_OURS = ("TRIAGE_", "OPENAI_", "PG", "DATABASE_URL", "HF_TOKEN", "API_", "MODEL_NAME")
_OURS += ("ENV_BASE_URL", "LOCAL_IMAGE_NAME")
# Each import of a dataset starts two interpreters, which would compile all that they load.
_OURS += ("PYTHONDONTWRITEBYTECODE",)


def variables(**overrides: str) -> dict[str, str]:
    """This process's variables, less any that would point a command at something real."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
    return kept | {"TRIAGE_CACHE_DIR": read_settings().cache_dir} | overrides


def free_port() -> int:
    """From below the range of outgoing connections, one of which could take it during a restart."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)):
                return port


@contextmanager
def scratch_dir() -> Iterator[Path]:
    """A temporary folder that the Postgres user can reach, also when we are root."""
    folder = Path(tempfile.mkdtemp(prefix="triage-gym-")).resolve()
    folder.chmod(0o755)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def query(url: str, statement: str, *arguments: object) -> list[dict[str, Any]]:
    """Run one statement. It works inside a running event loop too."""

    async def run() -> list[dict[str, Any]]:
        connection = await asyncpg.connect(url)
        try:
            return [dict(row) for row in await connection.fetch(statement, *arguments)]
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, run()).result()


class Postgres:
    def __init__(self, embedded: EmbeddedPostgres, url: str, folder: Path) -> None:
        self.embedded, self.url, self.folder = embedded, url, folder

    def new_database(self, template: str = "template1") -> str:
        name = f"db_{secrets.token_hex(6)}"
        query(self.url, f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def migrated_database(self) -> str:
        """A new database that already has the tables and the built-in tickets."""
        return self.new_database(self._migrated)

    @cached_property
    def _migrated(self) -> str:
        url = self.new_database()
        migration = Server(url).cli("db", "migrate")
        assert migration.returncode == 0, migration.stderr
        return url.rpartition("/")[2]

    def processes(self) -> list[psutil.Process]:
        postmaster = self.embedded.postmaster()
        return [postmaster, *postmaster.children()] if postmaster else []


@contextmanager
def postgres_in(folder: Path) -> Iterator[Postgres]:
    embedded = EmbeddedPostgres(folder, read_settings().cache_path)
    with embedded.running() as url:
        yield Postgres(embedded, url, folder)


@contextmanager
def scratch_postgres() -> Iterator[Postgres]:
    with scratch_dir() as folder, postgres_in(folder) as postgres:
        yield postgres


class Process:
    """A server in a subprocess, which is up once `ready_path` answers."""

    ready_path = "/health"

    def __init__(self, command: list[str], port: int, env: dict[str, str]) -> None:
        self.command, self.port, self.env = command, port, env
        self.url = f"http://127.0.0.1:{port}"
        self.ws_url = f"ws://127.0.0.1:{port}"
        self._log = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115
        self.process: subprocess.Popen[bytes] | Fork | None = None

    def launch(self) -> None:
        self.process = subprocess.Popen(
            self.command, env=self.env, stdin=subprocess.DEVNULL, stdout=self._log, stderr=self._log
        )

    def wait_until_ready(self, seconds: float = 120) -> None:
        deadline = time.monotonic() + seconds
        with httpx.Client(base_url=self.url, trust_env=False, verify=False) as http:
            while self.is_running() and time.monotonic() < deadline:
                try:
                    if http.get(self.ready_path).is_success:
                        return
                except httpx.TransportError:
                    pass
                time.sleep(0.02)
        self.stop(signal.SIGKILL)
        raise RuntimeError(f"{self.command} did not become ready:\n{self.log()}")

    def start(self) -> None:
        self.launch()
        self.wait_until_ready()

    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def processes(self) -> list[psutil.Process]:
        assert self.process
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children()]

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Signal the main process alone, and wait until nothing listens on the port."""
        assert self.process
        self.process.send_signal(how)
        code = self.process.wait(60)
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)):
                    return code
            time.sleep(0.01)
        raise RuntimeError(f"Something still listens on port {self.port}.")

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read()

    def __enter__(self) -> Any:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_running():
            self.stop()
        self._log.close()


class Server(Process):
    """`triage-gym serve`. Keyword arguments are its variables."""

    ready_path = "/ready"
    may_fork = False
    """The tests turn it on. A benchmark measures a process as users start it."""

    def __init__(
        self, database_url: str | None, *flags: str, command: list[str] = COMMAND, **env: str
    ) -> None:
        self.database_url, self._program = database_url, command
        port = free_port()
        given = {"TRIAGE_ADMIN_TOKEN": ADMIN_TOKEN, "DATABASE_URL": database_url or ""} | env
        super().__init__([*command, "serve", "--port", str(port), *flags], port, variables(**given))

    def _forks(self, command: list[str], env: dict[str, str]) -> bool:
        """Not where a fresh interpreter matters: other code, workers, or its own Postgres."""
        return (
            self.may_fork
            and command[: len(COMMAND)] == COMMAND
            and env.get("PYTHONPATH") == os.environ.get("PYTHONPATH")
            and "--workers" not in command
            and not env.keys() & {"TRIAGE_WORKERS", "PYTHONHASHSEED"}
            and self.database_url is not None
        )

    def launch(self) -> None:
        if self._forks(self.command, self.env):
            log = self._log.name
            self.process = Fork(self.command[len(COMMAND) :], self.env, log, log)
        else:
            super().launch()

    def sql(self, statement: str, *arguments: object) -> list[dict[str, Any]]:
        assert self.database_url
        return query(self.database_url, statement, *arguments)

    def cli(self, *arguments: object, **env: str) -> subprocess.CompletedProcess[str]:
        """Run `triage-gym` on this server's database."""
        command, env = [*self._program, *map(str, arguments)], self.env | env
        if not self._forks(command, env):
            return subprocess.run(command, env=env, capture_output=True, text=True)
        with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as errors:
            code = Fork(command[len(COMMAND) :], env, out.name, errors.name).wait()
            return subprocess.CompletedProcess(command, code, out.read(), errors.read())
