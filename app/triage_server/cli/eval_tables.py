"""Prints what `eval` found, or expects."""

import click

from triage_gym_sdk import Json
from triage_server.agents.prices import money
from triage_server.cli.output import interval, print_table, printable
from triage_server.services.evaluation.estimate import Estimate
from triage_server.services.reports.score_text import three_places

_REFUSALS_SHOWN = 10


def print_report(report: Json) -> None:
    click.echo(
        "Run {run}: {agent} on {environment}, dataset {dataset}, "
        "{split} split, {profile} rewards".format(**report)
    )
    (_print_suite if report["suite"] else _print_tasks)(report)
    click.echo(f"Mean score {three_places(report['mean_score'])}")
    print_replies(report)
    if (exposure := report["exposure"]) and exposure["played_before"]:
        click.echo(
            "{played_before:,} of its {test_tickets:,} test tickets had been played before, in "
            "{earlier_plays:,} plays.".format(**exposure)
        )
    if report["already_done"]:
        click.echo(f"{report['already_done']:,} episodes were already done, and not played again.")
    for task in report["tasks"]:
        if task["repeated_texts"]:
            click.echo(
                "{task}: {repeated_texts:,} tickets repeat another's text. Intervals count each "
                "text once.".format(**task)
            )
    for task, reason in report["skipped_tasks"].items():
        click.echo(f"Skipped {task}: {reason}")
    if report["success"] is not None or any(
        it["end_reason"] != "finished" for it in report["endings"]
    ):
        click.echo()
        print_table(
            ("how they ended", "episodes", "score", "the worst, to open"),
            [list(ending.values()) for ending in report["endings"]],
        )


def _print_tasks(report: Json) -> None:
    k = str(report["repeats"])
    rows = [
        {
            "task": task["task"],
            "difficulty": task["difficulty"],
            "episodes": task["episodes"],
            "score": task["score"],
            "95% interval": interval(task),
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


def _print_suite(report: Json) -> None:
    def ranged(figure: Json) -> str:
        return f"{three_places(figure['mean'])} ({figure['low']:.2f} to {figure['high']:.2f})"

    click.echo(f"Suite {report['suite']['name']}, with 95% intervals")
    figures = ("score", "success", f"pass^{report['repeats']}", "harm per 100", "tokens", "cost")
    print_table(
        ("task", "level", "episodes", *figures),
        [
            (
                *(row["task"], row["difficulty"], row["episodes"]),
                *(ranged(row[name]) for name in ("score", "success", "pass_k")),
                None if row["harm_per_100"] is None else f"{row['harm_per_100']:.1f}",
                *(row["tokens"], None if row["cost"] is None else money(row["cost"])),
            )
            for row in report["suite"]["rows"]
        ],
    )


def print_replies(report: Json, *, err: bool = False) -> None:
    replies, refused, lines = report["replies"], report["refused_episodes"], []
    if report["agent"].startswith("llm") or any(replies.values()):
        counts = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in replies.items())
        lines.append(f"Replies: {counts}.")
    if replies["cut_off"]:
        lines.append(
            "A reply that is cut off earns nothing. To allow longer ones, raise --max-tokens."
        )
    if replies["unparsed"] and report["plan"].get("tools"):
        lines.append(
            "An unparsed reply held no call that could be read. If the model does write calls, its "
            "server's tool-call or reasoning parser is the likely cause: see analytics.messages."
        )
    prices = report["plan"].get("prices")
    if prices and "cached" not in prices and any(t["cached_tokens"] for t in report["tasks"]):
        lines.append("Cached tokens are priced at a tenth. For another price, add --cached-price.")
    lines += [
        "Ended as {end_reason}, and graded as it stood: {task} seed {seed} ({episode_id}): "
        "{cause}".format(**each)
        for each in refused[:_REFUSALS_SHOWN]
    ]
    if len(refused) > _REFUSALS_SHOWN:
        lines.append(f"And {len(refused) - _REFUSALS_SHOWN:,} more, which --json lists.")
    for line in lines:
        click.echo(line, err=err)


def print_estimate(estimate: Estimate, budget: float | None, *, err: bool) -> None:
    about = "at least" if estimate.is_a_floor else "about"
    cost = "" if estimate.cost is None else f", which cost {about} {money(estimate.cost)}"
    lines = [
        f"Estimate for {estimate.episodes:,} episodes: {about} {estimate.prompt_tokens:,} tokens "
        f"in and {estimate.completion_tokens:,} out{cost}."
    ]
    if estimate.is_a_floor:
        lines.append("That is each conversation's first request. To learn more, play a few.")
    elif estimate.cached_tokens:
        uncached = (
            ""
            if estimate.cost_uncached is None
            else f" With no cache, it is {money(estimate.cost_uncached)}."
        )
        lines.append(
            f"That is for the reference play, a call a turn, with {estimate.cached_tokens:,} of "
            f"those tokens cached.{uncached}"
        )
    if budget is not None and (estimate.cost or 0) > budget:
        lines.append(f"The budget of {money(budget)} will probably stop the run.")
    click.echo("\n".join(lines), err=err)


def print_messages(messages: list[Json]) -> None:
    for message in messages:
        lines = map(printable, message["content"].split("\n"))
        click.echo("\n".join((f"[{message['role']}]", *lines, "")))
