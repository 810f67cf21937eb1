"""`triage-gym datasets`"""

import shlex
from pathlib import Path
from typing import Any

import click
import msgspec

from triage_gym_sdk.data import SPLITS, Json
from triage_server.cli.options import option_once
from triage_server.cli.output import (
    json_option,
    print_json,
    print_result,
    print_table,
    progress_bar,
)
from triage_server.cli.quality import print_quality
from triage_server.cli.session import with_services
from triage_server.cli.text_files import INPUT_FILE, OUTPUT_FILE, read_text_file
from triage_server.inputs.limits import MAX_TICKETS_LISTED
from triage_server.installed.registry import import_target
from triage_server.playing.commands import decode
from triage_server.services.container import Services
from triage_server.services.datasets.dataset_service import DatasetQuery, Deletion, TicketQuery
from triage_server.services.datasets.quality.report import LISTED, Quality

_TEXT_SHOWN = 70


def split_sizes(splits: dict[str, int]) -> str:
    return ", ".join(f"{split} {size:,}" for split, size in splits.items()) or "empty"


def print_label_counts(label_counts: dict[str, dict[str, int]]) -> None:
    for field, counts in label_counts.items():
        print_table((field, "tickets"), counts.items())


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def datasets(context: click.Context, as_json: bool) -> None:
    """List, show, check and delete datasets, and give them a policy."""
    if context.invoked_subcommand is None:
        context.invoke(listing, as_json=as_json)


@datasets.command("list")
@click.option("--env", help="[default: every environment]")
@json_option
def listing(env: str | None, as_json: bool) -> None:
    """Every dataset's newest version."""
    found = with_services(lambda services: services.datasets.listing(env))
    if as_json:
        print_json({"datasets": found})
    else:
        columns = ("environment", "name", "origin", "audience", "version", "episodes")
        rows = [(*(each[key] for key in columns), split_sizes(each["splits"])) for each in found]
        print_table((*columns, "tickets"), rows)


@datasets.command()
@click.argument("name")
@click.option("--env", default=import_target(), show_default=True)
@click.option("--version", type=click.IntRange(1), help="[default: the newest]")
@click.option("--split", type=click.Choice(SPLITS), help="Show this split's tickets.")
@click.option("--offset", type=click.IntRange(0), default=0, help="Tickets to pass over.")
@click.option("--limit", type=click.IntRange(0, MAX_TICKETS_LISTED), default=5, show_default=True)
@json_option
def show(as_json: bool, **flags: Any) -> None:
    """A dataset's versions, label counts and quality, and some of its tickets."""
    query = decode(flags, TicketQuery)

    async def run(services: Services) -> Json:
        page = await services.datasets.tickets(query)
        return await services.datasets.show(query) | {"page": page["tickets"]}

    found = with_services(run)
    if as_json:
        print_json(found)
        return
    click.echo(f"{found['name']}, version {found['version']}: {', '.join(found['fields'])}")
    for note in found["notes"]:
        click.echo(note)
    if found["kept"]:
        click.echo(f"Kept columns: {found['kept']}")
    if found["policy"] and not found["is_a_company"]:
        click.echo(f"Agents are shown a policy of {len(found['policy']):,} characters.")
    print_table(
        ("version", "audience", "created", "episodes", "tickets"),
        [
            (
                *(v["version"], v["audience"], f"{v['created_at']:%Y-%m-%d}"),
                *(v["episodes"], split_sizes(v["splits"])),
            )
            for v in found["versions"]
        ],
    )
    print_label_counts(found["label_counts"])
    print_table(
        ("ticket", "split", "text", *found["labels"]),
        [
            (
                *(ticket["id"], ticket["split"], (ticket["title"] or ticket["body"])[:_TEXT_SHOWN]),
                *map(ticket["labels"].get, found["labels"]),
            )
            for ticket in found["page"]
        ],
    )
    if found["quality"]:
        click.echo()
        print_quality(msgspec.convert(found["quality"], Quality), query.limit)
    elif found["origin"] == "imported" and not found["is_a_company"]:
        command = f"triage-gym datasets check {found['name']} --version {found['version']}"
        click.echo(f"This version has not been checked. To check it: {command}")


@datasets.command()
@click.argument("name")
@click.option("--version", type=click.IntRange(1), help="[default: the newest]")
@click.option("--limit", type=click.IntRange(0, LISTED), default=5, help="Examples of each fault.")
@json_option
def check(limit: int, as_json: bool, **flags: Any) -> None:
    """Check whether an imported dataset can be trusted, and store the report."""
    query = decode(flags, DatasetQuery)

    async def run(services: Services) -> Quality:
        with progress_bar() as progress:
            bar = progress.add_task("Checking the data", total=100)
            return await services.quality.check(
                query, lambda share: progress.update(bar, completed=round(100 * share))
            )

    quality = with_services(run)
    if as_json:
        print_json(quality)
    else:
        print_quality(quality, limit)


@datasets.command()
@click.argument("name")
@click.option("--version", type=click.IntRange(1), help="[default: the newest]")
@click.option("-o", "--output", type=OUTPUT_FILE, help="A new file.  [default: print it]")
@click.option("--set", "edited", type=INPUT_FILE, help="Make a version that carries this file.")
@json_option
def policy(output: Path | None, edited: Path | None, as_json: bool, **flags: Any) -> None:
    """Draft the desk's rules and a description of each label, or store the edited file."""
    query = decode(flags, DatasetQuery)
    if edited and output:
        raise click.UsageError("--output writes a file and --set reads one: choose one.")
    if edited:
        text = read_text_file(edited)
        report = with_services(lambda services: services.policies.carry(query, text))
        verb = "now carries" if report.status == "created" else "already carries"
        sentence = (
            f"Version {report.version} of {report.name} {verb} this policy. It describes "
            f"{report.described:,} of {report.labels:,} labels, and adds {report.characters:,} "
            "characters to each prompt."
        )
        print_result(report, sentence, as_json=as_json)
        return
    if output and output.is_file():
        raise click.ClickException(f"{output} exists, and may hold your edits. Name a new file.")
    text = with_services(lambda services: services.policies.file(query))
    if output:
        output.write_text(text, encoding="utf-8")
        command = f"triage-gym datasets policy {query.name} --set {shlex.quote(str(output))}"
        text = f"Edit {output}, and then run: {command}"
    print_result({"file": str(output)} if output else {"text": text}, text, as_json=as_json)


@datasets.command()
@click.argument("name")
@click.option("--env", default=import_target(), show_default=True)
@click.option("--public/--private", default=None, help="Whether it needs no key.")
@json_option
def share(name: str, env: str, public: bool | None, as_json: bool) -> None:
    """Say whether anybody who can reach the server may play an imported dataset."""
    if public is None:
        raise click.UsageError("Say --public or --private.")
    query = decode({"name": name, "env": env}, DatasetQuery)
    result = with_services(lambda services: services.datasets.share(query, public=public))
    sentence = "The audience of {name}, version {version}, is: {audience}.".format(**result)
    print_result(result, sentence, as_json=as_json)


@datasets.command()
@click.argument("name")
@option_once("--env", help=f"[default: {import_target()}]")
@option_once("--version", type=click.IntRange(1), help="[default: every version]")
@click.option("--with-episodes", is_flag=True, help="Also delete the episodes played on it.")
@json_option
def delete(as_json: bool, **flags: Any) -> None:
    """Delete an imported dataset."""
    deletion = decode(flags | {"env": flags["env"] or import_target()}, Deletion)
    result = with_services(lambda services: services.datasets.delete(deletion))
    versions = ", ".join(map(str, result["versions"]))
    sentence = f"Deleted {result['name']} (version {versions}) and {result['episodes']:,} episodes."
    print_result(result, sentence, as_json=as_json)
