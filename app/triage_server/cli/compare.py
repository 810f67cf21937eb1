"""`triage-gym compare`"""

import click

from triage_gym_sdk.data import Json
from triage_server.cli.options import a_number
from triage_server.cli.output import interval, json_option, print_json, print_table
from triage_server.cli.session import with_services
from triage_server.services.evaluation.gates import regressions
from triage_server.services.reports.queries import MAX_PAGE, CompareQuery, read_query
from triage_server.services.reports.score_text import three_places


@click.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--limit",
    type=click.IntRange(1, MAX_PAGE),
    default=10,
    show_default=True,
    help="How many better tickets to list, and how many worse.",
)
@click.option(
    "--metric",
    type=click.Choice(("score", "success"), case_sensitive=False),
    default="score",
    show_default=True,
)
@click.option(
    "--fail-on-regression",
    is_flag=True,
    help="Exit with 1 if B is worse beyond the noise, or if that can't be told.",
)
@click.option(
    "--max-drop",
    type=click.FloatRange(0, 1),
    callback=a_number,
    help="The same, but for a drop larger than this, whatever the noise.",
)
@json_option
def compare(
    as_json: bool, fail_on_regression: bool, max_drop: float | None, **given: object
) -> None:
    """Show what run B gained or lost against run A, on the tickets that both finished."""
    query = read_query(given, CompareQuery)
    result = with_services(lambda services: services.comparisons.compare(query))
    for warning in result["warnings"]:
        click.echo(f"Warning: {warning}", err=True)
    if as_json:
        print_json(result)
    else:
        _print_comparison(result)
    if (fail_on_regression or max_drop is not None) and (causes := regressions(result, max_drop)):
        raise click.ClickException(" ".join(causes))


def _print_comparison(result: Json) -> None:
    for reason in result["reasons"]:
        click.echo(f"Not comparable: {reason}")
    if not result["overall"]["tickets"]:
        return
    rows = [(t["environment"], t["dataset"], t["task"], *_figures(t)) for t in result["tasks"]]
    figures = (result["paired_by"], "A", "B", "B - A", "95% interval", "better", "worse")
    overall = ("", "", "overall", *_figures(result["overall"]))
    print_table(("environment", "dataset", "task", *figures), [*rows, overall])
    for direction in ("better", "worse"):
        if result[direction]:
            click.echo(f"\n{direction.capitalize()} in B:")
            print_table(
                ("ticket", "task", "A", "B", "title"),
                [
                    (t["ticket_id"], t["task"], *_scores(t), (t["title"] or t["excerpt"])[:70])
                    for t in result[direction]
                ],
            )


def _scores(row: Json) -> list[float | None]:
    return [row["a"], row["b"]]


def _figures(row: Json) -> tuple[object, ...]:
    difference = None if row["difference"] is None else three_places(row["difference"], "+")
    return (
        row["tickets"],
        *_scores(row),
        difference,
        interval(row, "+"),
        row["better"],
        row["worse"],
    )
