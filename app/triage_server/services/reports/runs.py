"""The list of runs, and the report on one. Reports hold ground truth, so they are the admin's."""

import asyncio
import math
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated

import msgspec
from msgspec import Meta

from triage_gym_sdk.data import SPLITS, Json
from triage_server.inputs.errors import Invalid, NotFound
from triage_server.inputs.safe_json import storable
from triage_server.installed.registry import ENVIRONMENTS, environment_named
from triage_server.repositories.reports.answers import AnswerRepository
from triage_server.repositories.reports.episodes import TaskFilter
from triage_server.repositories.reports.runs import RunReportRepository
from triage_server.repositories.reports.tool_use import ToolUseRepository
from triage_server.repositories.runs import RunRepository
from triage_server.services.once import Once
from triage_server.services.play.catalog import Catalog
from triage_server.services.play.judging import JUDGE
from triage_server.services.reports.label_scores import field_scores
from triage_server.services.reports.queries import TASK_KEYS, ReportQuery, RunsQuery
from triage_server.services.reports.statistics import PASS_SCORE, around, interval, score_bounds
from triage_server.services.reports.work import work_of

_MOST_POINTS = 100
_WORST_SHOWN = 10
# A run that nobody closes, as a trainer's, counts as live this long after its last step.
_LIVE_FOR = timedelta(minutes=2)

_Position = tuple[Annotated[datetime, Meta(tz=True)], Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")]]


class RunReports:
    def __init__(
        self,
        runs: RunReportRepository,
        records: RunRepository,
        tool_use: ToolUseRepository,
        answers: AnswerRepository,
        catalog: Catalog,
    ) -> None:
        self._answers = answers
        self._majorities: Once[int, dict[str, str]] = Once()
        self._records = records
        self._tool_use = tool_use
        self._runs = runs
        self._catalog = catalog

    async def listing(self, query: RunsQuery) -> Json:
        """Newest first."""
        after = _position_of(query.cursor) if query.cursor else None
        found = await self._runs.page(query.text or "", after, query.limit + 1)
        page, totals = found[: query.limit], defaultdict(list)
        for row in await self._runs.totals([run["run"] for run in page]):
            totals[row["run"]].append(row)
        return {
            "runs": [_outline(run, totals[run["run"]]) for run in page],
            "next_cursor": _cursor_after(page[-1]) if len(found) > len(page) else None,
        }

    async def names(self, limit: int) -> list[str]:
        return [run["run"] for run in await self._runs.page("", None, limit)]

    async def name_meant(self, typed: str) -> str:
        """Spaces around a name are a slip, unless a run really has them."""
        name = typed.strip()
        return typed if name != typed and await self._runs.described(storable(typed)) else name

    async def described(self, run: str) -> Json:
        found = await self._runs.described(run)
        if found is None:
            raise NotFound(f"There is no run {run!r}.", field="run")
        return found

    async def tasks(self, run: str) -> list[Json]:
        rows = await self._runs.tasks(run)
        for row in rows:
            row["options"] = _in_words(row["options"] or (), row.pop("lengths") or ())
        return sorted(rows, key=task_order)

    async def majority(self, dataset_id: int) -> dict[str, str]:
        """The commonest label of each field, in the training split if that is stored."""
        return await self._majorities.get(dataset_id, lambda: self._answers.majority(dataset_id))

    async def check_played(self, run: str, wanted: TaskFilter) -> list[Json]:
        await self.described(run)
        return _allowed(run, await self.tasks(run), wanted)

    async def report(self, query: ReportQuery) -> Json:
        run, rows = await asyncio.gather(self.described(query.run), self.tasks(query.run))
        tasks = [row | {"run": query.run, "counted": _counted(row, query)} for row in rows]
        chosen = _chosen(tasks, query)
        breakdown, scores, exposure, replies = await asyncio.gather(
            self._breakdown(chosen),
            asyncio.gather(*map(self.score, tasks)),
            self._exposure(query.run, tasks),
            self._replies(run, tasks),
        )
        if breakdown and chosen:
            is_cut = chosen["counted"] < chosen["finished"]
            breakdown["from_id"] = scores[tasks.index(chosen)]["first_id"] if is_cut else None
        return _outline(run, tasks) | {
            "tasks": scores,
            "breakdown": breakdown,
            "exposure": exposure,
            "replies": replies,
        }

    async def _replies(self, run: Json, tasks: list[Json]) -> Json | None:
        """None if no model played. An episode that its API refused counts as one refusal."""
        is_cut = any(task["counted"] < task["finished"] for task in tasks)
        newest = sum(task["counted"] for task in tasks) if is_cut else None
        counts = await self._tool_use.replies(run["run"], newest)
        counts["refused"] += len(run["refused"] or ())
        return counts if any(counts.values()) else None

    async def _tools_used(self, task: Json) -> Json | None:
        used = await self._tool_use.breakdown(task)
        for level in used["difficulties"] if used else ():
            estimate = around(level["score"], level.pop("margin"), score_bounds(task["profile"]))
            level |= {"low": estimate.low, "high": estimate.high}
        return used

    async def work(self, task: Json) -> Json | None:
        """None unless the task is a world's."""
        outcomes = await self._tool_use.outcomes(task)
        return work_of(outcomes, await self._tool_use.twists(task)) if outcomes else None

    async def episode_scores(self, task: Json) -> list[Json]:
        return await self._tool_use.episode_scores(task)

    async def failed_checks(self, task: Json) -> list[Json]:
        return await self._tool_use.failed_checks(task)

    async def _exposure(self, run: str, tasks: list[Json]) -> Json | None:
        is_tested = any(task["split"] == "test" for task in tasks)
        return await self._records.exposure(run) if is_tested else None

    async def score(self, task: Json) -> Json:
        found = await self._runs.score(task, PASS_SCORE)
        bounds = score_bounds(task["profile"])
        estimate = interval(found["score"], found.pop("deviation"), found["clusters"], bounds)
        found |= await self._runs.coarser(task)
        estimate = estimate.widened(found.pop("margin"), found.pop("texts"), bounds)
        kept = (*TASK_KEYS, "episodes", "finished", "forks", "mean_score", "counted")
        kept += ("judge", "options")
        return (
            {key: task[key] for key in kept} | found | {"low": estimate.low, "high": estimate.high}
        )

    async def _breakdown(self, task: Json | None) -> Json | None:
        if task is None:
            return None
        curve, confusions, credit, usage, worst, tool_use = await asyncio.gather(
            self._runs.curve(task, _block_size(task["finished"])),
            self._confusions(task),
            self._runs.credit(task),
            self._runs.usage(task),
            self._runs.worst_tickets(task, PASS_SCORE, _WORST_SHOWN),
            self._tools_used(task),
        )
        return {key: task[key] for key in TASK_KEYS} | {
            "curve": curve,
            "confusions": confusions,
            "credit": [part | {"per_episode": part["total"] / task["counted"]} for part in credit],
            "usage": usage,
            "worst_tickets": worst,
            "tool_use": tool_use,
            "work": await self.work(task),
            "least": score_bounds(task["profile"])[0],
        }

    async def _confusions(self, task: Json) -> list[Json]:
        """One for each label that the task asks for, or that the agent gave."""
        rows = await self._runs.confusions(task)
        dataset = (await self._catalog.version(task["dataset_id"])).dataset
        asked = asked_fields(task["environment"], task["task"])
        matrices = []
        for field, labels in dataset.labels.items():
            cells = [
                {key: row[key] for key in ("truth", "answer", "tickets")}
                for row in rows
                if row["field"] == field
            ]
            if cells and (field in asked or any(cell["answer"] is not None for cell in cells)):
                counts = {(cell["truth"], cell["answer"]): cell["tickets"] for cell in cells}
                majority = (await self.majority(task["dataset_id"])).get(field)
                scores = field_scores(field, counts, majority)
                matrices.append(scores | {"labels": labels.values, "cells": cells})
        return matrices


def _in_words(options: Iterable[str], lengths: Iterable[int]) -> str:
    """Each option with the values that it had, such as `difficulty 1, 10`."""
    values: dict[str, set[str]] = defaultdict(set, episode_length=set(map(str, lengths)))
    for each in options:
        for name, value in msgspec.json.decode(each).items():
            if name != JUDGE and value not in (None, []):
                listed = sorted(map(str, value)) if isinstance(value, list) else [str(value)]
                values[name].add(" and ".join(listed))
    return "; ".join(
        f"{name} {', '.join(sorted(held, key=lambda value: (len(value), value)))}"
        for name, held in sorted(values.items())
        if held
    )


def asked_fields(environment: str, task: str) -> tuple[str, ...]:
    """None are known of an environment or a task that is no longer installed."""
    try:
        return environment_named(environment).rules.task(task).fields
    except (NotFound, Invalid):
        return ()


def task_order(row: Json) -> tuple[object, ...]:
    """An environment's tasks from the easiest to the hardest."""
    environment = ENVIRONMENTS.get(row["environment"])
    names = [task.name for task in environment.rules.tasks] if environment else []
    place = names.index(row["task"]) if row["task"] in names else len(names)
    split = SPLITS.index(row["split"]) if "split" in row else 0
    return row["environment"], place, split, *(row.get(key) for key in TASK_KEYS)


def _outline(run: Json, parts: list[Json]) -> Json:
    counts = {key: sum(part[key] for part in parts) for key in ("episodes", "finished", "forks")}
    earned = sum(part["mean_score"] * part["finished"] for part in parts if part["finished"])
    updated_at = max((part["updated_at"] for part in parts), default=run["created_at"])
    return {
        **run,
        **counts,
        "mean_score": earned / counts["finished"] if counts["finished"] else None,
        "environments": list(dict.fromkeys(part["environment"] for part in parts)),
        "datasets": list(dict.fromkeys(part["dataset"] for part in parts)),
        "updated_at": updated_at,
        "live": run["status"] == "open" and datetime.now(UTC) - updated_at < _LIVE_FOR,
    }


def _counted(task: Json, query: ReportQuery) -> int:
    finished: int = task["finished"]
    if query.newest_steps is None or not task["steps"]:
        return finished
    return min(finished, math.ceil(query.newest_steps * finished / task["steps"]))


def _allowed(run: str, tasks: list[Json], query: TaskFilter) -> list[Json]:
    wanted = {key: value for key in TASK_KEYS if (value := getattr(query, key)) is not None}
    allowed = [task for task in tasks if wanted.items() <= task.items()]
    if wanted and not allowed:
        named = ", ".join(f"{key} {value!r}" for key, value in wanted.items())
        raise NotFound(f"Run {run!r} has no episode with {named}.", field=next(iter(wanted)))
    return allowed


def _chosen(tasks: list[Json], query: ReportQuery) -> Json | None:
    """Of the tasks that the query allows, the most played, and among equals the hardest."""
    allowed = _allowed(query.run, tasks, query)
    scored = [task for task in reversed(allowed) if task["finished"]]
    return max(scored, key=lambda task: task["finished"], default=None)


def _block_size(episodes: int) -> int:
    """A round number. Blocks grow faster than their count, so that a curve is not all noise."""
    least = max(episodes / _MOST_POINTS, math.sqrt(episodes) / 2 if episodes > 30 else 1)
    scale: int = 10 ** int(math.log10(least))
    return next(step * scale for step in (1, 2, 5, 10) if step * scale >= least)


def _cursor_after(run: Json) -> str:
    return urlsafe_b64encode(msgspec.json.encode((run["created_at"], run["run"]))).decode()


def _position_of(cursor: str) -> tuple[datetime, str]:
    try:
        return msgspec.json.decode(urlsafe_b64decode(cursor), type=_Position)
    except (ValueError, msgspec.DecodeError):
        raise Invalid("cursor must be the next_cursor of a page.", field="cursor") from None
