"""`triage-gym db`"""

import re
import signal
from datetime import timedelta
from pathlib import Path

import click

from triage_server.cli.options import option_once
from triage_server.cli.output import json_option, print_result
from triage_server.cli.session import with_services
from triage_server.runtime.settings import read_settings
from triage_server.services.administration.startup import ready_services, stop_embedded_database
from triage_server.services.container import Services

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}

analyst_option = click.option(
    "--analyst", is_flag=True, help="As the role that can only read the analytics views."
)


@click.group()
def db() -> None:
    """Reach, migrate, back up and prune the database."""


@db.command()
@analyst_option
@json_option
def url(analyst: bool, as_json: bool) -> None:
    """Print the database's URL. An embedded Postgres is left running, so that the URL works."""
    found = with_services(lambda s: s.maintenance.url(analyst=analyst), leave_running=True)
    print_result({"url": found}, found, as_json=as_json)


@db.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop an embedded Postgres that was left running."""
    stopped = stop_embedded_database(read_settings())
    sentence = "Postgres is stopped." if stopped else "No embedded Postgres was running."
    print_result({"stopped": stopped}, sentence, as_json=as_json)


@db.command(context_settings={"ignore_unknown_options": True})
@analyst_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def shell(analyst: bool, arguments: tuple[str, ...]) -> None:
    """Open psql, with any further ARGUMENTS, such as -c 'SELECT 1'."""

    async def run(services: Services) -> int:
        tools = services.maintenance.tools(await services.maintenance.url(analyst=analyst))
        # Ctrl-C is psql's, to cancel a query.
        signal.signal(signal.SIGINT, lambda *_: None)
        return tools.shell(arguments)

    raise SystemExit(with_services(run))


@db.command()
@json_option
def migrate(as_json: bool) -> None:
    """Bring the schema and the shipped datasets up to date."""

    async def run(services: Services) -> str:
        await services.seeds.load_all()
        return await services.maintenance.migrate()

    revision = with_services(run)
    print_result(
        {"revision": revision}, f"The database is at revision {revision}.", as_json=as_json
    )


@db.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@json_option
def backup(file: Path, overwrite: bool, as_json: bool) -> None:
    """Write one consistent snapshot to FILE. The server may keep running."""
    if file.exists() and not overwrite:
        raise click.ClickException(f"{file} exists. Pass --overwrite to replace it.")
    if not file.parent.is_dir():
        raise click.ClickException(f"There is no folder {file.parent}.")
    with_services(lambda services: services.maintenance.backup(file))
    size = file.stat().st_size
    result = {"file": str(file), "bytes": size}
    print_result(result, f"Wrote {file} ({size:,} bytes).", as_json=as_json)


@db.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Lose the episodes and datasets that are there now.")
@json_option
def restore(file: Path, replace: bool, as_json: bool) -> None:
    """Load a backup, all or nothing. No server or other command may be running."""

    async def run(services: Services) -> None:
        url = await services.maintenance.url(analyst=False)
        await services.maintenance.restore(file, replace=replace)
        async with ready_services(services.settings, url):
            pass

    with_services(run)
    print_result({"restored": str(file)}, f"Restored {file}.", as_json=as_json)


def _duration(text: str) -> timedelta:
    # A capital M may well mean months.
    match = re.fullmatch(r"(\d{1,4})\s*([smhdwSHDW])", text.strip())
    if match is None:
        raise click.BadParameter("give a number and a unit, such as 90m (minutes), 12h, 30d or 2w.")
    return timedelta(**{_UNITS[match[2].lower()]: int(match[1])})


@db.command()
@option_once(
    "--older-than", type=_duration, metavar="TIME", help="With no step for this long, such as 30d."
)
@option_once("--run", help="Of this run.")
@click.option("--unfinished", is_flag=True, help="Only those that never ended.")
@click.option("--dry-run", is_flag=True, help="Count them, and delete nothing.")
@json_option
def prune(
    older_than: timedelta | None, run: str | None, unfinished: bool, dry_run: bool, as_json: bool
) -> None:
    """Delete the episodes that meet every condition given."""
    if older_than is None and run is None:
        raise click.UsageError("Say which episodes to delete, with --older-than or --run.")
    count = with_services(
        lambda services: services.maintenance.prune(
            idle_for=older_than, run=run, unfinished=unfinished, dry_run=dry_run
        )
    )
    sentence = f"{'Would delete' if dry_run else 'Deleted'} {count:,} episodes."
    print_result({"episodes": count, "dry_run": dry_run}, sentence, as_json=as_json)
