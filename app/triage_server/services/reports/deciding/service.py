"""What a team needs to choose an agent: how right it is, how much it does alone, and the cost."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from triage_gym_sdk import Json, LabelSet
from triage_server.agents.prices import Prices
from triage_server.repositories.reports.answers import Answer, AnswerRepository
from triage_server.repositories.reports.runs import RunReportRepository
from triage_server.services.evaluation.run_service import NOTED, PRICES, validation_run_of
from triage_server.services.reports.deciding.figures import figures_of
from triage_server.services.reports.deciding.footing import footing_of
from triage_server.services.reports.deciding.side_by_side import side_by_side
from triage_server.services.reports.deciding.targets import read_targets
from triage_server.services.reports.queries import TASK_KEYS, DecisionQuery
from triage_server.services.reports.runs import RunReports
from triage_server.services.reports.standing import doubts_about
from triage_server.services.sharing import in_a_thread

_SAME_TASK = ("dataset_id", "task", "profile", "reward_version", "options")


class Decisions:
    def __init__(
        self, runs: RunReports, totals: RunReportRepository, answers: AnswerRepository
    ) -> None:
        self._runs, self._totals, self._answers = runs, totals, answers

    async def of_run(self, query: DecisionQuery) -> Json:
        return (await self._with_answers(query, with_text=False))[0]

    async def _with_answers(
        self, query: DecisionQuery, *, with_text: bool
    ) -> tuple[Json, list[list[Answer]]]:
        run, rows = await self._runs.described(query.run), await self._runs.tasks(query.run)
        tasks = [_counted(query.run, row, query) for row in rows if row["finished"]]
        plan, results = run["plan"] or {}, []
        answers = [await self._answers.answers(task) for task in tasks]
        for task, answered in zip(tasks, answers, strict=True):
            if work := await self._runs.work(task):
                # A world has no labels, and its tickets' own scores leave out harm.
                episodes = await self._runs.episode_scores(task)
                answered[:] = [Answer(**each, given={}, truth={}) for each in episodes]
            dataset = await self._answers.dataset(task["dataset_id"])
            labels = msgspec.convert(dataset["labels"], dict[str, LabelSet])
            figures = await in_a_thread(
                figures_of,
                task,
                answered,
                await self._on_validation(run, task, tasks, query),
                await self._runs.majority(task["dataset_id"]),
                read_targets(query, labels),
                labels,
            )
            figures["tickets"] = (work or figures)["tickets"]
            if with_text:
                ids = [mistake["ticket_id"] for mistake in figures["mistakes"]]
                texts = await self._answers.texts(task["dataset_id"], ids)
                for mistake in figures["mistakes"]:
                    mistake["text"] = texts.get(mistake["ticket_id"], "")
            score = await self._runs.score(task)
            results.append(
                {
                    key: task[key]
                    for key in (
                        *TASK_KEYS,
                        "fingerprint",
                        "judge",
                        "options",
                        "finished",
                        "counted",
                    )
                }
                | {key: score[key] for key in ("score", "low", "high", "repeated_texts")}
                | figures
                | {"rests_on": footing_of(dataset)}
                | {"work": work, "failed_checks": await self._runs.failed_checks(task)}
                | {"cost": _cost(await self._totals.usage(task), figures["tickets"], plan)}
            )
        return {key: run[key] for key in ("run", "agent", "status", "created_at")} | {
            "plan": plan,
            "promise": await self._answers.promise(query.run),
            "warnings": doubts_about(run, rows),
            "tasks": results,
        }, answers

    async def of_runs(self, names: Sequence[str], query: DecisionQuery, *, with_text: bool) -> Json:
        """Each task that any of them played, with the runs that did, the best first."""
        runs = [
            await self._with_answers(replace(query, run=name), with_text=with_text)
            for name in dict.fromkeys(names)
        ]
        groups, reasons, overall = await in_a_thread(side_by_side, runs)
        return {
            "target_accuracy": query.target_accuracy,
            "label_targets": query.label_targets,
            "hand_over": query.hand_over,
            "runs": [{key: it for key, it in run.items() if key != "tasks"} for run, _ in runs],
            "not_comparable": reasons,
            "leaderboard": overall,
            "groups": groups,
        }

    async def _on_validation(
        self, run: Json, task: Json, own_tasks: list[Json], query: DecisionQuery
    ) -> tuple[str, list[Answer]] | None:
        """In the run itself, or else in one whose agent and plan are the same."""
        if task["split"] != "test":
            return None
        found = _validation_among(own_tasks, task)
        if found is None and run["plan"]:
            preferred = validation_run_of(run["run"])
            others = await self._answers.runs_on_validation(
                run["agent"], task["dataset"], preferred
            )
            for other in others:
                if _deciding(other["plan"]) == _deciding(run["plan"]):
                    rows = await self._runs.tasks(other["run"])
                    counted = [_counted(other["run"], row, query) for row in rows]
                    if found := _validation_among(counted, task):
                        break
        return (found["run"], await self._answers.answers(found)) if found else None


def _counted(run: str, row: Json, query: DecisionQuery) -> Json:
    return row | {"run": run, "counted": min(row["finished"], query.newest or row["finished"])}


def _validation_among(rows: list[Json], task: Json) -> Json | None:
    wanted = {key: task[key] for key in _SAME_TASK} | {"split": "validation"}
    return next((row for row in rows if row["finished"] and wanted.items() <= row.items()), None)


def _deciding(plan: Json) -> Json:
    """Two APIs may serve different models under one name."""
    return {key: it for key, it in plan.items() if key not in NOTED - {"api"} | {"split"}}


def _cost(usage: Json, tickets: int, plan: Json) -> Json:
    """Unknown, and never zero, where no tokens were reported."""
    tokens, total = (usage["prompt_tokens"], usage["completion_tokens"]), None
    # Any caller may record a plan.
    with suppress(msgspec.ValidationError):
        if None not in tokens:
            total = msgspec.convert(plan.get(PRICES), Prices).of(
                *tokens, usage["cached_tokens"] or 0
            )
    per_thousand = None if total is None else 1000 * total / max(tickets, 1)
    return usage | {"total": total, "per_thousand": per_thousand}
