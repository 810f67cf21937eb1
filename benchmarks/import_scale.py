"""Imports synthetic exports of growing size: time, peak memory, and the speed of a reset after.

python -m benchmarks.import_scale [--tickets 100000 --tickets 1000000]
"""

import csv
import random
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from statistics import median, quantiles

import click
import httpx
import psutil

from harness.stack import COMMAND, Postgres, Server, scratch_postgres
from triage_server.cli.output import print_table
from triage_server.inputs.limits import MIB

HEADER = (
    *("number", "opened_at", "short_description", "description", "caller_id", "priority"),
    *("category", "assignment_group", "assigned_to", "close_notes", "resolved_at"),
)
PRIORITIES = ("1 - Critical", "2 - High", "3 - Moderate", "4 - Low", "5 - Planning")
CATEGORIES = 40
VOCABULARY = 30_000
RESETS = 1_000


def write_export(path: Path, count: int) -> None:
    """A ServiceNow export in which every ticket is resolved, so each needs similar tickets."""
    dice = random.Random(count)
    syllables = [first + second for first in "bcdfghklmnprstvw" for second in "aeiou"]
    words = ["".join(dice.choices(syllables, k=dice.randint(2, 4))) for _ in range(VOCABULARY)]
    # Zipf's law, as in real text.
    weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))
    topics = [dice.sample(words, 30) for _ in range(CATEGORIES)]

    def sentence(topic: list[str], length: int) -> str:
        common = dice.choices(words, cum_weights=weights, k=length - 3)
        return " ".join([*dice.sample(topic, 3), *common]).capitalize()

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER)
        for number in range(count):
            category = dice.randrange(CATEGORIES)
            topic = topics[category]
            opened = datetime(2022, 1, 1) + timedelta(minutes=number)
            writer.writerow(
                (
                    *(f"INC{number:07}", opened, sentence(topic, 6)),
                    f"{sentence(topic, 20)}.\n{sentence(topic, 25)}.",
                    *(f"User {dice.randrange(5_000)}", dice.choice(PRIORITIES)),
                    *(f"Category {category}", f"Team {category % 8}", f"Agent {number % 50}"),
                    *(sentence(topic, 20), opened + timedelta(minutes=dice.randrange(10, 9_000))),
                )
            )


def measure_import(server: Server, postgres: Postgres, path: Path) -> tuple[float, int, int]:
    """Seconds, then peak bytes of the command with its reader, and of those with Postgres."""
    began = time.perf_counter()
    command = [*COMMAND, "import", str(path), "--name", path.stem]
    process = subprocess.Popen(command, env=server.env, stdout=subprocess.DEVNULL)
    importer, own_peak, total_peak = psutil.Process(process.pid), 0, 0
    while process.poll() is None:
        with suppress(psutil.Error):
            own = sum(each.memory_info().rss for each in (importer, *importer.children()))
            # Postgres's processes share their buffers, which the proportional size counts once.
            sizes = [each.memory_full_info() for each in postgres.processes()]
            database = sum(getattr(size, "pss", size.uss) for size in sizes)
            own_peak, total_peak = max(own_peak, own), max(total_peak, own + database)
        time.sleep(0.25)
    if process.returncode:
        raise click.ClickException("The import failed.")
    return time.perf_counter() - began, own_peak, total_peak


def measure_resets(server: Server, datasets: list[str]) -> dict[tuple[str, str], list[float]]:
    """Milliseconds. The datasets take turns, so that a busy moment slows them all alike."""
    dice, timings = random.Random(0), defaultdict(list)
    with httpx.Client(base_url=server.url, trust_env=False) as http:
        for _ in range(RESETS):
            for task in ("EASY", "HARD"):
                for dataset in dice.sample(datasets, len(datasets)):
                    body = {"dataset": dataset, "task": task, "seed": dice.getrandbits(31)}
                    began = time.perf_counter()
                    http.post("/api/v1/reset", json=body).raise_for_status()
                    timings[dataset, task].append((time.perf_counter() - began) * 1000)
    return timings


@click.command()
@click.option("--tickets", "sizes", type=int, multiple=True, default=(100_000, 1_000_000))
def main(sizes: tuple[int, ...]) -> None:
    with scratch_postgres() as postgres, Server(postgres.new_database()) as server:
        imports, datasets = [], ["builtin"]
        for count in (15, *sizes):
            path = postgres.folder / f"imported-{count}.csv"
            write_export(path, count)
            seconds, own, total = measure_import(server, postgres, path)
            imports.append((count, path.stat().st_size // MIB, seconds, own // MIB, total // MIB))
            datasets.append(path.stem)
            path.unlink()
        print_table(("tickets", "file MiB", "seconds", "peak MiB", "with Postgres"), imports)
        timings = measure_resets(server, datasets)
        print_table(
            ("dataset", "task", "median reset ms", "p99"),
            [(*key, median(ms), quantiles(ms, n=100)[-1]) for key, ms in sorted(timings.items())],
        )


if __name__ == "__main__":
    main()
