"""Plays stored episodes again: to check today's code against them, or to score them otherwise."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from statistics import fmean

from msgspec.structs import replace

from triage_gym_sdk.data import Json
from triage_gym_sdk.episode import JUDGED, Progress
from triage_server.inputs.errors import Invalid, NotFound
from triage_server.installed.registry import ENVIRONMENTS, environment_named
from triage_server.playing.records import StoredEpisode
from triage_server.playing.setups import profile_named
from triage_server.repositories.episodes import EpisodeRepository
from triage_server.services.play.episode_loader import EpisodeLoader
from triage_server.services.play.judging import Judging

_MISMATCHES_SHOWN = 100


class ReplayService:
    def __init__(
        self, loader: EpisodeLoader, episodes: EpisodeRepository, judging: Judging
    ) -> None:
        self._judging = judging
        self._loader = loader
        self._episodes = episodes

    async def replay(
        self, *, run: str | None = None, environment: str | None = None, episode: str | None = None
    ) -> Json:
        checked = differing = skipped = 0
        mismatches: list[Json] = []
        async for page in self._pages(run, environment, episode):
            for stored in page:
                installed = ENVIRONMENTS.get(stored.environment)
                if not (installed and installed.rules.pays(stored.profile, stored.reward_version)):
                    skipped += 1
                    continue
                checked += 1
                state = await self._played(stored, stored.profile, stored.reward_version)
                was = _outcome([s.breakdown.reward for s in stored.steps], stored)
                now = _outcome([grade.reward for grade in state.grades], state)
                if was != now:
                    differing += 1
                    if len(mismatches) < _MISMATCHES_SHOWN:
                        mismatches.append({"episode_id": stored.id, "stored": was, "replayed": now})
        counts = {"checked": checked, "differing": differing, "skipped": skipped}
        return counts | {"mismatches": mismatches}

    async def regrade(self, run: str, profile: str | None, version: int | None = None) -> Json:
        """Score a run's actions under a profile, as this release pays it. The run stays as is."""
        pairs: dict[tuple[str, str, str, int], list[tuple[float, float]]] = defaultdict(list)
        async for page in self._pages(run, None, None):
            # Side by side, as each may wait for a judge.
            regraded = await asyncio.gather(
                *(self._regraded(stored, profile, version) for stored in page),
                return_exceptions=True,
            )
            rows = []
            for stored, row in zip(page, regraded, strict=True):
                if isinstance(row, BaseException):
                    raise row
                rows.append(row)
                if stored.done:
                    key = (stored.environment, stored.task, row["profile"], row["reward_version"])
                    pairs[key].append((stored.score, row["score"]))
            await self._episodes.save_regrades(rows)
        tasks = [
            dict(zip(("environment", "task", "profile", "reward_version"), key, strict=True))
            | {
                "episodes": len(scores),
                "original_score": fmean(was for was, _ in scores),
                "score": fmean(now for _, now in scores),
            }
            for key, scores in pairs.items()
        ]
        return {"run": run, "tasks": tasks}

    async def _regraded(
        self, stored: StoredEpisode, profile: str | None, version: int | None
    ) -> Json:
        environment = environment_named(stored.environment)
        name = profile_named(environment, profile or stored.profile)
        newest = environment.rules.profiles[name]
        current = newest if version is None else version
        if not environment.rules.pays(name, current):
            raise Invalid(
                f"This release holds version {newest} of {environment.name}'s {name} "
                f"rewards. For version {version}, run regrade from the release that has it."
            )
        judge = self._judging.name if name == JUDGED else None
        state = await self._played(stored, name, current, judge)
        row = {"episode_id": stored.id, "profile": name, "reward_version": current, "judge": judge}
        return row | _outcome([grade.reward for grade in state.grades], state)

    async def _played(
        self, stored: StoredEpisode, profile: str, version: int, judge: str | None = None
    ) -> Progress:
        """With no `judge`, by the verdicts that were stored."""
        environment = environment_named(stored.environment)
        setup = await self._loader.setup_of(stored)
        state = environment.start(
            replace(setup, profile=profile, reward_version=version), stored.items
        )
        for step in stored.steps:
            if state.done:
                break
            if step.action is None:
                ending = environment.end(state, stored.end_reason or "stopped")
                return environment.apply(state, None, ending)
            verdicts = step.outcome.verdicts or {}
            if judge:
                questions = environment.rules.questions(state, step.action)
                verdicts = await self._judging.verdicts(questions, judge)
            outcome = environment.decide(state, step.action, verdicts)
            state = environment.apply(state, step.action, outcome)
        return state

    async def _pages(
        self, run: str | None, environment: str | None, episode: str | None
    ) -> AsyncIterator[list[StoredEpisode]]:
        if episode is not None:
            yield [await self._loader.stored(episode)]
            return
        is_empty = True
        async for ids in self._episodes.id_pages(run=run, environment=environment):
            is_empty = False
            yield await asyncio.gather(*map(self._loader.stored, ids))
        if is_empty and run is not None:
            raise NotFound(f"Run {run!r} has no episodes.", field="run")


def _outcome(rewards: list[float], result: StoredEpisode | Progress) -> Json:
    return {"rewards": rewards, "score": result.score, "done": result.done}
