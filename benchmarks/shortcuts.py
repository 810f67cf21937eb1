"""What each way round the framework gains: the server beside a copy of itself without it."""

import os
import sys
from contextlib import ExitStack
from statistics import median

import click
import uvloop

from benchmarks.load import Connections, episodes
from benchmarks.speed import measure
from harness.stack import Server, scratch_postgres
from triage_server.cli.main import main as triage_gym
from triage_server.cli.output import print_table
from triage_server.controllers import shortcut

LOADS = {"http 64": lambda server: Connections(server.url, 64, episodes)}
# The load that each serves, and the attribute whose plain value takes it away.
SHORTCUTS = {
    "ASGI route": ("http 64", shortcut, "_CALLS", {}),
}


@click.command(context_settings={"show_default": True})
@click.option("--rounds", default=7)
@click.option("--seconds", default=2.0)
def main(rounds: int, seconds: float) -> None:
    rows = []
    with scratch_postgres() as postgres, ExitStack() as stack:
        whole = stack.enter_context(Server(postgres.url))
        for name, (load, *_) in SHORTCUTS.items():
            command = [sys.executable, "-m", "benchmarks.shortcuts"]
            with Server(postgres.url, command=command, WITHOUT=name) as plain:
                speeds = [
                    [
                        uvloop.run(measure(LOADS[load](one), one, postgres, seconds))["steps_per_s"]
                        for one in (whole, plain)
                    ]
                    for _ in range(rounds)
                ]
            gains = [ours / without for ours, without in speeds]
            rows.append((name, load, median(gains), f"{min(gains):.2f} to {max(gains):.2f}"))
    print_table(("shortcut", "load", "steps a second, with over without", "rounds"), rows)


if __name__ == "__main__":
    if "WITHOUT" in os.environ:
        setattr(*SHORTCUTS[os.environ["WITHOUT"]][1:])
        triage_gym()
    else:
        main()
