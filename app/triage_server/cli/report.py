"""`triage-gym report`"""

from pathlib import Path
from typing import Any

import click

from triage_gym_sdk import Json
from triage_server.agents.prices import money
from triage_server.cli.decision_tables import (
    chosen_targets,
    labels_option,
    print_decision,
    print_side_by_side,
    slice_option,
    target_option,
)
from triage_server.cli.output import interval, json_option, print_json, print_table
from triage_server.cli.session import with_services
from triage_server.cli.text_files import OUTPUT_FILE
from triage_server.cli.work_tables import print_failures, print_outcomes
from triage_server.services.reports.queries import DecisionQuery, read_query
from triage_server.web.report_file import report_file


@click.command()
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("-o", "--output", type=OUTPUT_FILE, help="The HTML file.  [default: print tables]")
@click.option("--with-text", is_flag=True, help="Add the prompts, and the worst tickets' text.")
@target_option
@slice_option
@labels_option
@json_option
def report(
    runs: tuple[str, ...],
    output: Path | None,
    with_text: bool,
    slices: tuple[str, ...],
    all_labels: bool,
    as_json: bool,
    **targets: Any,
) -> None:
    """Set runs side by side: how right each is, how much it handles alone, and its cost."""
    if output and output.suffix.lower() not in (".html", ".htm", ""):
        raise click.UsageError("A report is a web page, so name it FILE.html.")
    query, *_ = [
        chosen_targets(run, targets) or read_query({"run": run}, DecisionQuery) for run in runs
    ]
    found = with_services(lambda it: it.decisions.of_runs(runs, query, with_text=with_text))
    for warning in (warning for run in found["runs"] for warning in run["warnings"]):
        click.echo(f"Warning: {warning}", err=True)
    for reason in found["not_comparable"]:
        click.echo(f"Not comparable: {reason}", err=as_json)
    if not found["groups"]:
        raise click.ClickException("No episode of these runs has finished, so there is no report.")
    if output:
        output.write_text(report_file(found, with_text=with_text), encoding="utf-8")
    if as_json:
        print_json(found)
        return
    if found["leaderboard"]:
        _print_leaderboard(found["leaderboard"])
    for group in found["groups"]:
        print_side_by_side(group, query.target_accuracy)
        if worked := [(row["run"], row["work"]) for row in group["rows"] if row["work"]]:
            print_outcomes("run", worked)
            click.echo()
    if slices or all_labels or not (output or len(found["runs"]) > 1):
        for run in dict.fromkeys(runs):
            click.echo(f"\nRun {run}")
            tasks = [row for group in found["groups"] for row in group["rows"] if row["run"] == run]
            print_failures(tasks)
            print_decision(tasks, slices, all_labels=all_labels)
    if output:
        click.echo(f"Wrote {output}, {'with some' if with_text else 'with no'} ticket text.")


def _print_leaderboard(board: Json) -> None:
    click.echo(f"Overall, on {', '.join(board['tasks'])}: {board['answer']}")
    print_table(
        ("run", "score", "against the best", "95% interval", "success", "harm per 100", "cost"),
        [
            (
                *(row["run"], row["score"], row["behind"] and row["behind"]["difference"]),
                *(row["behind"] and interval(row["behind"], "+"), row["success"]),
                None if row["harm_per_100"] is None else f"{row['harm_per_100']:.1f}",
                None if row["cost"] is None else money(row["cost"]),
            )
            for row in board["rows"]
        ],
    )
    click.echo()
