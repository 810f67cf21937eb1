"""`triage-gym promise` and `triage-gym check`"""

import traceback
from typing import Any

import click

from triage_gym_sdk import Json
from triage_server.cli.decision_tables import chosen_targets, target_option
from triage_server.cli.output import interval, json_option, print_json, print_result, print_table
from triage_server.cli.predict import override_options, overrides_in
from triage_server.cli.session import with_services
from triage_server.inputs.errors import TriageError
from triage_server.services.container import Services
from triage_server.services.predicting.kept import Promise

_SAMPLE, _SAMPLE_FOR_A_MODEL = 20_000, 1_000
_NEW_LABELS_SHOWN = 20


class _NoVerdict(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("run")
@target_option
@click.option("--withdraw", is_flag=True, help="Delete the kept agent and its predictions.")
@json_option
def promise(run: str, withdraw: bool, as_json: bool, **flags: Any) -> None:
    """Show what a run's kept agent promises, or choose its threshold for other targets."""
    targets = chosen_targets(run, flags)
    if withdraw and targets:
        raise click.UsageError("--withdraw takes no targets.")
    if withdraw:
        with_services(lambda services: services.promises.withdraw(run))
        sentence = f"Deleted the agent of {run} and its predictions. The run stays."
        print_result({"withdrawn": run}, sentence, as_json=as_json)
        return

    async def settle(services: Services) -> Promise:
        promises = services.promises
        return await promises.revise(targets) if targets else (await promises.kept(run)).promise

    made = with_services(settle)
    measured = ""
    if made.share and made.accuracy is not None:
        measured = f"\nIn its run it handled {made.share:.1%} alone, {made.accuracy:.1%} right."
    print_result(made, made.sentence + measured, as_json=as_json)


@click.command()
@click.argument("run")
@click.option(
    "--sample",
    type=click.IntRange(1, 2**31 - 1),
    help=f"Of each import.  [default: {_SAMPLE:,}, or {_SAMPLE_FOR_A_MODEL:,} for a prompt]",
)
@click.option("--retrain/--no-retrain", default=True, help="Try whether training again helps.")
@override_options
@json_option
def check(run: str, sample: int | None, retrain: bool, as_json: bool, **flags: Any) -> None:
    """Score a run's kept agent and threshold on the tickets imported since.

    It exits with 1 if the promise is broken, and with 2 if it can't tell.
    """

    async def score(services: Services) -> Json:
        kept = await services.promises.kept(run)
        most = sample or (_SAMPLE_FOR_A_MODEL if kept.agent.reads_prompts else _SAMPLE)
        async with services.predictions.labeller(kept, overrides_in(flags)) as labeller:
            return await services.checks.check(kept, labeller, most, retrain=retrain)

    try:
        found = with_services(score)
    except Exception as error:
        # No failure may pass for a broken promise.
        if not isinstance(error, TriageError | OSError):
            traceback.print_exc()
        raise _NoVerdict(str(error)) from None
    if as_json:
        print_json(found)
    else:
        _print_check(found)
    if found["broken"]:
        raise SystemExit(1)


def _print_check(found: Json) -> None:
    made: Promise = found["promise"]
    click.echo(f"{found['run']}, measured on version {found['measured_on']}. {made.sentence}")
    parts = [(f"version {each['version']}", each) for each in found["imports"]]
    parts += [("all new", found)] if parts[1:] else []
    promised = made.targets.accuracy if made.share is not None else None
    print_table(
        ("tickets of", "tickets", "accuracy", "alone", "promised", "right alone", "95% interval"),
        [
            ("the run", None, None, made.share, promised, made.accuracy, None),
            *(
                (
                    *(name, it["tickets"], it["accuracy_of_all"], it["share"]),
                    *(promised, it["accuracy"], interval(it)),
                )
                for name, it in parts
            ),
        ],
    )
    for name, part in parts[-2:]:
        for each in part["by_label"]:
            click.echo(f"In {name}: {each['sentence']}")
    if new := found["new_labels"]:
        print_table(
            ("field", "new label", "tickets"), [[*it.values()] for it in new[:_NEW_LABELS_SHOWN]]
        )
    click.echo(f"{len(new):,} of the labels are new." if new else "No label is new.")
    if again := found["training_again"]:
        click.echo(_training_again(found["dataset"], again))
    click.echo(_verdict(found, made))


def _training_again(dataset: str, again: Json) -> str:
    if again["helps"] is None:
        return "There are too few new tickets to say whether training again would help."
    figures = (
        "On the newer {tickets:,} new tickets, {agent} gets {accuracy:.1%} right if it learns all "
        "the others, and this agent {kept_accuracy:.1%}."
    ).format(**again)
    if not again["helps"]:
        return f"Training again would not clearly help. {figures}"
    steps = [f"eval --dataset {dataset} --agent {again['agent']}"]
    if day := again["test_from"]:
        steps.insert(0, f"import FILE --name {dataset} --append --test-from {day} --hold-out 10")
    return f"Training again would help. {figures}" + "".join(f"\n  triage-gym {it}" for it in steps)


def _verdict(found: Json, made: Promise) -> str:
    if found["broken"]:
        return "The promise is broken."
    if not found["handled"]:
        return "It handled no ticket alone, so no promise was put to the test."
    latest = found["imports"][-1]
    is_under = any(
        (it["accuracy"] or 0) < made.targets.accuracy for it in (found, latest) if it["handled"]
    )
    if is_under or not all(it["is_met"] for it in (*found["by_label"], *latest["by_label"])):
        return "It fell short of a target, but by no more than chance could explain."
    return "The promise holds."
