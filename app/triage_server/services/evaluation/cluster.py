"""Plays rollouts on a Ray cluster.

The workers hold nothing that matters: an episode lives in the database, under a key that follows
from its rollout. So when one dies, Ray starts it elsewhere and its rollouts go on where they were.
"""

import asyncio
import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, redirect_stdout
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from triage_server.agents.agent import Agent
from triage_server.inputs.errors import Invalid, TriageError, Unavailable
from triage_server.services.evaluation.agents import AgentChoice, open_agent
from triage_server.services.evaluation.gyms import Gym, Replicas, open_gyms
from triage_server.services.evaluation.rollout import Outcome, Rollout, play

# A worker mostly waits. A small share lets a lost node's workers fit on the nodes that are left.
_CPU_SHARE = 0.1
_RESTARTS = 10


class Job(Struct, frozen=True, kw_only=True):
    """What a worker needs. It holds keys, so it goes as an argument: Ray logs a `runtime_env`."""

    replicas: Replicas
    agent: AgentChoice
    dataset: str | None


class RolloutWorker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._resources = AsyncExitStack()
        self._opening = asyncio.Lock()
        self._opened: tuple[Iterator[Gym], Agent] | None = None

    async def play(self, rollout: Rollout) -> Outcome:
        job = self._job
        async with self._opening:
            if self._opened is None:
                gyms = await self._resources.enter_async_context(open_gyms(job.replicas))
                opening = open_agent(job.agent, next(gyms), job.dataset)
                self._opened = gyms, await self._resources.enter_async_context(opening)
        replicas, agent = self._opened
        return await play(next(replicas), agent, rollout)


class Cluster:
    def __init__(self, ray: Any, job: Job, concurrency: int) -> None:
        self._errors = ray.exceptions
        free = int(ray.available_resources().get("CPU", 0))
        count = max(1, min(concurrency, free))
        worker = ray.remote(
            # With no CPU free, a worker that asked for some would wait for ever.
            num_cpus=_CPU_SHARE if free >= 1 else 0,
            scheduling_strategy="SPREAD",
            max_concurrency=concurrency,
            max_restarts=_RESTARTS,
            max_task_retries=_RESTARTS,
        )(RolloutWorker)
        self._workers = [worker.remote(job) for _ in range(count)]
        self._in_play = [0] * count

    async def play(self, rollout: Rollout) -> Outcome:
        idlest = self._in_play.index(min(self._in_play))
        self._in_play[idlest] += 1
        try:
            outcome: Outcome = await self._workers[idlest].play.remote(rollout)
            return outcome
        except self._errors.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), TriageError):
                raise cause from None
            raise Unavailable(
                f"A Ray worker failed. Each node needs this release of triage-gym.\n{error}"
            ) from None
        finally:
            self._in_play[idlest] -= 1


@contextmanager
def joined_cluster(address: str, job: Job, concurrency: int) -> Iterator[Cluster]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise Invalid(
            "--ray needs Ray. In the repository, run: pip install '.[ray]'", field="ray"
        ) from None
    # Ray prints its news, such as a node's death, where the result goes.
    with redirect_stdout(sys.stderr):
        try:
            _check_something_listens(address)
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise Unavailable(f"Can't join a Ray cluster at {address}: {error}") from None
        try:
            yield Cluster(ray, job, concurrency)
        finally:
            ray.shutdown()


def _check_something_listens(address: str) -> None:
    """Ray itself would keep trying a wrong address for many minutes."""
    if address == "auto":
        return
    place = urlsplit(address if "://" in address else f"//{address}")
    if not place.hostname or not place.port:
        raise ValueError("give HOST:PORT, or auto.")
    socket.create_connection((place.hostname, place.port), timeout=10).close()
