"""Prints how right a run is, how much it handles alone, and what it costs."""

from collections.abc import Sequence

import click

from triage_gym_sdk import Json
from triage_server.agents.prices import money
from triage_server.cli.options import a_number, together
from triage_server.cli.output import interval, print_table, printable
from triage_server.services.reports.queries import TARGET_ACCURACY, DecisionQuery, read_query

_WEAKEST = 10
_CURVE_AT = (0.1, 0.25, 0.5, 0.75, 0.9, 1.0)

target_option = together(
    click.option(
        "--target-accuracy",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        callback=a_number,
        help=f"How often what it handles alone must be right.  [default: {TARGET_ACCURACY}]",
    ),
    click.option(
        "--label-target",
        "label_targets",
        multiple=True,
        metavar="FIELD=LABEL:SHARE",
        help="This share of the label's tickets must be right or handed over. Repeatable.",
    ),
    click.option(
        "--hand-over",
        multiple=True,
        metavar="FIELD=LABEL",
        help="Always hand over a ticket that it gives this label. Repeatable.",
    ),
)
slice_option = click.option(
    "--slice",
    "slices",
    multiple=True,
    metavar="NAME",
    help="Show accuracy by month, a label field or a kept column. Repeatable.",
)
labels_option = click.option(
    "--all-labels", is_flag=True, help=f"List every label, and not the weakest {_WEAKEST}."
)


def chosen_targets(run: str, flags: Json) -> DecisionQuery | None:
    """None if no flag gives one."""
    given = {name: "\n".join(flags[name]) for name in ("label_targets", "hand_over")}
    given["target_accuracy"] = flags["target_accuracy"]
    return read_query(given | {"run": run}, DecisionQuery) if any(given.values()) else None


def print_footing(group: Json) -> None:
    if footing := group["rows"][0]["rests_on"]:
        click.echo(footing["split"])
        for finding in footing["findings"]:
            click.echo(f"- {printable(finding)}")


def print_decision(tasks: Sequence[Json], slices: Sequence[str], *, all_labels: bool) -> None:
    names = [_name(task, tasks) for task in tasks]
    scored = [(n, field) for n, task in zip(names, tasks, strict=True) for field in task["fields"]]
    if scored:
        click.echo()
        print_table(
            ("task", "field", "accuracy", "majority", "macro-F1", "majority", "labels never right"),
            [
                (
                    *(name, f["field"], f["accuracy"], f["majority"]["accuracy"]),
                    *(f["macro_f1"], f["majority"]["macro_f1"], f["never_right"]),
                )
                for name, f in scored
            ],
        )
        main = max(tasks, key=lambda task: (task["split"] == "test", len(task["fields"])))
        for field in main["fields"]:
            _print_labels(_name(main, tasks), field, all_labels)
        for name in slices:
            _print_slice(main, name)
        _print_curve(main["alone"])
    elif slices:
        click.echo("This run graded no labels, so there is nothing to slice.", err=True)
    for name, task in zip(names, tasks, strict=True):
        if alone := task["alone"]:
            click.echo(f"{name}: {alone['sentence']}\n  {alone['basis']}")
        for each in task["by_label"]:
            click.echo(f"  {each['sentence']}")
        if (cost := task["cost"])["total"] is not None:
            click.echo(
                f"{name}: a thousand tickets cost {money(cost['per_thousand'])}, and these "
                f"{task['tickets']:,} cost {money(cost['total'])}."
            )


def _name(task: Json, tasks: Sequence[Json]) -> str:
    differing = [key for key in ("dataset", "split") if len({each[key] for each in tasks}) > 1]
    return ", ".join(task[key] for key in ("task", *differing))


def _print_labels(task: str, field: Json, all_labels: bool) -> None:
    labels = field["by_label"][: None if all_labels else _WEAKEST]
    columns = ("label", "tickets", "precision", "recall", "f1")
    click.echo()
    print_table(
        (f"{field['field']} in {task}", "tickets", "precision", "recall", "F1"),
        [[each[key] for key in columns] for each in labels],
    )
    if len(labels) < len(field["by_label"]):
        click.echo(f"These are the weakest of {len(field['by_label']):,}: --all-labels lists all.")


def _print_slice(task: Json, name: str) -> None:
    wanted = {"team": "assigned_team"}.get(name.casefold(), name.casefold())
    found = [each for each in task["slices"] if each["by"].casefold() in (wanted, name.casefold())]
    if not found:
        known = ", ".join(each["by"] for each in task["slices"])
        click.echo(f"These tickets have no {name!r} to slice by. They have: {known}.", err=True)
    for each in found:
        click.echo()
        print_table(
            ("slice", "tickets", "accuracy", "95% interval", "majority", "alone", "right alone"),
            [
                (
                    *(f"{each['by']}: {row['value']}", row["tickets"], row["accuracy"]),
                    interval(row),
                    *(row["majority_accuracy"], _percent(row["alone"]), row["accuracy_alone"]),
                )
                for row in each["rows"]
            ],
        )


def _print_curve(alone: Json | None) -> None:
    curve = alone["curve"] if alone and alone["share"] is not None else []
    if len(curve) > 1:
        nearest = (min(curve, key=lambda point: abs(point["share"] - at)) for at in _CURVE_AT)
        rows = {(_percent(p["share"]), p["accuracy"], f"{p['threshold']:.12g}"): 0 for p in nearest}
        click.echo()
        print_table(("the surest", "accuracy", "confidence from"), rows)
    click.echo()


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.0%}"


def print_side_by_side(group: Json, target: float) -> None:
    options = f", {group['options']}" if group["options"] else ""
    click.echo("{task} on {dataset}, {split} split".format(**group) + options)
    ranked_by = [f"on the {group['shared_tickets']:,} shared"] if group["is_uneven"] else []
    fields = group["fields"]
    headers = [f"{f['field']} {what}" for f in fields for what in ("accuracy", "macro-F1")]
    rows: list[Sequence[object]] = [
        (
            *(row["run"], row["tickets"], row["score"]),
            *(row["shared_score"] for _ in ranked_by),
            *(f["runs"][at] and f["runs"][at][k] for f in fields for k in ("accuracy", "macro_f1")),
            _percent(row["alone"] and row["alone"]["share"]),
            row["alone"] and row["alone"]["accuracy"],
            None if row["cost"]["total"] is None else money(row["cost"]["per_thousand"]),
        )
        for at, row in enumerate(group["rows"])
    ]
    if fields and all(row["agent"] != "majority" for row in group["rows"]):
        floor = [f["majority"][key] for f in fields for key in ("accuracy", "macro_f1")]
        rows.append(
            (
                "(majority)",
                group["tickets"],
                None,
                *[None] * len(ranked_by),
                *floor,
                None,
                None,
                None,
            )
        )
    last = (f"alone at {100 * target:g}%", "right alone", "cost of 1,000")
    print_table(("run", "tickets", "score", *ranked_by, *headers, *last), rows)
    for row in group["rows"] if group["rows"][1:] else ():
        for each in row["by_label"]:
            click.echo(f"{row['run']}: {each['sentence']}")
    print_footing(group)
