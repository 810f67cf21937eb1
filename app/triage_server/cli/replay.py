"""`triage-gym replay` and `triage-gym regrade`"""

import click

from triage_server.cli.output import json_option, print_json, print_table
from triage_server.cli.session import with_services


@click.command()
@click.argument("run", required=False)
@click.option("--env", "environment", help="Only this environment.")
@click.option("--episode", help="One episode, by the server's id.")
@json_option
def replay(run: str | None, environment: str | None, episode: str | None, as_json: bool) -> None:
    """Check that today's code pays stored episodes, or those of RUN, what they were paid."""
    result = with_services(
        lambda services: services.replays.replay(run=run, environment=environment, episode=episode)
    )
    if as_json:
        print_json(result)
    else:
        click.echo(f"Replayed {result['checked']:,} episodes. {result['differing']:,} differ.")
        if result["skipped"]:
            click.echo(
                f"Skipped {result['skipped']:,}: this release no longer pays their version of the "
                "rewards, or their environment is not installed."
            )
        if result["mismatches"]:
            print_table(
                ("episode", "stored rewards", "replayed rewards"),
                [
                    (each["episode_id"], each["stored"]["rewards"], each["replayed"]["rewards"])
                    for each in result["mismatches"]
                ],
            )
    if result["differing"]:
        raise SystemExit(1)


@click.command()
@click.argument("run")
@click.option("--profile", help="published, strict or judged.  [default: each episode's own]")
@click.option("--reward-version", type=int, help="[default: the newest]")
@json_option
def regrade(run: str, profile: str | None, reward_version: int | None, as_json: bool) -> None:
    """Score RUN's actions again, beside the original scores, in analytics.regrades."""
    result = with_services(lambda services: services.replays.regrade(run, profile, reward_version))
    if as_json:
        print_json(result)
        return
    keys = (
        "environment",
        "task",
        "episodes",
        "original_score",
        "profile",
        "reward_version",
        "score",
    )
    rows = [[task[key] for key in keys] for task in result["tasks"]]
    print_table([key.replace("_", " ") for key in keys], rows)
