"""Runs an agent over a dataset as a stored run, and sums up the result."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from statistics import fmean

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from triage_gym_sdk import GENERATED, PUBLISHED, STRICT, Json, Task
from triage_server.agents.agent import Agent
from triage_server.agents.prices import Prices
from triage_server.inputs.errors import Invalid, TriageError
from triage_server.model_replies.text import READINGS
from triage_server.playing.task_lists import FIRST_SEED, TaskQuery
from triage_server.runtime.version import VERSION
from triage_server.services.evaluation.gyms import Gym
from triage_server.services.evaluation.rollout import Outcome, Rollout
from triage_server.services.evaluation.run_service import (
    PRICES,
    SENT,
    RunRecord,
    RunStatus,
    Versions,
    validation_run_of,
)
from triage_server.services.evaluation.suites import Played, Suite, suite_rows
from triage_server.services.reports.statistics import clustered_mean, pass_power, score_bounds

EVERY_SPLIT = "all"
# A split is played whole unless it is larger than this. Then it is sampled.
_WHOLE_UP_TO = 5_000
_SAMPLE = 1_000


class Plan(Struct, frozen=True, kw_only=True):
    tasks: tuple[str, ...] = ()
    """Empty for every task that the dataset can grade."""
    dataset: str | None = None
    """None for the environment's default."""
    split: str | None = None
    """None for the test split, where there is one."""
    profile: str | None = None
    episodes: int | None = None
    """At most this many for each task."""
    seed: int = FIRST_SEED
    repeats: int = 1
    run: str | None = None
    difficulties: tuple[int, ...] = ()
    """Empty for the environment's default, if it has levels at all."""
    faults: tuple[str, ...] = ()
    prices: Prices | None = None
    suite: Suite | None = None

    def of_suite(self, suite: Suite) -> "Plan":
        tasks = tuple(part.task for part in suite.parts)
        fixed = {"tasks": tasks, "dataset": GENERATED, "split": "test", "profile": STRICT}
        return replace(self, **fixed, seed=suite.seed, repeats=suite.repeats, suite=suite)


Player = Callable[[Sequence[Rollout]], Awaitable[list[Outcome]]]


async def side_by_side(
    rollouts: Sequence[Rollout], play_one: Callable[[Rollout], Awaitable[Outcome]], concurrency: int
) -> list[Outcome]:
    """After a failure no new episode starts, and those in play, which are paid for, finish."""
    waiting = iter(rollouts)
    outcomes: list[Outcome] = []
    failures: list[Exception] = []

    async def work() -> None:
        for rollout in waiting:
            if failures:
                return
            try:
                outcomes.append(await play_one(rollout))
            except Exception as error:
                failures.append(error)

    await asyncio.gather(*(work() for _ in range(concurrency)))
    if failures:
        raise failures[0]
    return outcomes


class Evaluation:
    def __init__(self, gym: Gym, agent: Agent, plan: Plan, key: str) -> None:
        """`key` is the secret that keeps other callers' episodes out of the run."""
        self._gym, self._agent, self._plan, self._key = gym, agent, plan, key
        self._dataset = plan.dataset or gym.environment.data.default
        stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        self.run = plan.run or f"{agent.name.partition(':')[0]}-{stamp}"
        self._skipped: dict[str, str] = {}
        self._info: Json = {}

    def on_validation(self) -> "Evaluation":
        """The same on the validation split, as a run of its own so that it enters no score."""
        plan = replace(self._plan, split="validation", run=validation_run_of(self.run))
        return Evaluation(self._gym, self._agent, plan, self._key)

    async def play(self, player: Player) -> Json:
        """A run that exists is resumed: its finished episodes are counted, not played again."""
        rollouts = await self.rollouts()
        await self._record(rollouts, "open")
        try:
            outcomes = await player(rollouts)
        except BaseException as error:
            with suppress(TriageError):
                if isinstance(error, Exception):
                    await self._record(rollouts, "failed", str(error)[:4000])
                else:
                    await self._record(rollouts, "interrupted")
            raise
        refused = {each.episode_id: each.refusal for each in outcomes if each.refusal}
        sent = next((each.sent for each in reversed(outcomes) if each.sent), None)
        recorded = await self._record(rollouts, "finished", refused=refused, sent=sent)
        return self._report(rollouts, outcomes, recorded) | {
            "exposure": recorded["exposure"],
            "sent": recorded["plan"].get(SENT),
            "plan": recorded["plan"],
        }

    async def rollouts(self) -> list[Rollout]:
        plan, environment = self._plan, self._gym.environment
        self._info = await self._gym.info(self._dataset)
        # An import during the run must not change what it plays.
        is_imported = self._dataset not in environment.data.names
        version = self._info["dataset_version"] if is_imported else None
        splits = await self._gym.splits(self._dataset)
        if plan.split != EVERY_SPLIT:
            splits = [plan.split.strip().casefold() if plan.split else splits[-1]]
        named = [environment.rules.task(name) for name in plan.tasks]
        tasks = named or self._without_twins(environment.rules.tasks)
        rollouts = []
        for task in dict.fromkeys(task.name for task in tasks):
            part = next(it for it in plan.suite.parts if it.task == task) if plan.suite else None
            seeds = await self._seeds(
                task, splits, version, part.episodes if part else plan.episodes
            )
            if not seeds and plan.tasks:
                raise Invalid(self._skipped[task], field="task")
            rollouts += [
                Rollout(
                    run=self.run,
                    task=task,
                    dataset=self._dataset,
                    dataset_version=version,
                    split=split,
                    profile=plan.profile,
                    seed=seed,
                    repeat=repeat,
                    run_key=self._key,
                    options=options,
                )
                for options in self._options(part.levels if part else plan.difficulties)
                for split, seed in seeds
                for repeat in range(plan.repeats)
            ]
        if not rollouts:
            raise Invalid(next(iter(self._skipped.values())))
        return rollouts

    def _without_twins(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """An export that lacks some fields may leave two tasks asking the very same."""
        if self._dataset in self._gym.environment.data.names:
            return tasks
        held = self._info["dataset_fields"]
        has_retries = (self._plan.profile or "").strip().casefold() == PUBLISHED
        kept, first = [], dict[object, Task]()
        for task in tasks:
            graded = tuple(field for field in held if field in task.fields)
            twin = first.setdefault((graded, has_retries and task.max_steps), task)
            if twin is task or not graded:
                kept.append(task)
            else:
                self._skipped[task.name] = (
                    f"On this dataset it grades only {', '.join(graded)}, as {twin.name} does. "
                    f"To play it all the same, add --task {task.name}."
                )
        return kept

    def _options(self, levels: Sequence[int]) -> list[Json]:
        plan, environment = self._plan, self._gym.environment
        shape = environment.rules.options
        for flag, given in (("difficulty", levels), ("faults", plan.faults)):
            if given and flag not in (shape.__struct_fields__ if shape else ()):
                raise Invalid(f"{environment.name} has no option {flag}.", field=flag)
        named: Json = {"faults": sorted(plan.faults)} if plan.faults else {}
        return [named | {"difficulty": level} for level in dict.fromkeys(levels)] or [named]

    async def _seeds(
        self, task: str, splits: list[str], version: int | None, most: int | None
    ) -> list[tuple[str, int]]:
        plan, seeds = self._plan, []
        for split in splits:
            try:
                count = await self._gym.count(
                    TaskQuery(
                        split=split, dataset=self._dataset, dataset_version=version, task=task
                    )
                )
            except Invalid as nothing_to_grade:
                self._skipped[task] = str(nothing_to_grade)
                continue
            count = min(count, most or (count if count <= _WHOLE_UP_TO else _SAMPLE))
            seeds += [(split, plan.seed + offset) for offset in range(count)]
        if seeds:
            self._skipped.pop(task, None)
        return seeds[:most]

    async def _record(
        self,
        rollouts: list[Rollout],
        status: RunStatus,
        error: str | None = None,
        refused: dict[str, str] | None = None,
        sent: Json | None = None,
    ) -> Json:
        plan = {
            "environment": self._gym.environment.name,
            "dataset": self._dataset,
            "split": _split_of(rollouts),
            "profile": self._plan.profile,
            **({"faults": sorted(self._plan.faults)} if self._plan.faults else {}),
            **({"suite": self._plan.suite.versioned} if self._plan.suite else {}),
            **self._agent.settings,
            "release": VERSION,
            **({PRICES: to_builtins(self._plan.prices)} if self._plan.prices else {}),
            **({SENT: sent} if sent else {}),
        }
        return await self._gym.record(
            RunRecord(
                name=self.run,
                agent=self._agent.name,
                plan=plan,
                status=status,
                error=error,
                key=self._key,
                refused=refused or {},
                versions=Versions(self._info["dataset_version"], self._info["profiles"]),
            )
        )

    def _report(self, rollouts: list[Rollout], outcomes: list[Outcome], recorded: Json) -> Json:
        by_task: dict[tuple[str, int | None], list[Outcome]] = {
            _row_of(each): [] for each in rollouts
        }
        for outcome in outcomes:
            by_task[_row_of(outcome.rollout)].append(outcome)
        tasks = [
            _summary(*row, played, self._plan.repeats, recorded["clusters"].get(row[0], {}))
            for row, played in by_task.items()
        ]
        scores: dict[str, list[float]] = defaultdict(list)
        for task in tasks:
            scores[task["task"]] += [task["score"]]
        means = {task: round(fmean(found), 6) for task, found in scores.items()}
        suite = self._plan.suite and {
            "name": self._plan.suite.versioned,
            "rows": suite_rows([_played(*it) for it in by_task.items()], self._plan.prices),
        }
        return {
            "run": self.run,
            "suite": suite,
            "environment": self._gym.environment.name,
            "agent": self._agent.name,
            "dataset": self._dataset,
            "split": _split_of(rollouts),
            "profile": outcomes[0].profile,
            "dataset_versions": [self._info["dataset_version"]],
            "repeats": self._plan.repeats,
            "episodes": len(outcomes),
            "already_done": sum(outcome.was_already_done for outcome in outcomes),
            "tasks": tasks,
            "skipped_tasks": self._skipped,
            "replies": {kind: sum(task["replies"][kind] for task in tasks) for kind in READINGS},
            "refused_episodes": [
                {
                    "episode_id": each.episode_id,
                    "task": each.rollout.task,
                    "seed": each.rollout.seed,
                    "end_reason": each.end_reason,
                    "cause": recorded["refused"].get(each.episode_id, each.refusal),
                }
                for each in outcomes
                if each.refusal
            ],
            "endings": _endings(outcomes),
            "scores": means,
            "success": _success(tasks),
            "mean_score": round(fmean(means.values()), 6),
        }


def _success(rows: list[Json]) -> float | None:
    """Weighed as the mean score is."""
    by_task = defaultdict(list)
    for row in rows:
        by_task[row["task"]].append(row["success"])
    is_known = all(row["success"] is not None for row in rows)
    return round(fmean(map(fmean, by_task.values())), 6) if is_known else None


def _played(row: tuple[str, int | None], outcomes: list[Outcome]) -> Played:
    by_seed = defaultdict(list)
    for outcome in outcomes:
        by_seed[outcome.rollout.seed].append(outcome)
    names = ("prompt_tokens", "completion_tokens", "cached_tokens")
    return Played(
        *row,
        episodes=len(outcomes),
        scores=[fmean(it.score for it in plays) for plays in by_seed.values()],
        successes=[fmean(bool(it.success) for it in plays) for plays in by_seed.values()],
        passes=[all(it.success for it in plays) for plays in by_seed.values()],
        usage={name: sum(getattr(it, name) for it in outcomes) for name in names},
    )


def _endings(outcomes: list[Outcome]) -> list[Json]:
    """The commonest first, each with its worst episode."""
    ended = defaultdict(list)
    for outcome in outcomes:
        ended[outcome.end_reason or "finished"].append((outcome.score, outcome.episode_id))
    return [
        {
            "end_reason": reason,
            "episodes": len(found),
            "score": fmean(score for score, _ in found),
            "episode_id": min(found)[1],
        }
        for reason, found in sorted(ended.items(), key=lambda it: (-len(it[1]), it[0]))
    ]


def _row_of(rollout: Rollout) -> tuple[str, int | None]:
    return rollout.task, rollout.options.get("difficulty")


def _split_of(rollouts: list[Rollout]) -> str:
    splits = {rollout.split for rollout in rollouts}
    return splits.pop() if len(splits) == 1 else EVERY_SPLIT


def _summary(
    task: str,
    difficulty: int | None,
    outcomes: list[Outcome],
    repeats: int,
    coarser: Json,
) -> Json:
    by_seed = defaultdict(list)
    for outcome in outcomes:
        by_seed[outcome.rollout.split, outcome.rollout.seed].append(outcome.score)
    clusters = list(by_seed.values())
    bounds = score_bounds(outcomes[0].profile)
    estimate = clustered_mean(clusters, bounds)
    estimate = estimate.widened(coarser.get("margin"), coarser.get("texts"), bounds)
    steps = sum(len(outcome.rewards) for outcome in outcomes)
    successes = [outcome.success for outcome in outcomes if outcome.success is not None]
    replies = {kind: sum(each.replies.get(kind, 0) for each in outcomes) for kind in READINGS}
    replies["refused"] += sum(bool(outcome.refusal) for outcome in outcomes)
    return {
        "task": task,
        "difficulty": difficulty,
        "episodes": len(outcomes),
        "repeated_texts": coarser.get("tickets", 0) - coarser.get("texts", 0),
        "score": round(estimate.mean, 6),
        "low": estimate.low,
        "high": estimate.high,
        "success": fmean(successes) if successes else None,
        "pass_k": {str(k): pass_power(clusters, k) for k in sorted({1, repeats})},
        "replies": replies,
        "prompt_tokens": sum(outcome.prompt_tokens for outcome in outcomes),
        "completion_tokens": sum(outcome.completion_tokens for outcome in outcomes),
        "cached_tokens": sum(outcome.cached_tokens for outcome in outcomes),
        "mean_latency_ms": round(sum(outcome.latency_ms for outcome in outcomes) / (steps or 1), 3),
    }
