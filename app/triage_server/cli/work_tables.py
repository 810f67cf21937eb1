"""Prints what became of a world's tickets, and where an agent went wrong."""

from collections import Counter
from collections.abc import Sequence

import click

from triage_gym_sdk import Json
from triage_server.cli.output import print_table

_MOST_LISTED = 10
_HEADINGS = {
    "right": "done right",
    "needless_escalation": "escalated for no reason",
    "harm": "harm",
    "wrong": "closed wrongly",
    "open": "left open",
}


def print_outcomes(heading: str, named: Sequence[tuple[str, Json]]) -> None:
    click.echo("\nOf 100 tickets:")
    print_table(
        (heading, "tickets", *_HEADINGS.values(), "twists caught"),
        [
            (
                *(name, work["tickets"], *(f"{work['per_100'][key]:.1f}" for key in _HEADINGS)),
                "{twists_caught} of {twists_planted}".format(**work),
            )
            for name, work in named
        ],
    )


def print_work(tasks: Sequence[Json]) -> None:
    """`tasks` are those of one run."""
    worked = [(task["task"], task["work"]) for task in tasks if task["work"]]
    if worked:
        print_outcomes("task", worked)
    print_failures(tasks)


def print_failures(tasks: Sequence[Json]) -> None:
    twists = [
        twist | {"failed": twist["planted"] - twist["caught"], "of": twist["planted"]}
        for task in tasks
        for twist in (task["work"]["twists"] if task["work"] else ())
    ]
    _print_worst("twist that it fell for", twists)
    checks = [check | {"of": None} for task in tasks for check in task["failed_checks"]]
    _print_worst("check that failed", checks)


def _print_worst(heading: str, rows: Sequence[Json]) -> None:
    failed, chances = Counter[str](), Counter[str]()
    for row in rows:
        failed[row["name"]] += row["failed"]
        chances[row["name"]] += row["of"] or 0
    episodes = {row["name"]: row["episode_id"] for row in rows if row["failed"]}
    if not episodes:
        return
    click.echo()
    print_table(
        (heading, "times", "an episode to open"),
        [
            (name, f"{times} of {chances[name]}" if chances[name] else times, episodes[name])
            for name, times in (+failed).most_common(_MOST_LISTED)
        ],
    )
    if len(episodes) > _MOST_LISTED:
        click.echo(f"And {len(episodes) - _MOST_LISTED} more, which --json lists.")
