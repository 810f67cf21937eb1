"""Routes that describe an environment, OpenEnv's Task API among them."""

from litestar import Controller, get, post

from app.controllers.context import (
    AnyRequest,
    Reply,
    environment_of,
    json_body,
    name_from,
    players_only,
    reply,
    services,
)
from app.registry import ENVIRONMENTS, environment_named
from app.services.play.commands import decode
from app.services.play.task_service import TaskQuery, describe
from triage_gym_sdk.environment import Environment


class DescriptionController(Controller):
    @get("/health")
    async def health(self, request: AnyRequest) -> Reply:
        environment_of(request)
        return reply({"status": "healthy"})

    @get("/metadata")
    async def metadata(self, request: AnyRequest) -> Reply:
        return reply(describe(environment_of(request)))

    @get("/schema")
    async def schema(self, request: AnyRequest) -> Reply:
        dataset = await _dataset_asked_for(request)
        return reply(await services(request).tasks.schemas(environment_of(request), dataset))

    @get(["/info", "/tasks"])
    async def info(self, request: AnyRequest) -> Reply:
        dataset = await _dataset_asked_for(request)
        return reply(await services(request).tasks.info(environment_of(request), dataset))


async def _dataset_asked_for(request: AnyRequest) -> str | None:
    """A dataset's labels are as private as its tickets."""
    dataset = name_from(request, "dataset")
    if dataset:
        await players_only(request, request.route_handler)
    return dataset


class TaskApiController(Controller):
    guards = (players_only,)

    @get("/list_environments")
    async def list_environments(self, request: AnyRequest) -> Reply:
        own = environment_of(request).name
        others = [] if "env" in request.path_params else [n for n in ENVIRONMENTS if n != own]
        return reply([own, *others])

    @get("/{name:str}/splits")
    async def splits(self, request: AnyRequest) -> Reply:
        splits = await services(request).tasks.splits(
            _named(request), name_from(request, "dataset")
        )
        return reply([{"name": split, "type": split} for split in splits])

    @post(["/{name:str}/tasks", "/{name:str}/task_range"])
    async def task_range(self, request: AnyRequest) -> Reply:
        environment = _named(request)
        tasks = await services(request).tasks.task_range(environment, await _query(request))
        return reply({"tasks": tasks, "env_name": environment.name})

    @post("/{name:str}/num_tasks")
    async def num_tasks(self, request: AnyRequest) -> Reply:
        count = await services(request).tasks.count(_named(request), await _query(request))
        return reply({"num_tasks": count})

    @post("/{name:str}/task")
    async def task(self, request: AnyRequest) -> Reply:
        task = await services(request).tasks.task_at(_named(request), await _query(request))
        return reply({"task": task})


def _named(request: AnyRequest) -> Environment:
    environment_of(request)
    return environment_named(request.path_params["name"])


async def _query(request: AnyRequest) -> TaskQuery:
    body = await json_body(request)
    return TaskQuery() if body is None else decode(body, TaskQuery)
