"""Labels synthetic exports with a kept `linear`, and then single tickets over HTTP.

python -m benchmarks.predict_scale
"""

import csv
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import median

import httpx

from benchmarks.import_scale import write_export
from benchmarks.usage import cpu_seconds
from harness.stack import ADMIN, COMMAND, Server, scratch_postgres
from triage_server.cli.output import print_table

LEARNT, REQUESTS = 10_000, 300


def label_a_file(server: Server, path: Path, count: int) -> tuple[object, ...]:
    write_export(path, count)
    command = [*COMMAND, "predict", "scale", str(path), "-o", str(path.with_name("out.csv"))]
    began = time.perf_counter()
    process = subprocess.Popen(command, env=server.env, stderr=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    return count, time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss // 1024


def milliseconds(call: Callable[[], httpx.Response]) -> float:
    began = time.perf_counter()
    call().raise_for_status()
    return 1000 * (time.perf_counter() - began)


def over_http(server: Server, tickets: list[dict[str, str]]) -> tuple[object, ...]:
    """A player resets all the while, and the server's CPU time includes that."""
    with (
        httpx.Client(base_url=server.url, headers=ADMIN, timeout=60) as hook,
        httpx.Client(base_url=server.url) as player,
        ThreadPoolExecutor(1) as thread,
    ):

        def label(ticket: dict[str, str]) -> float:
            return milliseconds(lambda: hook.post("/api/v1/predict?run=scale", json=ticket))

        player.post("/reset")
        before, resets = cpu_seconds(server.processes()), []
        labelling = thread.submit(lambda: list(map(label, tickets)))
        while not labelling.done():
            resets.append(milliseconds(lambda: player.post("/reset")))
            time.sleep(0.1)
        cpu = 1000 * (cpu_seconds(server.processes()) - before) / len(tickets)
        return len(tickets), median(labelling.result()), cpu, median(resets), max(resets)


def main() -> None:
    with scratch_postgres() as postgres, Server(postgres.migrated_database()) as server:
        path = postgres.folder / "export.csv"
        write_export(path, LEARNT)
        with path.open(newline="") as file:
            tickets = list(islice(csv.DictReader(file), REQUESTS))
        flags = ("--dataset", "scale", "--task", "MEDIUM", "--episodes", 100, "--run", "scale")
        server.cli("import", path, "--name", "scale", "--map", "resolution=", "--redact")
        server.cli("eval", "--agent", "linear", *flags).check_returncode()
        print_table(
            ("tickets", "seconds", "CPU seconds", "peak MiB"),
            [label_a_file(server, path, count) for count in (10_000, 100_000)],
        )
        print_table(
            ("requests", "median ms", "server's CPU ms", "a reset's median ms", "its longest"),
            [over_http(server, tickets[:1]), over_http(server, tickets)],
        )


if __name__ == "__main__":
    main()
