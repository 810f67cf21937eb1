"""The faults. Each returns once its cause is removed."""

import asyncio
import os
import random
import resource
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.chaos.players import Player
from harness.model_server import ModelServer, approving, completion
from harness.proxy import FaultyProxy
from harness.stack import Postgres, Server

DATABASE_TIMEOUT = 1.0


@contextmanager
def small_disk(folder: Path) -> Iterator[bool]:
    """Mount a file system that can be filled. False where mounting is not allowed."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=1500m,mode=755", "tmpfs", folder]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@dataclass
class Faults:
    postgres: Postgres
    proxy: FaultyProxy
    servers: list[Server]
    judge: ModelServer
    players: list[Player]
    disk_can_fill: bool
    dice: random.Random

    async def kill_server(self) -> None:
        await self._restart(signal.SIGKILL)

    async def terminate_server(self) -> None:
        await self._restart(signal.SIGTERM)

    async def _restart(self, how: signal.Signals) -> None:
        server = self.dice.choice(self.servers)
        await asyncio.to_thread(server.stop, how)
        await asyncio.to_thread(server.start)

    async def kill_postgres(self) -> None:
        """Every process at once, so that none gets to write what it holds in memory."""
        processes = self.postgres.processes()
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for process in processes:
                with suppress(psutil.Error):
                    process.send_signal(how)
        await asyncio.sleep(0.2)

    async def drop_connections(self) -> None:
        self.proxy.drop_connections()

    async def hang_database(self) -> None:
        self.proxy.hang()
        await asyncio.sleep(DATABASE_TIMEOUT * 1.5)
        self.proxy.heal()

    async def lose_commit_reply(self) -> None:
        before = self.proxy.lost_commits
        self.proxy.lose_next_commit_reply()
        async with asyncio.timeout(60):
            while self.proxy.lost_commits == before:
                await asyncio.sleep(0.01)

    async def fill_disk(self) -> None:
        with self._no_space() if self.disk_can_fill else self._no_file_may_grow():
            await asyncio.sleep(1.5)

    @contextmanager
    def _no_space(self) -> Iterator[None]:
        filler = self.postgres.folder / "filler"
        with filler.open("wb") as file:
            size = 0
            while free := os.statvfs(filler).f_bavail * os.statvfs(filler).f_frsize:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), size, free)
                    size += free
        try:
            yield
        finally:
            filler.unlink()

    @contextmanager
    def _no_file_may_grow(self) -> Iterator[None]:
        """The nearest thing to a full disk that needs no privileges."""
        self._limit_file_size(0)
        try:
            yield
        finally:
            self._limit_file_size(resource.RLIM_INFINITY)

    def _limit_file_size(self, limit: int) -> None:
        for process in self.postgres.processes():
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    async def fail_judge(self) -> None:
        asked = len(self.judge.requests)
        self.judge.usual = self.dice.choice(((500, {}), completion("It depends.")))
        await asyncio.sleep(0.5)
        async with asyncio.timeout(60):
            while len(self.judge.requests) == asked:
                await asyncio.sleep(0.01)
        self.judge.usual = approving

    async def leave_mid_step(self) -> None:
        for player in self.players:
            player.leave_mid_step = True


KINDS = (
    "kill_server",
    "terminate_server",
    "kill_postgres",
    "drop_connections",
    "hang_database",
    "lose_commit_reply",
    "fill_disk",
    "fail_judge",
    "leave_mid_step",
)
