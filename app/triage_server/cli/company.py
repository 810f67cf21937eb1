"""`triage-gym company`"""

import shlex
from pathlib import Path

import click

from triage_server.cli.output import json_option, print_result
from triage_server.cli.session import with_services
from triage_server.cli.text_files import INPUT_FILE, OUTPUT_FILE, read_text_file
from triage_server.services.datasets.companies import draft_company

_env_option = click.option("--env", help="[default: the first world that takes such a file]")


@click.group()
def company() -> None:
    """Describe your own company in a file, and have the service desk generated for it."""


@company.command()
@click.argument("file", type=OUTPUT_FILE)
@_env_option
@json_option
def draft(file: Path, env: str | None, as_json: bool) -> None:
    """Write a commented FILE to edit."""
    if file.exists():
        raise click.ClickException(f"{file} exists, and may hold your edits. Name a new file.")
    file.write_text(draft_company(env), encoding="utf-8")
    advice = f"Edit {file}, and then run: triage-gym company import {shlex.quote(str(file))}"
    print_result({"file": str(file)}, advice, as_json=as_json)


@company.command("import")
@click.argument("file", type=INPUT_FILE)
@click.option("--name", help="The dataset's.  [default: the file's]")
@_env_option
@json_option
def import_(file: Path, name: str | None, env: str | None, as_json: bool) -> None:
    """Check that every case can be won under FILE, and store it as a dataset's next version."""
    text, name = read_text_file(file), name or "-".join(file.stem.split())
    result = with_services(lambda services: services.companies.store(env, name, text))
    sentence = (
        "Version {version} of {name} is {status}. To play it: "
        "triage-gym eval --env {environment} --dataset {name} --agent runbook"
    )
    print_result(result, sentence.format(**result), as_json=as_json)
