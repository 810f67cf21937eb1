"""`triage-gym audit`"""

import asyncio
from typing import TYPE_CHECKING

import click

from triage_server.cli.output import json_option, print_json, print_table

if TYPE_CHECKING:
    from triage_gym_sdk import Environment, Json
    from triage_gym_sdk.checking.report import Check, Report, Row

QUICK_TICKETS = 120
FULL_TICKETS = 500


@click.command()
@click.option("--env", "names", multiple=True, help="[default: every environment]")
@click.option("--seed", type=click.IntRange(0), default=42, show_default=True)
@click.option(
    "--tickets",
    "--episodes",
    type=click.IntRange(1),
    help=f"Tickets that each policy sees in each task.  [default: {FULL_TICKETS}]",
)
@click.option("--quick", is_flag=True, help=f"Only {QUICK_TICKETS} tickets.")
@click.option(
    "--judge",
    is_flag=True,
    help="Measure the judge of TRIAGE_JUDGE_URL on the model-labelled answers instead.",
)
@click.option(
    "--answers",
    type=click.IntRange(1),
    help="With --judge: only so many answers, drawn evenly from each kind.  [default: all]",
)
@json_option
def audit(
    names: tuple[str, ...],
    seed: int,
    tickets: int | None,
    quick: bool,
    judge: bool,
    answers: int | None,
    as_json: bool,
) -> None:
    """Play cheating policies against every reward. Fails if one misses a target.

    `published` copies another's reward, so it is only reported, unless it is the only profile.
    """
    from triage_gym_sdk.checking.report import audit as run_audit
    from triage_server.installed.registry import ENVIRONMENTS, environment_named
    from triage_server.installed.seed_files import seeds_of

    environments = [environment_named(name) for name in dict.fromkeys(names or ENVIRONMENTS)]
    if judge:
        if tickets or quick:
            raise click.UsageError("To measure a judge on fewer answers, give --answers.")
        _measure_judge(environments, answers, seed, as_json=as_json)
        return
    if answers:
        raise click.UsageError("--answers needs --judge.")
    if tickets and tickets < QUICK_TICKETS:
        raise click.BadParameter(f"It takes at least {QUICK_TICKETS}.", param_hint="--tickets")
    tickets = tickets or (QUICK_TICKETS if quick else FULL_TICKETS)
    report = run_audit(map(seeds_of, environments), seed=seed, tickets=tickets)
    if as_json:
        print_json(report)
    else:
        _print_scores(report)
        _print_checks(report)
        click.echo(f"\nThe audit {'passes' if report.passed else 'FAILS'}.")
    if not report.passed:
        raise SystemExit(1)


def _measure_judge(
    environments: "list[Environment]", most: int | None, seed: int, *, as_json: bool
) -> None:
    from triage_server.runtime.settings import read_settings
    from triage_server.services.audit.answers import draw_answers, measure_judge
    from triage_server.services.play.judging import Judging

    async def measure() -> "list[Json]":
        judging = Judging(read_settings(), None)
        try:
            return await measure_judge(judging, draw_answers(environments, most, seed))
        finally:
            await judging.close()

    rows = asyncio.run(measure())
    if as_json:
        print_json(rows)
    else:
        headers = ("kind", "answers", "mean credit", "paid in full", "paid nothing")
        print_table(headers, [list(row.values()) for row in rows])


def _print_scores(report: "Report") -> None:
    for environment in dict.fromkeys(row.environment for row in report.rows):
        click.echo(f"\n{environment}")
        own = [row for row in report.rows if row.environment == environment]
        policies = dict.fromkeys(name for row in own for name in row.scores)
        rows = [
            (row.dataset, row.profile, _task(row), *map(row.scores.get, policies), row.gap)
            for row in own
        ]
        print_table(("dataset", "profile", "task", *policies, "gap"), rows)


def _task(found: "Row | Check") -> str:
    return " ".join([found.task or "", *map(str, found.options.values())]).strip()


def _print_checks(report: "Report") -> None:
    rows = []
    for profile, name in sorted({(check.profile, check.name) for check in report.checks}):
        run = [check for check in report.checks if (check.profile, check.name) == (profile, name)]
        failed = sum(not check.passed for check in run)
        result = f"FAILS {failed} of {len(run)}" if failed else f"passes all {len(run)}"
        rows.append((profile, name, result, sum(check.tried or 0 for check in run) or None))
    click.echo()
    print_table(("profile", "check", "result", "plays tried"), rows)
    # What only a copied reward fails is in --json.
    worth_saying = [c for c in report.checks if c.binding and (c.fault or c.figures)]
    for line in dict.fromkeys(map(_describe, worth_saying)):
        click.echo(line)


def _describe(check: "Check") -> str:
    where = " ".join(filter(None, (check.environment, check.dataset, _task(check))))
    said = check.fault or f"under {check.profile}, {check.figures}"
    return f"{'FAULT ' * (not check.passed)}{check.name}, {where}: {said}"
