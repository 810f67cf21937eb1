"""Whether the plain load has become slower: today's server, the release and the tuned peer in turn.

A ratio to the peer differs between machines by more than most changes move it.
"""

import random
from contextlib import ExitStack
from itertools import combinations
from statistics import quantiles

import click
import uvloop

from benchmarks.speed import LOADS, measure, peer
from harness.release import checked_out, is_in_history, server_from
from harness.stack import Server, scratch_postgres
from triage_server.cli.output import print_table


@click.command(context_settings={"show_default": True})
@click.option("--rounds", default=51, type=click.IntRange(min=3))
@click.option("--seconds", default=1.5, type=click.FloatRange(min=0.5))
def main(rounds: int, seconds: float) -> None:
    if not is_in_history():
        raise click.ClickException("The release is not in this checkout's git history.")
    with scratch_postgres() as postgres, checked_out() as released, ExitStack() as stack:
        servers = {
            "today": stack.enter_context(Server(postgres.new_database())),
            "release": stack.enter_context(server_from(released, postgres.new_database())),
            "tuned": stack.enter_context(peer("tuned")),
        }
        speeds: dict[str, list[int]] = {name: [] for name in servers}
        for _ in range(rounds):
            # Shuffled, so that no server always follows another's writes.
            for name in random.sample(list(servers), len(servers)):
                server = servers[name]
                result = uvloop.run(measure(LOADS["ws 256"](server), server, postgres, seconds))
                if result["errors"]:
                    raise click.ClickException(f"{result['errors']} requests to {name} failed.")
                speeds[name].append(result["steps_per_s"])
    rows = []
    for one, other in combinations(servers, 2):
        ratios = [a / b for a, b in zip(speeds[one], speeds[other], strict=True)]
        low, middle, high = quantiles(ratios, method="inclusive")
        rows.append((f"{one} over {other}", middle, f"{low:.2f} to {high:.2f}"))
    print_table(("steps a second", "median", "middle half of the rounds"), rows)


if __name__ == "__main__":
    main()
