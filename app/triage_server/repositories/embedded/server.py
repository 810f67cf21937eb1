"""A Postgres of our own, shared by every command that uses the same data folder.

Each user holds a shared lock. The last to leave stops the server, and a lock dies with its
process, so a server left behind by `kill -9` is simply adopted by the next start.
"""

import fcntl
import logging
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from triage_server.inputs.errors import Conflict, Unavailable
from triage_server.repositories.credentials import write_private
from triage_server.repositories.embedded.binaries import make_public_dir, postgres_bin
from triage_server.runtime.settings import ROOT_HOME, is_root

logger = logging.getLogger(__name__)

USER = DATABASE = "triage"
_START_SECONDS = 300  # Recovery after a crash replays up to max_wal_size of log.
_CONFIGURATION = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
shared_buffers = 256MB
max_wal_size = 2GB
log_checkpoints = off
log_min_error_statement = panic
"""


class EmbeddedPostgres:
    def __init__(self, data_dir: Path, cache_dir: Path) -> None:
        self._data_dir = data_dir
        self._cache_dir = cache_dir
        self._home = data_dir / "postgres"
        self._cluster = self._home / "cluster"
        self._log = data_dir / "postgres.log"
        self._port_file = data_dir / "postgres.port"
        self._password_file = data_dir / "postgres.password"
        self._child: subprocess.Popen[bytes] | None = None

    @contextmanager
    def running(self, *, leave_running: bool = False) -> Iterator[str]:
        """Yield the URL of the server, which is restarted if it dies meanwhile."""
        make_public_dir(self._data_dir)
        leaving = threading.Event()
        with (self._data_dir / "users.lock").open("w") as users:
            with self._control():
                fcntl.flock(users, fcntl.LOCK_SH)
                if self.postmaster() is None:
                    self._create()
                    self._start(self._free_port())
                self._wait_until_ready()
            threading.Thread(target=self._supervise, args=(leaving,), daemon=True).start()
            try:
                password, port = self._password_file.read_text(), self._port_file.read_text()
                yield f"postgresql://{USER}:{password}@127.0.0.1:{port}/{DATABASE}"
            finally:
                leaving.set()
                fcntl.flock(users, fcntl.LOCK_UN)
                if not leave_running:
                    with suppress(Conflict):
                        self.stop()

    def stop(self) -> bool:
        """Stop the server unless a command is using it. False if it was not running."""
        if not self._data_dir.exists():
            return False
        with self._control(), (self._data_dir / "users.lock").open("w") as users:
            try:
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Conflict("Another triage-gym command is using the database.") from None
            postmaster = self.postmaster()
            if postmaster is None:
                return False
            postmaster.send_signal(signal.SIGINT)
            while self.postmaster():
                time.sleep(0.02)
            return True

    def postmaster(self) -> psutil.Process | None:
        if self._child:
            self._child.poll()
        # After a crash the file's process id may be a zombie's, or have passed to another program.
        with suppress(OSError, ValueError, IndexError, psutil.Error):
            process = psutil.Process(int(self._pid_file()[0]))
            if str(self._cluster.resolve()) in process.cmdline():
                return process
        return None

    def _pid_file(self) -> list[str]:
        return (self._cluster / "postmaster.pid").read_text().splitlines()

    @contextmanager
    def _control(self) -> Iterator[None]:
        with (self._data_dir / "control.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _supervise(self, leaving: threading.Event) -> None:
        while not leaving.wait(0.25):
            if self.postmaster():
                continue
            try:
                with self._control():
                    if not leaving.is_set() and self.postmaster() is None:
                        logger.warning("Postgres has stopped. Starting it again.")
                        self._start(int(self._port_file.read_text()))
                        self._wait_until_ready()
            except (Unavailable, OSError) as error:
                logger.warning("%s", error)
                leaving.wait(1)

    def _as_owner(self) -> dict[str, Any]:
        """The arguments that make a subprocess run as the cluster's owner."""
        options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
        if is_root():
            if self._home.exists() and self._home.stat().st_uid:
                user, group = self._home.stat().st_uid, self._home.stat().st_gid
            else:
                accounts = {account.pw_name: account for account in pwd.getpwall()}
                user, group = (accounts.get("postgres") or accounts["nobody"])[2:4]
            options |= {"user": user, "group": group, "extra_groups": []}
        return options

    def _owner_can_reach(self, path: Path) -> bool:
        return subprocess.run(["test", "-x", path], **self._as_owner()).returncode == 0

    def _program(self, name: str) -> Path:
        program = postgres_bin(self._cache_dir) / name
        if is_root() and not self._owner_can_reach(program):
            raise Unavailable(
                f"Postgres can't run as root, and no other user can reach {self._cache_dir}. "
                "Set TRIAGE_CACHE_DIR to a folder that others can read, or unset it."
            )
        return program

    def _make_home(self) -> None:
        if is_root() and not self._owner_can_reach(self._data_dir):
            make_public_dir(ROOT_HOME)
            self._home.symlink_to(tempfile.mkdtemp(prefix="postgres-", dir=ROOT_HOME))
            logger.warning(
                "Postgres can't run as root, and no other user can reach %s. Its files are in %s.",
                self._data_dir,
                self._home.resolve(),
            )
        else:
            self._home.mkdir(mode=0o700)

    def _create(self) -> None:
        if self._cluster.exists():
            return
        initdb, postgres = self._program("initdb"), self._program("postgres")
        if not self._home.exists():
            self._make_home()
        owner = self._as_owner()
        if is_root():
            os.chown(self._home, owner["user"], owner["group"])
        # Built aside and renamed, so that a start that is cut short leaves no half cluster.
        draft = self._home.resolve() / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        password = secrets.token_hex(24)
        write_private(self._password_file, password)
        locale = ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        self._run([initdb, "-D", draft, "-U", USER, "-E", "UTF8", "--auth=reject", *locale])
        (draft / "pg_hba.conf").write_text("host all all 127.0.0.1/32 scram-sha-256\n")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write(_CONFIGURATION)
        self._run(
            [postgres, "--single", "-D", draft, "-c", "exit_on_error=on", "postgres"],
            f"ALTER ROLE {USER} PASSWORD '{password}'\nCREATE DATABASE {DATABASE}\n",
        )
        draft.rename(self._cluster.resolve())

    def _run(self, command: list[str | Path], script: str = "") -> None:
        result = subprocess.run(
            command, input=script, capture_output=True, text=True, **self._as_owner()
        )
        if result.returncode:
            raise Unavailable(f"The database could not be created: {result.stderr.strip()}")

    def _free_port(self) -> int:
        """The last port used, if it is free, so that saved connections keep working."""
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind(("127.0.0.1", int(self._port_file.read_text())))
            except (OSError, ValueError):
                probe.bind(("127.0.0.1", 0))
            port: int = probe.getsockname()[1]
        write_private(self._port_file, str(port))
        return port

    def _start(self, port: int) -> None:
        # Its process is known to be gone. Postgres still checks that no old backend is left.
        (self._cluster / "postmaster.pid").unlink(missing_ok=True)
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                [self._program("postgres"), "-D", self._cluster.resolve(), "-p", str(port)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C must reach the server first, so that it can finish its writes.
                start_new_session=True,
                **self._as_owner(),
            )

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        attempts = 0
        while time.monotonic() < deadline:
            if self.postmaster():
                with suppress(OSError, IndexError):
                    if self._pid_file()[7].strip() == "ready":
                        return
            elif self._child is None or self._child.poll() is not None:
                # The backends of a killed server take a moment to notice, and block a new one.
                attempts += 1
                if attempts > 10:
                    break
                time.sleep(0.2)
                self._start(int(self._port_file.read_text()))
            time.sleep(0.01)
        last_lines = " ".join(self._log.read_text(errors="replace").splitlines()[-3:])
        raise Unavailable(f"Postgres did not start. {self._log} ends: {last_lines}")
