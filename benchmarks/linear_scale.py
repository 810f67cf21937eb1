"""Trains `linear` on a synthetic export with three label fields, and plays one ticket.

python -m benchmarks.linear_scale [--tickets 100000]
"""

import json
import os
import subprocess
import time

import click

from benchmarks.import_scale import write_export
from harness.stack import COMMAND, scratch_postgres, variables
from triage_server.cli.output import print_table


@click.command()
@click.option("--tickets", type=int, default=100_000)
def main(tickets: int) -> None:
    with scratch_postgres() as postgres:
        env = variables(DATABASE_URL=postgres.new_database())
        path = postgres.folder / "export.csv"
        write_export(path, tickets)
        command = [*COMMAND, "import", str(path), "--name", "scale", "--map", "resolution="]
        subprocess.run([*command, "--split", "train"], env=env, check=True, capture_output=True)

        flags = ("--dataset", "scale", "--agent", "linear", "--task", "MEDIUM", "--json")
        command = [*COMMAND, "eval", *flags, "--episodes", "1"]
        began, before = time.perf_counter(), os.times()
        done = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE)
        seconds, after = time.perf_counter() - began, os.times()
        cpu = sum(after[2:4]) - sum(before[2:4])
        learnt = json.loads(done.stdout)["plan"]["training"]["tickets"]
        print_table(("tickets learnt", "seconds", "CPU seconds"), [(learnt, seconds, cpu)])


if __name__ == "__main__":
    main()
