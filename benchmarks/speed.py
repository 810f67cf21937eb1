"""`make bench`: IT triage HARD beside the official in-memory server, one worker each.

Each round measures every server in turn, so that a slow minute of the machine hits them all.
"""

import json
import sys
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from statistics import median

import click
import uvloop

from benchmarks.load import Connections, Sockets, batches, episodes, stateless_steps
from benchmarks.service_desk import print_costs
from benchmarks.traffic import TRAINING
from benchmarks.usage import cpu_seconds
from harness.stack import Postgres, Process, Server, free_port, scratch_postgres, variables
from triage_server.cli.output import print_table

LOADS = {
    "ws 256": lambda server: Sockets(server.ws_url, 256),
    "ws 256, named sessions": lambda server: Sockets(server.ws_url, 256, named=True),
    "ws 1": lambda server: Sockets(server.ws_url, 1),
    "http 64": lambda server: Connections(server.url, 64, episodes),
    "http 64, stateless": lambda server: Connections(server.url, 64, stateless_steps),
    "batch": lambda server: Connections(server.url, 4, batches),
    "training, ws 256": lambda server: Sockets(server.ws_url, 256, TRAINING),
    "training, batch": lambda server: Connections(
        server.url, 4, partial(batches, traffic=TRAINING)
    ),
}
CASES = [
    ("stock", "ws 256"),
    ("tuned", "ws 256"),
    ("ours", "ws 256"),
    ("ours", "training, ws 256"),
    ("ours", "training, batch"),
    ("ours", "batch"),
    ("ours", "ws 256, named sessions"),
    ("stock", "ws 1"),
    ("ours", "ws 1"),
    ("tuned", "http 64, stateless"),
    ("ours", "http 64"),
]
# What is compared: our load, the peer and its load, the figure, and the bounds of ours over theirs.
TARGETS = [
    ("training, ws 256", ("tuned", "ws 256"), "steps_per_s", "at least", 0.45),
    ("training, batch", ("tuned", "ws 256"), "steps_per_s", "at least", 0.45),
    ("ws 256", ("tuned", "ws 256"), "steps_per_s", "at least", 1.25),
    ("ws 256", ("stock", "ws 256"), "steps_per_s", "at least", 3),
    ("ws 256", ("tuned", "ws 256"), "p99_ms", "under", 1),
    ("ws 256", ("stock", "ws 256"), "p99_ms", "under", 1),
    ("ws 1", ("stock", "ws 1"), "p50_ms", "under", 2.5),
    ("http 64", ("tuned", "http 64, stateless"), "steps_per_s", "at least", 1.25),
    ("batch", ("tuned", "ws 256"), "steps_per_s", "at least", 2.5),
]


def peer(name: str) -> Process:
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", f"benchmarks.peer_server:{name}"]
    return Process([*command, "--port", str(port), "--log-level", "warning"], port, variables())


async def measure(load, server: Process, postgres: Postgres, seconds: float) -> dict:
    async with load as tally:
        groups = {"server_us": server.processes(), "postgres_us": postgres.processes()}
        before = {name: cpu_seconds(group) for name, group in groups.items()}
        result = await tally.measure(seconds)
        for name, group in groups.items():
            result[name] = round((cpu_seconds(group) - before[name]) / tally.steps * 1e6)
    return result


def run(rounds: int, seconds: float) -> dict[tuple[str, str], list[dict]]:
    results = defaultdict(list)
    with ExitStack() as stack:
        postgres = stack.enter_context(scratch_postgres())
        servers = {"stock": peer("stock"), "tuned": peer("tuned"), "ours": Server(postgres.url)}
        for server in servers.values():
            stack.enter_context(server)
        for _ in range(rounds):
            for name, load in CASES:
                server = servers[name]
                measured = uvloop.run(measure(LOADS[load](server), server, postgres, seconds))
                results[name, load].append(measured)
    return results


@click.command(context_settings={"show_default": True})
@click.option("--rounds", default=9)
@click.option("--seconds", default=3.0)
@click.option("--json", "as_json", is_flag=True, help="Print every round.")
def main(rounds: int, seconds: float, as_json: bool) -> None:
    """Print the median of each figure, and each target as met or missed."""
    results = run(rounds, seconds)
    if as_json:
        click.echo(json.dumps({": ".join(case): each for case, each in results.items()}))
        return
    figures = ("steps_per_s", "p50_ms", "p99_ms", "server_us", "postgres_us")
    print_table(
        ("server", "load", *figures, "errors"),
        [
            (
                *case,
                *(f"{median(one[name] for one in each):g}" for name in figures),
                sum(one["errors"] for one in each),
            )
            for case, each in results.items()
        ],
    )
    rows = []
    for load, theirs, figure, bound, target in TARGETS:
        pairs = zip(results["ours", load], results[theirs], strict=True)
        ratios = [ours[figure] / other[figure] for ours, other in pairs]
        is_met = median(ratios) >= target if bound == "at least" else median(ratios) < target
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        verdict = "met" if is_met else "MISSED"
        rows.append((load, figure, theirs[0], median(ratios), spread, f"{bound} {target}", verdict))
    print_table(("load", "figure", "against", "ratio", "rounds", "target", ""), rows)
    with scratch_postgres() as postgres:
        print_costs(postgres.url)


if __name__ == "__main__":
    main()
