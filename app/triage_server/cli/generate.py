"""`triage-gym generate`"""

from typing import BinaryIO

import click
import msgspec

from triage_gym_sdk.data import SPLITS
from triage_server.installed.registry import environment_named
from triage_server.services.datasets.generation import generate_tickets


@click.command()
@click.option("--env", "environment", default="smart-inbox", show_default=True)
@click.option("--dataset", help="[default: the environment's first generated one]")
@click.option("--split", type=click.Choice(SPLITS), default="train", show_default=True)
@click.option("--count", "-n", type=click.IntRange(1), default=100, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=42, show_default=True)
@click.option("--output", "-o", type=click.File("wb", atomic=True), default="-")
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON.")
def generate(
    environment: str, dataset: str | None, split: str, count: int, seed: int, output: BinaryIO
) -> None:
    """Write generated tickets, with their labels, as a JSON array."""
    tickets = generate_tickets(environment_named(environment), dataset, split, seed, count)
    for number, ticket in enumerate(tickets):
        output.write((b",\n" if number else b"[\n") + msgspec.json.encode(ticket))
    output.write(b"\n]\n")
