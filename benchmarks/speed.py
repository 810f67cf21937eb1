"""`make bench`: our server beside the official one, which plays the same environment in memory.

Each has one worker. A round measures them in turn, so that a slow minute of the machine hits both.
"""

import sys
from functools import partial
from statistics import median

import click
import uvloop

from benchmarks.load import Sockets
from benchmarks.service_desk import STORED_A_STEP, print_costs
from benchmarks.traffic import DESK, TRAINING
from benchmarks.usage import cpu_seconds
from harness.stack import Postgres, Process, Server, free_port, scratch_postgres, variables
from triage_server.cli.output import print_table

LOADS = {"service-desk": DESK, "it-triage": TRAINING}
SOCKETS = 256
FIGURES = ("steps_per_s", "p50_ms", "p99_ms", "server_us", "postgres_us")


def peer(environment: str) -> Process:
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "benchmarks.peer_server:app", "--port", str(port)]
    return Process([*command, "--log-level", "warning"], port, variables(PEER_ENV=environment))


async def measure(load, server: Process, postgres: Postgres, seconds: float) -> dict:
    async with load as tally:
        return await tally.measure(
            seconds,
            server_us=partial(cpu_seconds, server.processes()),
            postgres_us=partial(cpu_seconds, postgres.processes()),
        )


def side_by_side(environment: str, rounds: int, seconds: float) -> list[tuple]:
    """A row for each server."""
    with scratch_postgres() as postgres, Server(postgres.url) as ours, peer(environment) as theirs:
        bases = ((theirs, theirs.ws_url), (ours, f"{ours.ws_url}/envs/{environment}"))
        pairs = [
            [
                uvloop.run(
                    measure(Sockets(url, SOCKETS, LOADS[environment]), server, postgres, seconds)
                )
                for server, url in bases
            ]
            for _ in range(rounds)
        ]
        stored = round(ours.sql(STORED_A_STEP)[0]["bytes"])
    ratios = [our["steps_per_s"] / their["steps_per_s"] for their, our in pairs]
    ratio = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    return [
        (
            environment,
            name,
            *(f"{median(one[figure] for one in each):g}" for figure in FIGURES),
            sum(one["errors"] for one in each),
            *more,
        )
        for name, each, more in zip(
            ("peer", "ours"), zip(*pairs, strict=True), (("", ""), (ratio, stored)), strict=True
        )
    ]


@click.command(context_settings={"show_default": True})
@click.option("--rounds", default=5)
@click.option("--seconds", default=3.0)
def main(rounds: int, seconds: float) -> None:
    """Print the median of each figure."""
    rows = [row for name in LOADS for row in side_by_side(name, rounds, seconds)]
    print_table(("load", "server", *FIGURES, "errors", "over the peer", "bytes a step"), rows)
    with scratch_postgres() as postgres:
        print_costs(postgres.url)


if __name__ == "__main__":
    main()
