"""`triage-gym eval`"""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from itertools import repeat
from typing import Any

import click
import msgspec
from click.core import ParameterSource
from msgspec.structs import replace

from triage_gym_sdk.data import Json
from triage_server.agents.model_api import choose_endpoint
from triage_server.cli.agent_options import agent_options, chosen_agent, given_predictions
from triage_server.cli.contest_log import play_logged
from triage_server.cli.decision_tables import (
    chosen_targets,
    labels_option,
    print_decision,
    slice_option,
    target_option,
)
from triage_server.cli.eval_tables import (
    print_estimate,
    print_messages,
    print_replies,
    print_report,
)
from triage_server.cli.keeping import Keep, check_targets, keep_on, kept_promise
from triage_server.cli.local_image import running_image
from triage_server.cli.options import a_number
from triage_server.cli.output import json_option, print_json, progress_bar
from triage_server.cli.session import with_services
from triage_server.cli.work_tables import print_work
from triage_server.inputs.errors import AgentFailure, Invalid, TriageError, Unavailable
from triage_server.inputs.limits import MAX_SEED
from triage_server.installed.registry import environment_named
from triage_server.playing.task_lists import FIRST_SEED
from triage_server.runtime.settings import read_settings
from triage_server.services.administration.access import evaluation_key
from triage_server.services.container import Services
from triage_server.services.evaluation.agents import CLASSIFIERS, open_agent
from triage_server.services.evaluation.cluster import Job, joined_cluster
from triage_server.services.evaluation.estimate import estimate
from triage_server.services.evaluation.evaluation import Evaluation, Plan, side_by_side
from triage_server.services.evaluation.gates import METRICS, shortfalls
from triage_server.services.evaluation.gyms import Gym, Replicas, find_replicas, open_gyms
from triage_server.services.evaluation.rollout import Outcome, Play, Rollout, play
from triage_server.services.evaluation.served import play_served
from triage_server.services.evaluation.suites import SUITES, Suite, suite_named, with_harm
from triage_server.services.predicting.kept import keeping_of
from triage_server.services.reports.queries import DecisionQuery

Decide = Callable[[DecisionQuery], Awaitable[Json]]

_positive = click.IntRange(1)
_FIXED_BY_A_SUITE = (
    *("tasks", "dataset", "split", "profile", "difficulties", "faults"),
    *("episodes", "seed", "repeats", "calibrate"),
)


@click.command("eval", context_settings={"show_default": True})
@click.option("--suite", help=f"A fixed set of episodes: {', '.join(it.name for it in SUITES)}.")
@click.option("--env", "environment", help="[default: it-triage, or what --url serves]")
@click.option("--task", "tasks", multiple=True, help="Repeatable.  [default: every task]")
@click.option("--dataset", help="[default: the environment's]")
@click.option("--split", help="train, validation, test or all.  [default: test, if there is one]")
@click.option("--profile", help="published, strict, shaped or judged.  [default: the dataset's]")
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
@agent_options
@click.option(
    "--calibrate/--no-calibrate",
    default=None,
    help="Also play validation, to choose the threshold for handing over.  "
    f"[default: for {', '.join(CLASSIFIERS)} on an imported dataset]",
)
@target_option
@slice_option
@labels_option
@click.option(
    "--fail-under",
    type=click.FloatRange(-1, 1),
    callback=a_number,
    help="Exit with 1 if --metric is lower.",
)
@click.option("--metric", type=click.Choice(METRICS, case_sensitive=False), default=METRICS[0])
@click.option("--dry-run", is_flag=True, help="Print the first prompt and an estimate. Play none.")
@click.option("--log", is_flag=True, help="Print [START], [STEP] and [END] lines, and no table.")
@json_option
def evaluate(environment: str | None, urls: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Run an agent over a dataset, store the run, and print its scores."""
    _check_options(options, urls, as_json)
    if options["suite"] is not None:
        options["suite"] = _checked_suite(options["suite"], environment)
        environment = options["suite"].environment
    command = _Command(options)
    if urls:
        report = command.against(_replicas_at(urls, environment))
    elif image := os.environ.get("LOCAL_IMAGE_NAME"):
        with running_image(image) as image_url:
            report = command.against(_replicas_at([image_url], environment))
    else:
        chosen = environment_named(environment or read_settings().env)

        def here(services: Services) -> Awaitable[Json]:
            gyms = repeat(services.baselines.gym(chosen))
            return command.run(gyms, services.decisions.of_run, services.promises.keep)

        report = with_services(here)
    if options["dry_run"]:
        if as_json:
            print_json(report["estimate"])
        else:
            print_messages(report["estimate"].first_messages)
            print_estimate(report["estimate"], options["budget"], err=False)
        return
    if as_json:
        print_json(report)
    if as_json or options["log"]:
        print_replies(report, err=True)
    else:
        print_report(report)
        tasks = report["decision"] or ()
        print_work(tasks)
        print_decision(tasks, options["slices"], all_labels=options["all_labels"])
        if promise := report["promise"]:
            click.echo(f"The run keeps its agent for `triage-gym predict`. {promise.sentence}")
    if options["input_price"] is not None and not any(t["prompt_tokens"] for t in report["tasks"]):
        click.echo("No tokens were reported, so the cost is unknown.", err=True)
    if (least := options["fail_under"]) is not None and (
        causes := shortfalls(report, options["metric"], least)
    ):
        raise click.ClickException(" ".join(causes))


def _check_options(options: Json, urls: Sequence[str], as_json: bool) -> None:
    on_ray, log = options["ray_address"], options["log"]
    if log and as_json:
        raise click.UsageError("--log and --json both print the result: choose one.")
    if on_ray and not urls:
        raise click.UsageError("--ray needs --url: a server that every node can reach.")
    if on_ray and log:
        raise click.UsageError("--log plays one episode at a time, so it can't go with --ray.")
    if on_ray and options["budget"] is not None:
        raise click.UsageError("--budget is kept by one process, so it can't go with --ray.")


def _checked_suite(name: str, environment: str | None) -> Suite:
    suite, context = suite_named(name), click.get_current_context()
    fixed = (*_FIXED_BY_A_SUITE, *(() if environment == suite.environment else ("environment",)))
    flags = [
        each.opts[0]
        for each in context.command.params
        if each.name in fixed
        and context.get_parameter_source(each.name or "") is ParameterSource.COMMANDLINE
    ]
    if flags:
        raise click.UsageError(
            f"A suite is always the same episodes, so it takes no {', '.join(flags)}."
        )
    return suite


def _replicas_at(urls: Sequence[str], environment: str | None) -> Replicas:
    settings = read_settings()
    return asyncio.run(find_replicas(urls, environment, settings.admin_token or settings.api_key))


class _Command:
    def __init__(self, options: Json) -> None:
        self._options, self._choice = options, chosen_agent(options)
        given: Json = options | {"prices": self._choice.prices}
        self._plan = Plan(**{name: given[name] for name in Plan.__struct_fields__})
        if self._plan.suite:
            self._plan = self._plan.of_suite(self._plan.suite)
        self._play_elsewhere: Callable[[Rollout], Awaitable[Outcome]] | None = None

    def against(self, replicas: Replicas) -> Json:
        async def read_predictions() -> None:
            async with open_gyms(replicas) as gyms:
                await self._read_predictions(next(gyms))

        async def run() -> Json:
            async with open_gyms(replicas) as gyms:
                return await self.run(gyms, next(gyms).decision, partial(keep_on, replicas))

        with ExitStack() as stack:
            if (address := self._options["ray_address"]) and not self._options["dry_run"]:
                asyncio.run(read_predictions())
                choice = self._choice
                if choice.name == "llm":
                    choice = replace(choice, endpoint=choose_endpoint(choice.model))
                job = Job(replicas=replicas, agent=choice, dataset=self._plan.dataset)
                joining = joined_cluster(address, job, self._options["concurrency"])
                self._play_elsewhere = stack.enter_context(joining).play
            return asyncio.run(run())

    async def _read_predictions(self, gym: Gym) -> None:
        if self._choice.predictions is None:
            predictions = await given_predictions(self._options, gym, self._plan.dataset)
            self._choice = replace(self._choice, predictions=predictions)

    async def run(self, gyms: Iterator[Gym], decide: Decide, keep: Keep) -> Json:
        gym, options, plan = next(gyms), self._options, self._plan
        await self._read_predictions(gym)
        await self._check_something_is_held_out(gym)
        calibrates = await self._calibrates(gym)
        dataset = plan.dataset or gym.environment.data.default
        await check_targets(chosen_targets("-", options), gym, dataset)
        async with open_agent(self._choice, gym, plan.dataset) as agent, self._player() as play_it:
            main = Evaluation(gym, agent, plan, evaluation_key(read_settings()))
            evaluations = [main, *([main.on_validation()] if calibrates else ())]
            expected = None
            if options["dry_run"] or plan.prices:
                rollouts = [each for it in evaluations for each in await it.rollouts()]
                expected = await estimate(gym, agent, rollouts, plan.prices)
                if options["dry_run"]:
                    return {"estimate": expected}
                print_estimate(expected, options["budget"], err=True)

            def play_here(rollout: Rollout) -> Awaitable[Outcome]:
                if options["log"]:
                    return play_logged(play_it, next(gyms), agent, rollout)
                return play_it(next(gyms), agent, rollout, None)

            play_one = self._play_elsewhere or play_here
            reports = []
            try:
                for evaluation in evaluations:
                    reports.append(await self._with_progress(evaluation, play_one))
            except (AgentFailure, Unavailable, asyncio.CancelledError):
                lack = "threshold" if reports else "score"
                click.echo(
                    f"The run has no {lack} yet. To resume it, add --run {main.run}", err=True
                )
                raise
        more = {"estimate": expected and msgspec.to_builtins(replace(expected, first_messages=[]))}
        targets, promise = chosen_targets(main.run, options), None
        decision = await self._decision(decide, targets or DecisionQuery(run=main.run))
        if suite := reports[0]["suite"]:
            suite["rows"] = with_harm(suite["rows"], decision or ())
        is_imported = (
            gym.environment.data.takes_imports and dataset not in gym.environment.data.names
        )
        if is_imported and (keeping := keeping_of(main.run, self._choice, agent, targets)):
            promise = await kept_promise(keep, keeping)
        return reports[0] | more | {"decision": decision, "promise": promise}

    @asynccontextmanager
    async def _player(self) -> AsyncIterator[Play]:
        if not self._choice.service_url:
            yield play
            return
        # No other agent needs the web framework.
        from triage_server.hosting.doors import open_doors

        listen, callback = self._options["agent_listen"], self._options["agent_callback"]
        async with open_doors(listen, callback) as doors:
            yield partial(play_served, doors)

    async def _check_something_is_held_out(self, gym: Gym) -> None:
        name, dataset = self._choice.name, self._plan.dataset or gym.environment.data.default
        is_fitted = name in ("linear", "embedding") and self._plan.split is None
        if is_fitted and await gym.splits(dataset) == ["train"]:
            raise Invalid(
                f"{dataset!r} has only a train split, so {name} would be scored on what it learnt. "
                "Import a test split, or add --split train."
            )

    async def _calibrates(self, gym: Gym) -> bool:
        wanted, data = self._options["calibrate"], gym.environment.data
        dataset = self._plan.dataset or data.default
        is_free = self._choice.name in CLASSIFIERS and dataset not in data.names
        if not (is_free and not self._options["log"] if wanted is None else wanted):
            return False
        is_test = (self._plan.split or "test").strip().casefold() == "test"
        is_possible = is_test and {"validation", "test"} <= set(await gym.splits(dataset))
        if wanted and not is_possible:
            raise Invalid(
                "--calibrate is for a run on test, of a dataset that also has a validation split. "
                "To make one, import the training file with --split train --hold-out 10."
            )
        return is_possible

    async def _with_progress(
        self, evaluation: Evaluation, play_one: Callable[[Rollout], Awaitable[Outcome]]
    ) -> Json:
        log = self._options["log"]

        async def player(rollouts: Sequence[Rollout]) -> list[Outcome]:
            with progress_bar(disable=log) as progress:
                bar = progress.add_task("Episodes", total=len(rollouts))

                async def counted(rollout: Rollout) -> Outcome:
                    outcome = await play_one(rollout)
                    progress.advance(bar)
                    return outcome

                at_once = 1 if log else self._options["concurrency"]
                return await side_by_side(rollouts, counted, at_once)

        return await evaluation.play(player)

    async def _decision(self, decide: Decide, query: DecisionQuery) -> list[Json] | None:
        """It holds ground truth, so a server gives it only to the admin."""
        try:
            return list((await decide(query))["tasks"])
        except TriageError as error:
            click.echo(
                f"The figures for labels, twists, checks and cost are left out: {error}",
                err=True,
            )
            return None
