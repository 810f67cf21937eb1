"""`triage-gym eval`"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

import click

from app.agents.model_api import DEFAULT_TEMPERATURE, ModelOptions, choose_endpoint
from app.cli.contest_log import play_logged
from app.cli.local_image import running_image
from app.cli.output import json_option, print_json, print_table, progress_bar
from app.cli.session import with_services
from app.errors import AgentFailure, TriageError, Unavailable
from app.limits import MAX_SEED
from app.registry import environment_named
from app.safe_json import read_json
from app.services.administration.access import evaluation_key
from app.services.evaluation.agents import open_agent
from app.services.evaluation.cluster import Cluster, Job, joined_cluster
from app.services.evaluation.evaluation import Evaluation, Plan, side_by_side
from app.services.evaluation.gyms import Gym, Replicas, find_replicas, open_gyms
from app.services.evaluation.rollout import Outcome, Rollout, play
from app.services.play.task_service import FIRST_SEED
from app.settings import read_settings
from triage_gym_sdk.data import Json

_REFUSALS_SHOWN = 10
_MODEL = ModelOptions()
_positive = click.IntRange(1)
_NOT_PARAMETERS = ("model", "messages", "tools", "stream")


def _read_params(_context: click.Context, _option: click.Parameter, given: Sequence[str]) -> Json:
    params: Json = {}
    for each in given:
        key, equals, value = each.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"{each!r} is not KEY=VALUE.")
        if key in _NOT_PARAMETERS:
            raise click.BadParameter(f"{key} is for eval itself to set.")
        try:
            params[key] = read_json(value)
        except TriageError as error:
            if value.lstrip().startswith(("{", "[")):
                raise click.BadParameter(f"{key}: {error}") from None
            params[key] = value
    return params


@click.command("eval", context_settings={"show_default": True})
@click.option("--env", "environment", help="[default: it-triage, or what --url serves]")
@click.option("--task", "tasks", multiple=True, help="Repeatable.  [default: every task]")
@click.option(
    "--agent",
    "agent_name",
    default="keyword",
    help="keyword, random, nearest, llm, or one of the environment's own.",
)
@click.option("--dataset", help="[default: the environment's]")
@click.option("--split", help="train, validation, test or all.  [default: test, if there is one]")
@click.option("--profile", help="published or strict.  [default: the dataset's]")
@click.option(
    "--difficulty",
    "difficulties",
    type=int,
    multiple=True,
    help="The service desk's level, from 1 to 10. Repeatable.",
)
@click.option(
    "--fault", "faults", multiple=True, help="Only this kind of fault or request. Repeatable."
)
@click.option("--episodes", type=_positive, help="At most this many for each task and level.")
@click.option("--seed", type=click.IntRange(0, MAX_SEED // 2), default=FIRST_SEED)
@click.option("--repeats", type=_positive, default=1, help="Plays of each episode, for pass^k.")
@click.option("--concurrency", type=_positive, default=8, help="Episodes in play at once.")
@click.option("--run", help="The run's name. A run that exists is resumed.")
@click.option(
    "--url",
    "urls",
    multiple=True,
    envvar="ENV_BASE_URL",
    help="Play on this server. Repeat it for each replica.  [or ENV_BASE_URL]",
)
@click.option("--ray", "ray_address", metavar="ADDRESS", help="Play from this Ray cluster.")
@click.option("--model", help="For the llm agent.  [or MODEL_NAME]")
@click.option("--base-url", help="The model's OpenAI-compatible API.  [or API_BASE_URL]")
@click.option(
    "--temperature",
    type=click.FloatRange(0),
    help=f"[default: {DEFAULT_TEMPERATURE}, if the API takes it]",
)
@click.option("--max-tokens", type=_positive, help="The most that the model may write in a step.")
@click.option(
    "--tools/--no-tools",
    default=None,
    help="Give the model functions to call.  [default: where an episode is a conversation]",
)
@click.option(
    "--param",
    "params",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_read_params,
    help="One of the API's own parameters, as JSON or text. null leaves one out. Repeatable.",
)
@click.option("--timeout", type=click.FloatRange(0, min_open=True), default=_MODEL.timeout)
@click.option("--retries", type=click.IntRange(0), default=_MODEL.retries)
@click.option("--log", is_flag=True, help="Print [START], [STEP] and [END] lines, and no table.")
@json_option
def evaluate(
    environment: str | None,
    agent_name: str,
    concurrency: int,
    urls: tuple[str, ...],
    ray_address: str | None,
    log: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Run an agent over a dataset, store the run, and print its scores."""
    if log and as_json:
        raise click.UsageError("--log and --json both print the result: choose one.")
    if ray_address and not urls:
        raise click.UsageError("--ray needs --url: a server that every node can reach.")
    if ray_address and log:
        raise click.UsageError("--log plays one episode at a time, so it can't go with --ray.")
    plan = Plan(**{name: options[name] for name in Plan.__struct_fields__})
    model = ModelOptions(**{name: options[name] for name in ModelOptions.__struct_fields__})

    async def run_on(gyms: Iterator[Gym], cluster: Cluster | None = None) -> Json:
        gym, play_here = next(gyms), play_logged if log else play
        async with open_agent(agent_name, gym, plan.dataset, model) as agent:
            return await _with_progress(
                Evaluation(gym, agent, plan, evaluation_key(read_settings())),
                cluster.play if cluster else lambda rollout: play_here(next(gyms), agent, rollout),
                1 if log else concurrency,
                show=not log,
            )

    async def run_against(replicas: Replicas, cluster: Cluster | None = None) -> Json:
        async with open_gyms(replicas) as gyms:
            return await run_on(gyms, cluster)

    if ray_address:
        job = Job(
            replicas=_replicas_at(urls, environment),
            agent=agent_name,
            dataset=plan.dataset,
            model=model,
            endpoint=choose_endpoint(model) if agent_name == "llm" else None,
        )
        with joined_cluster(ray_address, job, concurrency) as cluster:
            report = asyncio.run(run_against(job.replicas, cluster))
    elif urls:
        report = asyncio.run(run_against(_replicas_at(urls, environment)))
    elif image := os.environ.get("LOCAL_IMAGE_NAME"):
        with running_image(image) as image_url:
            report = asyncio.run(run_against(_replicas_at([image_url], environment)))
    else:
        chosen = environment_named(environment or read_settings().env)
        report = with_services(lambda services: run_on(repeat(services.baselines.gym(chosen))))
    if as_json:
        print_json(report)
    elif not log:
        _print_report(report)
    if as_json or log:
        _print_replies(report, err=True)


def _replicas_at(urls: Sequence[str], environment: str | None) -> Replicas:
    settings = read_settings()
    return asyncio.run(find_replicas(urls, environment, settings.admin_token or settings.api_key))


async def _with_progress(
    evaluation: Evaluation,
    play_one: Callable[[Rollout], Awaitable[Outcome]],
    concurrency: int,
    *,
    show: bool,
) -> Json:
    async def player(rollouts: Sequence[Rollout]) -> list[Outcome]:
        with progress_bar(disable=not show) as progress:
            bar = progress.add_task("Episodes", total=len(rollouts))

            async def counted(rollout: Rollout) -> Outcome:
                outcome = await play_one(rollout)
                progress.advance(bar)
                return outcome

            return await side_by_side(rollouts, counted, concurrency)

    try:
        return await evaluation.play(player)
    except (AgentFailure, Unavailable, asyncio.CancelledError):
        click.echo(f"The run has no score yet. To resume it, add --run {evaluation.run}", err=True)
        raise


def _print_report(report: Json) -> None:
    click.echo(
        "Run {run}: {agent} on {environment}, dataset {dataset}, "
        "{split} split, {profile} rewards".format(**report)
    )
    k = str(report["repeats"])
    rows = [
        {
            "task": task["task"],
            "difficulty": task["difficulty"],
            "episodes": task["episodes"],
            "score": task["score"],
            "95% interval": None
            if task["low"] is None
            else f"{task['low']:.3f} to {task['high']:.3f}",
            "success": task["success"],
            f"pass^{k}": task["pass_k"][k],
            "tokens": task["prompt_tokens"] + task["completion_tokens"] or None,
            "ms a step": f"{task['mean_latency_ms']:.1f}",
        }
        for task in report["tasks"]
    ]
    unused = {name for name in ("difficulty", "success") if all(row[name] is None for row in rows)}
    columns = [name for name in rows[0] if name not in unused]
    print_table(columns, [[row[name] for name in columns] for row in rows])
    click.echo(f"Mean score {report['mean_score']:.3f}")
    _print_replies(report)
    if (exposure := report["exposure"]) and exposure["played_before"]:
        click.echo(
            "{played_before:,} of its {test_tickets:,} test tickets had been played before, in "
            "{earlier_plays:,} plays.".format(**exposure)
        )
    if report["already_done"]:
        click.echo(f"{report['already_done']:,} episodes were already done, and not played again.")
    if len(report["dataset_versions"]) > 1:
        click.echo(f"The dataset changed during the run: versions {report['dataset_versions']}.")
    for task, reason in report["skipped_tasks"].items():
        click.echo(f"Skipped {task}: {reason}")


def _print_replies(report: Json, *, err: bool = False) -> None:
    replies, refused, lines = report["replies"], report["refused_episodes"], []
    if report["agent"].startswith("llm") or any(replies.values()):
        counts = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in replies.items())
        lines.append(f"Replies: {counts}.")
    if replies["cut_off"]:
        lines.append(
            "A reply that is cut off earns nothing. To allow longer ones, raise --max-tokens."
        )
    lines += [
        "Refused, and not scored: {task} seed {seed} ({episode_id}): {cause}".format(**each)
        for each in refused[:_REFUSALS_SHOWN]
    ]
    if len(refused) > _REFUSALS_SHOWN:
        lines.append(f"And {len(refused) - _REFUSALS_SHOWN:,} more, which --json lists.")
    for line in lines:
        click.echo(line, err=err)
