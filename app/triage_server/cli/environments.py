"""`triage-gym environments` and `triage-gym new`"""

import shlex
from pathlib import Path

import click

from triage_server.cli.output import json_option, print_json, print_result, print_table
from triage_server.installed.descriptions import describe
from triage_server.installed.registry import BROKEN, ENVIRONMENTS
from triage_server.services.administration.scaffold import write_environment


@click.command()
@json_option
def environments(as_json: bool) -> None:
    """List the installed environments, and any that could not be loaded."""
    if as_json:
        print_json({"environments": list(map(describe, ENVIRONMENTS.values())), "broken": BROKEN})
        return
    rows = [
        (name, ", ".join(task.name for task in each.rules.tasks), each.description)
        for name, each in ENVIRONMENTS.items()
    ]
    rows += [(name, "BROKEN", cause) for name, cause in BROKEN.items()]
    print_table(("environment", "tasks", ""), rows)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--tools", is_flag=True, help="A world with records and tools, not a labelling task.")
@json_option
def new(folder: Path, tools: bool, as_json: bool) -> None:
    """Write a working environment into DIR, named after it."""
    name, place = write_environment(folder, "tools" if tools else "labels"), folder.resolve()
    advice = (
        f"Wrote {name} to {place}. Next:\n"
        f"  pip install -e {shlex.quote(f'{place}[test]')}\n"
        f"  pytest {shlex.quote(str(place))}\n"
        f"  triage-gym eval --env {name}{' --agent runbook' * tools}"
    )
    print_result({"name": name, "folder": str(place)}, advice, as_json=as_json)
