"""Printing results: a table for people, or JSON for programs."""

import sys
from collections.abc import Iterable, Sequence

import click
import msgspec
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from triage_gym_sdk import Json
from triage_server.services.reports.score_text import three_places

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def print_json(result: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(result), indent=2))


def print_result(result: object, sentence: str, *, as_json: bool) -> None:
    if as_json:
        print_json(result)
    else:
        click.echo(sentence)


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are shown as text, never read as markup or terminal codes."""
    table = Table(*headers, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def interval(row: Json, sign: str = "") -> str | None:
    if row["low"] is None:
        return None
    return f"{three_places(row['low'], sign)} to {three_places(row['high'], sign)}"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return three_places(value)
    return printable("-" if value is None else str(value))


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def progress_bar(*, disable: bool = False) -> Progress:
    """On standard error, so that a result can be piped."""
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, disable=disable)
