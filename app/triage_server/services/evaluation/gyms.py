"""Where an evaluation plays: in this process, or on a server over HTTP."""

import asyncio
import json
import re
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from itertools import cycle
from typing import Any, Protocol
from urllib.parse import quote

import httpx
import msgspec
from msgspec import Struct

from triage_gym_sdk.data import Json
from triage_gym_sdk.environment import Environment
from triage_server.inputs.errors import Conflict, Invalid, TooLarge, TriageError, Unavailable
from triage_server.inputs.safe_json import read_json
from triage_server.installed.registry import environment_named
from triage_server.playing.addressing import Address
from triage_server.playing.commands import read_end, read_reset, read_step
from triage_server.playing.replies import state_reply
from triage_server.playing.task_lists import TaskQuery
from triage_server.services.datasets.dataset_service import (
    DatasetQuery,
    DatasetService,
    TicketQuery,
)
from triage_server.services.evaluation.run_service import RunRecord, RunService
from triage_server.services.play.environment_service import EnvironmentService
from triage_server.services.play.task_service import TaskService
from triage_server.services.reports.queries import DecisionQuery

# About a minute in all, which outlasts a server's restart.
_RETRY_WAITS = (0.2, 0.5, 1, 2, 4, 8, 15, 30)


class Gym(Protocol):
    environment: Environment

    async def splits(self, dataset: str) -> list[str]: ...
    async def count(self, query: TaskQuery) -> int: ...
    async def info(self, dataset: str) -> Json: ...
    async def tickets(self, query: TicketQuery) -> Json: ...
    async def dataset(self, query: DatasetQuery) -> Json: ...
    async def record(self, run: RunRecord) -> Json: ...
    async def reset(self, body: Json) -> Json: ...
    async def step(self, body: Json) -> Json: ...
    async def end(self, body: Json) -> Json: ...
    async def state(self, episode_id: str, *, transcript: bool = False) -> Json: ...


def _over_the_wire(value: object) -> Any:
    """So that an agent sends and sees exactly what it would over HTTP."""
    return msgspec.json.decode(msgspec.json.encode(value))


class LocalGym:
    def __init__(
        self,
        environment: Environment,
        play: EnvironmentService,
        tasks: TaskService,
        runs: RunService,
        datasets: DatasetService,
    ) -> None:
        self.environment = environment
        self._address = Address(environment)
        self._play, self._tasks, self._runs = play, tasks, runs
        self._datasets = datasets

    async def splits(self, dataset: str) -> list[str]:
        return await self._tasks.splits(self.environment, dataset)

    async def count(self, query: TaskQuery) -> int:
        return await self._tasks.count(self.environment, query)

    async def info(self, dataset: str) -> Json:
        return await self._tasks.info(self.environment, dataset)

    async def tickets(self, query: TicketQuery) -> Json:
        return await self._datasets.tickets(query)

    async def dataset(self, query: DatasetQuery) -> Json:
        return await self._datasets.show(query)

    async def record(self, run: RunRecord) -> Json:
        return await self._runs.record(run)

    async def reset(self, body: Json) -> Json:
        return dict(_over_the_wire((await self._play.reset(self._address, read_reset(body))).reply))

    async def step(self, body: Json) -> Json:
        step = read_step(read_json(json.dumps(body)))
        return dict(_over_the_wire((await self._play.step(self._address, step)).reply))

    async def end(self, body: Json) -> Json:
        end = read_end(body)
        return dict(_over_the_wire((await self._play.end(self._address, end)).reply))

    async def state(self, episode_id: str, *, transcript: bool = False) -> Json:
        history = await self._play.state(Address(self.environment, episode_id=episode_id))
        shown = state_reply(self.environment, history, is_admin=False, with_transcript=transcript)
        return dict(_over_the_wire(shown))


class Replicas(Struct, frozen=True):
    """Servers on one database, or a load balancer before them."""

    roots: tuple[str, ...]
    environment: str
    key: str | None


def _http(key: str | None) -> httpx.AsyncClient:
    return httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=30)


async def find_replicas(urls: Sequence[str], environment: str | None, key: str | None) -> Replicas:
    """With no environment named, it is the one that the first URL serves."""
    roots = []
    async with _http(key) as http:
        for url in (url.rstrip("/") for url in urls):
            try:
                name = (await http.get(f"{url}/metadata")).raise_for_status().json()["name"]
            except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
                raise Unavailable(f"No Triage Gym server answers at {url}: {error}") from None
            environment = environment or name
            roots.append(re.sub(r"/(envs/[^/]+|api/v1)$", "", url))
        chosen = environment_named(str(environment))
        if len(roots) > 1:
            await _check_they_share_a_database(http, roots, chosen)
    return Replicas(tuple(roots), chosen.name, key)


async def _check_they_share_a_database(
    http: httpx.AsyncClient, roots: list[str], environment: Environment
) -> None:
    """A reset with one key finds one episode in one database, and so is stored only once ever."""
    probe = {"session_id": "eval", "request_id": "replica-check"}
    found = [(await RemoteGym(http, [r], environment).reset(probe))["episode_id"] for r in roots]
    for root, episode_id in zip(roots, found, strict=True):
        if episode_id != found[0]:
            raise Invalid(f"{roots[0]} and {root} don't share a database.", field="url")


@asynccontextmanager
async def open_gyms(replicas: Replicas) -> AsyncIterator[Iterator["RemoteGym"]]:
    """A gym for each episode, without end. They take turns among the replicas."""
    roots, environment = replicas.roots, environment_named(replicas.environment)
    async with _http(replicas.key) as http:
        yield cycle(
            [RemoteGym(http, roots[at:] + roots[:at], environment) for at in range(len(roots))]
        )


class RemoteGym:
    """Stays with one replica, whose cache holds its episodes, and moves on when that one fails."""

    def __init__(
        self, http: httpx.AsyncClient, roots: Sequence[str], environment: Environment
    ) -> None:
        self.environment = environment
        self._http = http
        self._roots = deque(roots)
        self._base = f"/envs/{environment.name}"

    async def splits(self, dataset: str) -> list[str]:
        path = f"{self._base}/{self.environment.name}/splits"
        return [split["name"] for split in await self._call(path, dataset=dataset)]

    async def count(self, query: TaskQuery) -> int:
        path = f"{self._base}/{self.environment.name}/num_tasks"
        return int((await self._call(path, msgspec.to_builtins(query)))["num_tasks"])

    async def info(self, dataset: str) -> Json:
        return dict(await self._call(f"{self._base}/info", dataset=dataset))

    async def decision(self, query: DecisionQuery) -> Json:
        given = {key: value for key, value in msgspec.to_builtins(query).items() if value}
        return dict(await self._call("/api/v1/runs/decision", **given))

    async def tickets(self, query: TicketQuery) -> Json:
        given = {key: value for key, value in msgspec.to_builtins(query).items() if value}
        path = f"/api/v1/datasets/{quote(given.pop('name'), safe='')}/tickets"
        return dict(await self._call(path, **given))

    async def dataset(self, query: DatasetQuery) -> Json:
        path = f"/api/v1/datasets/{quote(query.name, safe='')}"
        return dict(await self._call(path, env=query.env))

    async def record(self, run: RunRecord) -> Json:
        return dict(await self._call("/api/v1/runs", msgspec.to_builtins(run)))

    async def reset(self, body: Json) -> Json:
        return dict(await self._call(f"{self._base}/reset", body))

    async def step(self, body: Json) -> Json:
        return dict(await self._call(f"{self._base}/step", body))

    async def end(self, body: Json) -> Json:
        return dict(await self._call(f"{self._base}/end", body))

    async def state(self, episode_id: str, *, transcript: bool = False) -> Json:
        asked = {"episode_id": episode_id, "transcript": str(transcript).lower()}
        return dict(await self._call(f"{self._base}/state", None, **asked))

    async def _call(self, path: str, body: Json | None = None, **query: str) -> Any:
        """Every write of an evaluation carries a request id, so any call can be sent again."""
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        for wait in (*[0] * len(self._roots), *_RETRY_WAITS):
            await asyncio.sleep(wait)
            root = self._roots[0]
            try:
                reply = await self._http.request(method, root + path, content=content, params=query)
            except httpx.TransportError as error:
                trouble = repr(error)
            else:
                if reply.is_success:
                    return reply.json()
                is_problem = "problem+json" in reply.headers.get("content-type", "")
                trouble = reply.json()["detail"] if is_problem else f"HTTP {reply.status_code}"
                if reply.status_code not in (502, 503, 504):
                    raise {409: Conflict, 413: TooLarge, 422: Invalid}.get(
                        reply.status_code, TriageError
                    )(trouble)
            # Another call that failed there may have moved on already.
            if self._roots[0] == root:
                self._roots.rotate(-1)
        raise Unavailable(f"The server at {', '.join(self._roots)} stayed unavailable: {trouble}")
