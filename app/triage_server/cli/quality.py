"""Prints whether a dataset can be trusted."""

import click

from triage_server.cli.output import print_table
from triage_server.services.datasets.quality.report import Example, Quality

_TEXT_SHOWN = 60


def _shown(ticket: Example) -> tuple[str, str]:
    return ticket.id, ticket.text[:_TEXT_SHOWN]


def print_quality(quality: Quality, examples: int) -> None:
    click.echo("Can the data be trusted?")
    for finding in quality.findings or ["The checks found nothing amiss."]:
        click.echo(f"- {finding}")
    if not quality.mislabelled:
        click.echo("- There are too few labelled tickets to look for mislabelled ones.")
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {}
    for field, conflicts in quality.conflicts.items():
        tables["ticket", "text", f"conflicting {field}"] = [
            (*_shown(each.ticket), ", ".join(f"{k} ({n:,})" for k, n in each.labels.items()))
            for each in conflicts.worst
        ]
    for split, near in quality.near_duplicates.items():
        tables[f"{split} ticket", "text", "near-duplicate", "text", "similarity"] = [
            (*_shown(each.ticket), *_shown(each.twin), each.similarity) for each in near.closest
        ]
    for field, found in quality.mislabelled.items():
        tables["ticket", "text", f"doubtful {field}", "likelier"] = [
            (*_shown(each.ticket), each.label, each.likelier) for each in found.likeliest
        ]
    for headers, rows in tables.items():
        if rows[:examples]:
            click.echo()
            print_table(headers, rows[:examples])
