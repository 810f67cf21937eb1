"""`make chaos`"""

import json

import click

from benchmarks.chaos.faults import KINDS
from benchmarks.chaos.run import run_chaos


@click.command(context_settings={"show_default": True})
@click.option("--faults", default=1_000)
@click.option("--seed", default=1)
@click.option("--kind", "kinds", type=click.Choice(KINDS), multiple=True, default=KINDS)
@click.option("--sabotage", type=click.Choice(["async-commit", "forget-keys"]))
def main(**options) -> None:
    """Inject faults, and exit with 1 if any step was lost, doubled or changed."""
    report = run_chaos(**options)
    click.echo(json.dumps(report, indent=2))
    raise SystemExit(any(report["violations"].values()))


main()
