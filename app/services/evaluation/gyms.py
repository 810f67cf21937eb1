"""Where an evaluation plays: in this process, or on a server over HTTP."""

import asyncio
import json
import re
from typing import Any, Protocol
from urllib.parse import quote

import httpx
import msgspec

from app.environments.core.data import Json
from app.environments.core.environment import Environment
from app.environments.core.safe_json import read_json
from app.environments.registry import environment_named
from app.errors import Conflict, Invalid, TriageError, Unavailable
from app.services.commands import Address, read_reset, read_step
from app.services.dataset_service import DatasetService, TicketQuery
from app.services.environment_service import EnvironmentService
from app.services.replies import socket_reply, state_reply
from app.services.run_service import RunRecord, RunService
from app.services.task_service import TaskQuery, TaskService

# About a minute in all, which outlasts a server's restart.
_RETRY_WAITS = (0.2, 0.5, 1, 2, 4, 8, 15, 30)


class Gym(Protocol):
    environment: Environment

    async def splits(self, dataset: str) -> list[str]: ...
    async def count(self, query: TaskQuery) -> int: ...
    async def action_schema(self, dataset: str) -> Json: ...
    async def tickets(self, query: TicketQuery) -> Json: ...
    async def record(self, run: RunRecord) -> None: ...
    async def reset(self, body: Json) -> Json: ...
    async def step(self, body: Json) -> Json: ...
    async def state(self, episode_id: str) -> Json: ...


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

    async def action_schema(self, dataset: str) -> Json:
        return dict((await self._tasks.schemas(self.environment, dataset))["action"])

    async def tickets(self, query: TicketQuery) -> Json:
        return await self._datasets.tickets(query)

    async def record(self, run: RunRecord) -> None:
        await self._runs.record(run)

    async def reset(self, body: Json) -> Json:
        episode = await self._play.reset(self._address, read_reset(body))
        return dict(_over_the_wire(socket_reply(episode)))

    async def step(self, body: Json) -> Json:
        step = read_step(read_json(json.dumps(body)))
        return dict(_over_the_wire(socket_reply(await self._play.step(self._address, step), step)))

    async def state(self, episode_id: str) -> Json:
        found = await self._play.state(Address(self.environment, episode_id=episode_id))
        return dict(_over_the_wire(state_reply(*found, is_admin=False)))


class RemoteGym:
    def __init__(self, http: httpx.AsyncClient, root: str, environment: Environment) -> None:
        self.environment = environment
        self._http = http
        self._root = root
        self._base = f"{root}/envs/{environment.name}"

    @classmethod
    async def at(cls, http: httpx.AsyncClient, url: str, environment: str | None) -> "RemoteGym":
        """With no environment named, it is the one that the URL serves."""
        url = url.rstrip("/")
        try:
            name = (await http.get(f"{url}/metadata")).raise_for_status().json()["name"]
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError) as error:
            raise Unavailable(f"No Triage Gym server answers at {url}: {error}") from None
        root = re.sub(r"/(envs/[^/]+|api/v1)$", "", url)
        return cls(http, root, environment_named(environment or name))

    async def splits(self, dataset: str) -> list[str]:
        url = f"{self._base}/{self.environment.name}/splits"
        return [split["name"] for split in await self._call(url, dataset=dataset)]

    async def count(self, query: TaskQuery) -> int:
        url = f"{self._base}/{self.environment.name}/num_tasks"
        return int((await self._call(url, msgspec.to_builtins(query)))["num_tasks"])

    async def action_schema(self, dataset: str) -> Json:
        return dict((await self._call(f"{self._base}/schema", dataset=dataset))["action"])

    async def tickets(self, query: TicketQuery) -> Json:
        given = {key: value for key, value in msgspec.to_builtins(query).items() if value}
        url = f"{self._root}/api/v1/datasets/{quote(given.pop('name'), safe='')}/tickets"
        return dict(await self._call(url, **given))

    async def record(self, run: RunRecord) -> None:
        await self._call(f"{self._root}/api/v1/runs", msgspec.to_builtins(run))

    async def reset(self, body: Json) -> Json:
        return dict(await self._call(f"{self._base}/reset", body))

    async def step(self, body: Json) -> Json:
        return dict(await self._call(f"{self._base}/step", body))

    async def state(self, episode_id: str) -> Json:
        return dict(await self._call(f"{self._base}/state", episode_id=episode_id))

    async def _call(self, url: str, body: Json | None = None, **query: str) -> Any:
        """Every write of an evaluation carries a request id, so any call can be sent again."""
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        for wait in (0, *_RETRY_WAITS):
            await asyncio.sleep(wait)
            try:
                reply = await self._http.request(method, url, content=content, params=query)
            except httpx.TransportError as error:
                trouble = repr(error)
                continue
            if reply.is_success:
                return reply.json()
            is_problem = "problem+json" in reply.headers.get("content-type", "")
            trouble = reply.json()["detail"] if is_problem else f"HTTP {reply.status_code}"
            if reply.status_code not in (502, 503, 504):
                raise {409: Conflict, 422: Invalid}.get(reply.status_code, TriageError)(trouble)
        raise Unavailable(f"The server at {self._root} stayed unavailable: {trouble}")
